// EXIF orientation, and the EXIF and ICC data that travel with the pixels.
#include "formats/image/exif.hpp"
#include "formats/image/resolution.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

Bytes exifWithOrientation(uint8_t orientation, ByteOrder order) {
  if (order == ByteOrder::Big)
    return {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 18, 0, 3, 0, 0, 0, 1, 0, orientation, 0, 0, 0, 0, 0, 0};
  return {'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 18, 1, 3, 0, 1, 0, 0, 0, orientation, 0, 0, 0, 0, 0, 0, 0};
}

/// Longer than one JPEG segment.
Bytes profileFor(std::string_view colourSpace) {
  Bytes profile(70000);
  for (size_t i = 0; i < profile.size(); ++i) profile[i] = i % 251;
  std::copy(colourSpace.begin(), colourSpace.end(), profile.begin() + 16);
  return profile;
}

Metadata metadataOf(const std::string& file, const ReadOptions& options = {}) {
  ImageReader reader(ByteSource(asBytes(file)), options);
  reader.read();
  return reader.metadata();
}

TEST(Metadata, EachOrientationIsAppliedAndReset) {
  const Image stored = imageOf({3, 2}, {1, 2, 3, 4, 5, 6});
  const std::vector<std::vector<double>> upright = {
      {1, 2, 3, 4, 5, 6}, {3, 2, 1, 6, 5, 4}, {6, 5, 4, 3, 2, 1}, {4, 5, 6, 1, 2, 3},
      {1, 4, 2, 5, 3, 6}, {4, 1, 5, 2, 6, 3}, {6, 3, 5, 2, 4, 1}, {3, 6, 2, 5, 1, 4}};
  for (const ByteOrder order : {ByteOrder::Little, ByteOrder::Big}) {
    for (int orientation = 1; orientation <= 8; ++orientation) {
      const std::string file =
          encodedAs("png", stored, {}, {.exif = exifWithOrientation(orientation, order)});
      EXPECT_THAT(samplesOf(decoded(file)), ElementsAreArray(upright[orientation - 1])) << orientation;
      EXPECT_EQ(decoded(file).width(), orientation < 5 ? 3 : 2);
      EXPECT_EQ(metadataOf(file).exif, exifWithOrientation(1, order));
      EXPECT_TRUE(sameBytes(decoded(file, {.applyOrientation = false}), stored));
      EXPECT_EQ(metadataOf(file, {.applyOrientation = false}).exif, exifWithOrientation(1, order));
    }
  }
}

TEST(Metadata, TurningCopiesWholePixelsAcrossTiles) {
  for (const SampleType type : kAllSampleTypes) {
    const Image stored = noiseImage({67, 130, 3, type}, 1);
    const std::string file = encodedAs("tif", stored, {}, {.exif = exifWithOrientation(6, ByteOrder::Big)});
    const auto turned = [&](int x, int y, int c) { return sampleAt(stored, y, 129 - x, c); };
    EXPECT_TRUE(sameBytes(decoded(file), makeImage({130, 67, 3, type}, turned)));
  }
}

TEST(Metadata, DamagedExifLeavesThePixelsAlone) {
  const Image image = noiseImage({3, 2}, 1);
  Bytes cut = exifWithOrientation(6, ByteOrder::Big);
  cut.resize(17);
  for (const Bytes& exif : {cut, Bytes{1, 2, 3}, exifWithOrientation(9, ByteOrder::Big)}) {
    for (const char* format : {"png", "tif"})
      EXPECT_TRUE(sameBytes(decoded(encodedAs(format, image, {}, {.exif = exif})), image));
  }
}

TEST(Metadata, ExifAndProfileGoThroughEveryFormatThatHoldsThem) {
  const Image image = noiseImage({9, 7, 3}, 1);
  const Metadata original{metadataOf(formatSample("turned.jpg")).exif, profileFor("RGB ")};
  for (const char* format : {"jpg", "png", "webp"}) {
    EXPECT_EQ(metadataOf(encodedAs(format, image, {}, original)).exif, original.exif) << format;
  }
  for (const char* format : {"jpg", "png", "webp", "tif", "bmp"}) {
    EXPECT_TRUE(metadataOf(encodedAs(format, image, {}, original)).icc == original.icc) << format;
  }
}

TEST(Metadata, TiffKeepsTheImagePhotoAndGpsTags) {
  const Bytes exif =
      metadataOf(encodedAs("tif", noiseImage({9, 7}, 1), {}, metadataOf(formatSample("turned.jpg")))).exif;
  ByteSource source(exif);
  const uint16_t maker[] = {271};
  const ExifTags tags = readExifTags(source, maker);
  std::vector<std::string> texts;
  for (const ExifDirectory& directory : {tags.image, tags.photo, tags.gps}) {
    for (const ExifEntry& entry : directory) texts.emplace_back(entry.value.begin(), entry.value.end() - 1);
  }
  EXPECT_THAT(texts, ElementsAre("Maker", "2001:02:03 04:05:06", "N"));
}

TEST(Metadata, AProfileForOtherColoursIsDropped) {
  const Image grey = noiseImage({3, 2}, 1);
  EXPECT_FALSE(metadataOf(encodedAs("png", grey, {}, {.icc = profileFor("GRAY")})).icc.empty());
  EXPECT_EQ(encodedAs("png", grey, {}, {.icc = profileFor("RGB ")}), encodedAs("png", grey));
  EXPECT_EQ(encodedAs("webp", grey, {}, {.icc = profileFor("GRAY")}), encodedAs("webp", grey));

  std::string file = encodedAs("jpg", noiseImage({3, 2, 3}, 1), {}, {.icc = profileFor("RGB ")});
  EXPECT_TRUE(metadataOf(file.replace(file.find("RGB "), 4, "CMYK")).icc.empty());
}

TEST(Metadata, AnUnchangedPictureKeepsEveryByte) {
  Metadata metadata = metadataOf(formatSample("turned.jpg"));
  append(metadata.exif, asBytes("what no tag uses"));
  const ImageShape shape{18, 21, 3};
  Warnings warnings;
  EXPECT_EQ(updatedMetadata(metadata, {.from = shape, .to = shape, .changesPixels = false}, warnings).exif,
            metadata.exif);
  EXPECT_THAT(std::string(asText(updatedMetadata(metadata, {shape, shape}, warnings).exif)),
              testing::AllOf(testing::HasSubstr("Maker"), testing::Not(testing::HasSubstr("no tag"))));
}

TEST(Metadata, ResolutionsThatShareTheirBytesComeApart) {
  const Bytes exif = {'I', 'I', 42, 0, 8, 0, 0, 0,  2, 0, 26, 1, 5, 0, 1, 0,   0, 0, 38, 0, 0, 0, 27,
                      1,   5,   0,  1, 0, 0, 0, 38, 0, 0, 0,  0, 0, 0, 0, 200, 0, 0, 0,  1, 0, 0, 0};
  Warnings warnings;
  const Metadata updated =
      updatedMetadata({.exif = exif}, {{8, 8}, {2, 16}, Matrix3::scale(0.25, 2)}, warnings);
  const Resolution resolution = resolutionInExif(updated.exif).value();
  EXPECT_EQ(resolution.x, 50);
  EXPECT_EQ(resolution.y, 400);
}

TEST(ImageFormat, NamesTheKindsThatAreNotRead) {
  EXPECT_EQ(unreadImageKind("JP2"), "JPEG 2000");
  EXPECT_EQ(unreadImageKind("nef"), "raw");
  for (const char* extension : {"", "txt", "heic", "tif"}) EXPECT_EQ(unreadImageKind(extension), "");
}

}  // namespace
}  // namespace warpix::test
