#include "formats/image/jpeg/scan_end.hpp"

#include <algorithm>

#include "formats/image/jpeg/decode_job.hpp"
#include "kernels/jpeg/unstuff.hpp"

namespace warpix {
namespace {

/// Follows the codes of one restart interval, without its stuffed bytes, block by block.
class IntervalWalker {
 public:
  IntervalWalker(const JpegDecodeJob& job, const uint32_t* words, size_t bytes)
      : job_(job), bits_(words, 0), endBit_(uint32_t(8 * bytes)) {}

  /// False for a bad code, or if the data ends first.
  bool passMcu() {
    for (uint32_t block = 0; block < job_.scan.mcu.blocks; ++block) {
      const CodeBook* books = job_.books + 2 * (job_.scan.mcu.components >> 2 * block & 3);
      for (uint32_t coefficient = 0; coefficient < 64;) {
        const ScanCode code = searchCodeBook(books[coefficient == 0 ? 0 : 1], bits_.peek() >> 16, 1, 16);
        bits_.skip(code.bits());
        coefficient += code.advance();
        if (bits_.position() > endBit_ || (coefficient > 64 && code.valueBits() != 0)) return false;
      }
    }
    return true;
  }

  bool byteEndsInOnes() const {
    const uint32_t count = -bits_.position() % 8;
    return count == 0 || ~bits_.peek() >> (32 - count) == 0;
  }

  size_t bytesLeft() const { return (endBit_ - bits_.position()) / 8; }

  /// A decoder that falls back into step after damage may have counted too many blocks, and the true last
  /// ones are then left over.
  bool restIsBlocks() {
    while (passMcu()) {
      if (bytesLeft() == 0) return byteEndsInOnes();
    }
    return false;
  }

 private:
  const JpegDecodeJob& job_;
  ScanBits bits_;
  uint32_t endBit_;
};

}  // namespace

std::optional<bool> scanEndsSoundly(const jpeg_decompress_struct& codec) {
  JpegDecodeJob job{};
  if (!describeJpegGeometry(codec, job) || !describeJpegTables(codec, job)) return std::nullopt;
  const CodedScan& scan = job.scan;
  ByteSpan data = bytesAfterJpegHeader(codec);
  std::vector<uint32_t> words(data.size() / 4 + 1 + kScanOverrunWords);
  for (uint32_t first = 0;; first += scan.blocksPerInterval) {
    const UnstuffedBytes done =
        unstuffUpToMarker(data.data(), data.size(), reinterpret_cast<uint8_t*>(words.data()));
    data = data.subspan(done.read);
    IntervalWalker walker(job, words.data(), done.written);
    for (uint32_t left = std::min(scan.blocksPerInterval, scan.blockCount - first); left != 0;
         left -= scan.mcu.blocks) {
      if (!walker.passMcu()) return false;
    }
    // Any number of 0xFF may precede a marker's code.
    const size_t code = asText(data).find_first_not_of('\xFF');
    const bool marked = code != std::string_view::npos;
    if (first + scan.blocksPerInterval >= scan.blockCount)
      return walker.byteEndsInOnes() && (walker.bytesLeft() == 0 || (marked && !walker.restIsBlocks()));
    data = data.subspan(marked ? code + 1 : data.size());
  }
}

}  // namespace warpix
