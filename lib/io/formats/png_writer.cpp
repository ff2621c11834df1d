// Writes PNG without libpng, which can use neither several threads nor libdeflate.
#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <cstdlib>

#include "io/formats/png.hpp"
#include "io/formats/png_filter.hpp"

namespace warpix {
namespace {

/// Bands depend on the image's shape alone, and so the file does not depend on the number of threads.
constexpr size_t kPngBandBytes = size_t(256) << 10;
constexpr size_t kPngBandsInMemory = 256;
constexpr size_t kMaxPngChunkBytes = size_t(1) << 30;
constexpr int kSmallPngLevel = 10;

void writePngChunk(Sink& sink, std::string_view type, ByteSpan content) {
  Bytes head;
  appendInteger(head, content.size(), 4, ByteOrder::Big);
  append(head, asBytes(type));
  uint32_t checksum = libdeflate_crc32(0, type.data(), type.size());
  sink.write(head);
  if (!content.empty()) {
    checksum = libdeflate_crc32(checksum, content.data(), content.size());
    sink.write(content);
  }
  Bytes tail;
  appendInteger(tail, checksum, 4, ByteOrder::Big);
  sink.write(tail);
}

void writePngData(Sink& sink, ByteSpan data) {
  for (size_t at = 0; at < data.size(); at += kMaxPngChunkBytes) {
    writePngChunk(sink, "IDAT", data.subspan(at, std::min(kMaxPngChunkBytes, data.size() - at)));
  }
}

Bytes compressTightly(ByteSpan bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kSmallPngLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  Bytes stream(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  stream.resize(
      libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), stream.data(), stream.size()));
  return stream;
}

/// Appends deflate blocks of runs and Huffman codes. They end on a byte boundary, so that more can follow.
void deflateRuns(ByteSpan bytes, bool last, Bytes& to) {
  z_stream stream{};
  if (deflateInit2(&stream, 1, Z_DEFLATED, -MAX_WBITS, MAX_MEM_LEVEL, Z_RLE) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&stream, deflateEnd);
  constexpr size_t kFlushBytes = 16;
  for (size_t at = 0; at < bytes.size(); at += kMaxPngChunkBytes) {  // zlib counts in 32 bits.
    stream.next_in = const_cast<uint8_t*>(bytes.data() + at);
    stream.avail_in = std::min(kMaxPngChunkBytes, bytes.size() - at);
    const Buffer output(deflateBound(&stream, stream.avail_in) + kFlushBytes);
    stream.next_out = output.data();
    stream.avail_out = output.size();
    deflate(&stream, last && at + stream.avail_in == bytes.size() ? Z_FINISH : Z_SYNC_FLUSH);
    append(to, ByteSpan(output.data(), stream.next_out));
  }
}

/// The filter whose differences are smallest, which is the heuristic that the PNG standard suggests.
PngFilter choosePngFilter(const PngRow& row, const uint8_t* from, uint8_t* scratch) {
  std::pair best(SIZE_MAX, PngFilter::None);
  for (const auto filter :
       {PngFilter::None, PngFilter::Sub, PngFilter::Up, PngFilter::Average, PngFilter::Paeth}) {
    applyPngFilter(filter, row, from, scratch);
    size_t sum = 0;
    for (size_t i = 0; i < row.bytes; ++i) sum += std::abs(int8_t(scratch[i]));
    best = std::min(best, {sum, filter});
  }
  return best.second;
}

class PngBands {
 public:
  explicit PngBands(const Image& page)
      : page_(page),
        rowBytes_(page.shape().rowBytes()),
        rows_(int(std::max<size_t>(1, kPngBandBytes / rowBytes_))),
        zeros_(rowBytes_ + kBufferSlack) {}

  size_t count() const { return divideRoundingUp(page_.height(), rows_); }
  /// Of a band among all filtered bytes; the band after the last gives their number.
  size_t offset(size_t band) const { return firstRow(band) * (rowBytes_ + 1); }
  size_t size(size_t band) const { return offset(band + 1) - offset(band); }

  /// Without `adaptive`, all rows take the Paeth filter.
  void filter(size_t band, bool adaptive, uint8_t* to) const {
    for (int y = firstRow(band); y < firstRow(band + 1); ++y, to += rowBytes_ + 1) {
      const PngRow row{rowBytes_, size_t(page_.shape().pixelBytes()),
                       y == 0 ? zeros_.data() : page_.row(y - 1)};
      const PngFilter chosen = adaptive ? choosePngFilter(row, page_.row(y), to + 1) : PngFilter::Paeth;
      to[0] = uint8_t(chosen);
      applyPngFilter(chosen, row, page_.row(y), to + 1);
      // Filters treat high and low bytes apart, so the two can change places afterwards.
      if (page_.type() == SampleType::U16) swapBytes(to + 1, rowBytes_ / 2, 2);
    }
  }

 private:
  int firstRow(size_t band) const { return int(std::min<size_t>(band * rows_, page_.height())); }

  const Image& page_;
  size_t rowBytes_;
  int rows_;
  Bytes zeros_;
};

void writeSmallPngData(const PngBands& bands, const EncoderContext& to) {
  const Buffer filtered(bands.offset(bands.count()));
  to.threads.forEach(bands.count(),
                     [&](size_t band) { bands.filter(band, true, filtered.data() + bands.offset(band)); });
  writePngData(to.sink, compressTightly({filtered.data(), filtered.size()}));
}

void writeFastPngData(const PngBands& bands, const EncoderContext& to) {
  struct Deflated {
    Bytes bytes;
    uint32_t checksum;
  };
  uint32_t checksum = 1;
  for (size_t first = 0; first < bands.count(); first += kPngBandsInMemory) {
    std::vector<Deflated> group(std::min(kPngBandsInMemory, bands.count() - first));
    if (first == 0) group.front().bytes = {0x78, 0x01};  // The zlib header.
    to.threads.forEach(group.size(), [&](size_t i) {
      const Buffer filtered(bands.size(first + i));
      bands.filter(first + i, false, filtered.data());
      group[i].checksum = libdeflate_adler32(1, filtered.data(), filtered.size());
      deflateRuns({filtered.data(), filtered.size()}, first + i + 1 == bands.count(), group[i].bytes);
    });
    for (size_t i = 0; i < group.size(); ++i) {
      checksum = adler32_combine(checksum, group[i].checksum, z_off_t(bands.size(first + i)));
      if (first + i + 1 == bands.count()) appendInteger(group[i].bytes, checksum, 4, ByteOrder::Big);
      writePngData(to.sink, group[i].bytes);
    }
  }
}

}  // namespace

void encodePng(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  Bytes header;
  appendInteger(header, page.width(), 4, ByteOrder::Big);
  appendInteger(header, page.height(), 4, ByteOrder::Big);
  header.push_back(8 * bytesPerSample(page.type()));
  header.push_back((page.channels() >= 3 ? kPngColourBit : 0) | (page.shape().hasAlpha() ? kPngAlphaBit : 0));
  appendInteger(header, 0, 3, ByteOrder::Big);  // Deflate, the usual filters, no interlacing.
  to.sink.write(kPngSignature);
  writePngChunk(to.sink, "IHDR", header);
  if (!metadata.icc.empty()) {
    Bytes profile = {'I', 'C', 'C', 0, 0};  // A name, and the compression method.
    append(profile, compressTightly(metadata.icc));
    writePngChunk(to.sink, "iCCP", profile);
  }
  if (!metadata.exif.empty()) writePngChunk(to.sink, "eXIf", metadata.exif);
  const PngBands bands(page);
  to.options.small ? writeSmallPngData(bands, to) : writeFastPngData(bands, to);
  writePngChunk(to.sink, "IEND", {});
}

}  // namespace warpix
