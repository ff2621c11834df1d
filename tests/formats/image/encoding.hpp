// What the tests of the encoders share.
#pragma once

#include "device/stream.hpp"
#include "kernels/common/hash.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {

/// The files that the stream's kernels make of host images in one batch. `metadata` repeats if it is short.
inline std::vector<std::string> batchEncodedOn(Stream& stream, std::string_view format,
                                               std::span<const Image> images, const WriteOptions& options,
                                               std::span<const Metadata> metadata) {
  std::vector<Image> copies(images.size());
  std::vector<PageToEncode> pages;
  for (size_t i = 0; i < images.size(); ++i) {
    copies[i] = stream.copyToDevice(images[i]);
    pages.push_back({&copies[i], &metadata[i % metadata.size()]});
  }
  std::vector<std::string> files;
  encodeOnDevice(stream, *findImageFormat(format), options, pages,
                 [&](size_t index, std::span<const ByteSpan> pieces) {
                   EXPECT_EQ(index, files.size());
                   std::string& file = files.emplace_back();
                   for (const ByteSpan piece : pieces) file += asText(piece);
                 });
  return files;
}

inline std::string encodedOn(Stream& stream, std::string_view format, const Image& image,
                             const WriteOptions& options = {}, const Metadata& metadata = {}) {
  return batchEncodedOn(stream, format, {&image, 1}, options, {&metadata, 1}).at(0);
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
