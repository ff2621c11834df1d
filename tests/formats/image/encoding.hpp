// What the tests of the encoders share.
#pragma once

#include "device/stream.hpp"
#include "kernels/common/hash.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {

/// The file that the stream's kernels make of a host image.
inline std::string encodedOn(Stream& stream, std::string_view format, const Image& image,
                             const WriteOptions& options = {}, const Metadata& metadata = {}) {
  MemorySink sink;
  ImageWriter writer(*findImageFormat(format), sink, options, stream.threads());
  writer.writeOnDevice(stream, stream.copyToDevice(image), metadata);
  writer.finish();
  return sink.take();
}

/// Patches of flat colour, of ramps, of black and white dots, and of faint and strong noise, by the byte.
/// The padding of the rows has them too, and must not show.
inline Image patchwork(const ImageShape& shape, uint64_t seed) {
  Image image(shape);
  const size_t stride = shape.stride();
  const size_t patchBytes = 1 + hashOf(seed, 0) % 400;
  uint64_t noise = hashOf(seed, 1);
  for (int y = 0; y < shape.height; ++y) {
    uint8_t* row = image.row(y);
    for (size_t first = 0; first < stride; first += patchBytes) {
      const uint64_t patch = hashOf(seed + y / 19, first + 2);
      const uint64_t kind = patch >> 8 & 7;
      for (size_t i = first; i < stride && i < first + patchBytes; ++i) {
        noise = noise * 6364136223846793005 + 1;
        row[i] = kind == 0   ? noise >> 56
                 : kind == 1 ? 255 * (noise >> 63)
                 : kind == 2 ? patch + (noise >> 61)
                 : kind == 3 ? i / 3 + y
                             : patch;
      }
    }
  }
  return image;
}

inline testing::AssertionResult sameFile(const std::string& actual, const std::string& expected) {
  if (actual == expected) return testing::AssertionSuccess();
  return testing::AssertionFailure() << actual.size() << " bytes for " << expected.size()
                                     << ", which first differ at "
                                     << std::ranges::mismatch(actual, expected).in1 - actual.begin();
}

}  // namespace warpix::test
