#include "formats/image/jpeg/reduced_decoder.hpp"

#include <algorithm>
#include <array>

#include "formats/image/appended.hpp"
#include "formats/image/jpeg/decode_job.hpp"
#include "formats/image/pixel_layout.hpp"
#include "kernels/jpeg/reduced.hpp"

namespace warpix {

bool decodeReducedJpeg(const jpeg_decompress_struct& codec, bool listsPictures, Image& page) {
  // At larger sizes, libjpeg-turbo gains more by its SIMD transforms than it loses on the codes.
  if (codec.scale_denom < 4 * codec.scale_num) return false;
  JpegDecodeJob job{};
  if (!describeJpegGeometry(codec, job) || !describeJpegTables(codec, job)) return false;

  CodedScan& scan = job.scan;
  const ByteSpan data = bytesAfterJpegHeader(codec);
  const Buffer bytes(data.size() + kSerialOverrunBytes);
  std::vector<RestartInterval> intervals(scan.intervalCount + 1);
  const std::optional<ByteSpan> after = unstuffJpegScan(data, bytes.data(), intervals.data(), scan);
  if (!after || (!listsPictures && asText(*after).starts_with(kJpegStart))) return false;
  std::fill_n(bytes.data() + intervals.back().firstByte, kSerialOverrunBytes, 0);
  scan.words = bytes.data<uint32_t>();
  scan.intervals = intervals.data();

  std::vector<CodeLookup> lookups(scan.bookCount);
  scan.lookups = lookups.data();
  std::array<Buffer, 3> planes;
  for (uint32_t i = 0; i < scan.bookCount / 2; ++i) {
    planes.at(i) = Buffer(job.planes[i].bytes());
    job.picture.planes[i] = job.planes[i].samples = planes.at(i).data();
  }
  job.picture.orientation = kUpright;
  job.picture.target = page.view();
  return decodeReducedScan(job);
}

}  // namespace warpix
