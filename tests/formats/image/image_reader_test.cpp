// Reading: other decoders' pixels, damaged files and limits.
#include <zlib.h>

#include <fstream>

#include "formats/data/npy.hpp"
#include "formats/image/exif.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

/// Files with the shapes and the checksum that scripts/format_samples.py found with other decoders.
std::vector<std::pair<std::string, std::string>> listedChecksums(const std::string& list) {
  std::vector<std::pair<std::string, std::string>> files;
  std::ifstream lines(projectData("formats/" + list));
  for (std::string name, expected; lines >> name >> std::ws && std::getline(lines, expected);)
    files.emplace_back(name, expected);
  return files;
}

std::string checksumOfPixels(const std::string& path) {
  ImageReader reader(ByteSource::open(path), {});
  std::string shapes;
  uLong checksum = 0;
  for (int i = 0; i < reader.pageCount(); ++i) {
    const ImageShape shape = reader.shape();
    const Image page = reader.read();
    EXPECT_EQ(page.shape(), shape);
    shapes += fmt::format("{}{}x{}x{}x{}", i == 0 ? "" : ",", shape.width, shape.height, shape.channels,
                          bytesPerSample(shape.type));
    for (int y = 0; y < shape.height; ++y) checksum = crc32(checksum, page.row(y), shape.rowBytes());
  }
  return fmt::format("{} {:08x}", shapes, checksum);
}

TEST(ImageReader, GivesOtherDecodersPixelsForEveryKindOfFile) {
  const auto files = listedChecksums("checksums.txt");
  EXPECT_GT(files.size(), 40U);
  for (const auto& [name, expected] : files)
    EXPECT_EQ(checksumOfPixels(projectData("formats/" + name)), expected) << name;
}

TEST(ImageReader, GivesOtherDecodersPixelsForThePublicFiles) {
  WARPIX_NEED_PUBLIC_DATA("formats");
  const auto files = listedChecksums("public_checksums.txt");
  EXPECT_GT(files.size(), 200U);
  for (const auto& [name, expected] : files)
    EXPECT_EQ(checksumOfPixels(publicData("formats/" + name)), expected) << name;
}

TEST(ImageReader, RefusesTheInvalidAndExoticPublicFiles) {
  WARPIX_NEED_PUBLIC_DATA("formats");
  for (const std::string name :
       {"xc1n0g08", "xc9n2c08", "xcrn0g04", "xcsn0g01", "xd0n2c08", "xd3n2c08", "xd9n2c08", "xdtn0g01",
        "xhdn0g08", "xlfn0g04", "xs1n0g01", "xs2n0g01", "xs4n0g01", "xs7n0g01"}) {
    EXPECT_THROW(readImage(publicData("formats/pngsuite/invalid/" + name + ".png")), Error) << name;
  }
  EXPECT_THAT([] { readImage(publicData("formats/jpeg/12bit.jpg")); }, failsWith("12-bit"));
}

TEST(ImageReader, NeverCutsAFileDownToItsFirstPage) {
  for (const char* name : {"animated.gif", "animated.png", "animated.webp"}) {
    EXPECT_THAT(readFailure(formatSample(name)), HasSubstr("animated")) << name;
  }
  EXPECT_THAT([] { decoded(formatSample("pages_and_preview.tif")); }, failsWith("2 pages"));
  EXPECT_THAT([] { decoded("P5 1 1 255 a\nP2 1 1 9 3\nP4 1 1 b"); }, failsWith("3 pages"));
  EXPECT_THAT(readFailure(formatSample("doubles.npy") + formatSample("doubles.npy")),
              HasSubstr("several arrays"));
}

TEST(ImageReader, RefusesATiffStackThatListsOnlyItsFirstPage) {
  for (const std::string text : {"ImageJ=1.54\nimages=9\n", R"({"shape": [9, 2, 3], "truncated": true})"}) {
    const auto describedAs = [](const std::string& words) {
      const ExifEntry description{270, 2, uint32_t(words.size()), Bytes(words.begin(), words.end())};
      return encodedAs("tif", noiseImage({3, 2}, 1), {}, {.exif = formatExif({.image = {description}})});
    };
    EXPECT_EQ(readFailure(describedAs(text)), "") << "the writer passed on an untrue layout";
    const std::string filler(text.size(), '?');
    std::string file = describedAs(filler);
    EXPECT_THAT(readFailure(file.replace(file.find(filler), text.size(), text)), HasSubstr("lists only"));
  }
}

TEST(ImageReader, ACutFileFailsUnlessAllItsPixelsAreThere) {
  for (const auto& [name, expected] : listedChecksums("checksums.txt")) {
    const std::string whole = formatSample(name);
    EXPECT_NE(readFailure(whole.substr(0, whole.size() / 2)), "") << name;
    for (size_t size = 0; size < whole.size(); size += 1 + (whole.size() - size) / 32) {
      const std::string cut = whole.substr(0, size);
      if (!readFailure(cut).empty()) continue;
      ImageReader left(ByteSource(asBytes(cut)), {});
      ImageReader all(ByteSource(asBytes(whole)), {});
      ASSERT_EQ(left.pageCount(), all.pageCount()) << name << " at " << size;
      for (int i = 0; i < all.pageCount(); ++i)
        ASSERT_TRUE(sameBytes(left.read(), all.read())) << name << " at " << size;
    }
  }
}

TEST(ImageReader, NamesWhatIsNoImage) {
  EXPECT_THAT(readFailure(""), HasSubstr("empty"));
  for (const char* text :
       {"Just some text that was named x.jpg", "BM is a car, and this is no bitmap", "P5x"}) {
    EXPECT_THAT(readFailure(text), HasSubstr("not an image")) << text;
  }
  EXPECT_THAT([] { readImage(projectData("formats")); }, failsWith("cannot read"));
}

TEST(ImageReader, RefusesEveryFormatOverThePixelLimit) {
  for (const auto& [name, expected] : listedChecksums("checksums.txt")) {
    const std::string file = formatSample(name);
    EXPECT_THAT([&] { ImageReader(ByteSource(asBytes(file)), {.maxPixels = 9}); }, failsWith("--max-pixels"))
        << name;
  }
}

/// Small files whose headers claim `side` x `side` pixels.
std::vector<std::string> boastingFiles(int side) {
  const std::string big = {char(side >> 8), char(side & 255)};
  const std::string little(big.rbegin(), big.rend());
  const Image image = noiseImage({5, 5, 3}, 1);
  std::string jpeg = encodedAs("jpg", image);
  std::string tiff = encodedAs("tif", image);
  for (const std::string& entry : {"\0\1\3\0\1\0\0\0"s, "\1\1\3\0\1\0\0\0"s, "\x16\1\3\0\1\0\0\0"s}) {
    tiff.replace(tiff.find(entry) + entry.size(), 2, little);
  }
  return {fmt::format("P6 {0} {0} 255 abc", side),
          fmt::format("P2 {0} {0} 255 1 2 3", side),
          formatNpyHeader({}, NpyShape(2, side)),
          fmt::format("#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y {0} +X {0}\nabcd", side),
          encodedAs("png", image).replace(18, 6, big + "\0\0"s + big),
          jpeg.replace(jpeg.find("\xFF\xC0") + 5, 4, big + big),
          encodedAs("bmp", image).replace(18, 6, little + "\0\0"s + little),
          encodedAs("tga", image).replace(12, 4, little + little),
          formatSample("rgb.psd").replace(16, 6, big + "\0\0"s + big),
          tiff};
}

TEST(ImageReader, RefusesAHeaderThatClaimsTooMuchBeforeDecoding) {
  for (const auto& [side, cause] : {std::pair(60000, "--max-pixels"), std::pair(30000, "cut short")}) {
    for (const std::string& file : boastingFiles(side)) {
      EXPECT_THAT([&] { ImageReader(ByteSource(asBytes(file)), {}); }, failsWith(cause)) << file.substr(0, 2);
    }
  }
  EXPECT_THAT(readFailure(formatNpyHeader({}, {kMaxPages + 1, 1, 1, 1})), HasSubstr("1000000 pages"));
  EXPECT_THAT(readFailure(formatNpyHeader({}, {0, 4})), HasSubstr("no pixels"));
}

TEST(ImageReader, AnyChangedByteOfAPngIsNoticed) {
  for (const std::string& whole : {encodedAs("png", noiseImage({5, 4, 3}, 1)), formatSample("palette.png")}) {
    for (size_t at = 0; at < whole.size(); ++at) {
      std::string changed = whole;
      changed[at] ^= 4;
      EXPECT_NE(readFailure(changed), "") << at;
    }
  }
}

std::string pngChunk(const std::string& type, const std::string& content) {
  const auto word = [](size_t value) {
    return std::string{char(value >> 24), char(value >> 16), char(value >> 8), char(value)};
  };
  const std::string body = type + content;
  return word(content.size()) + body + word(crc32(0, asBytes(body).data(), body.size()));
}

/// A PNG with one IDAT chunk, around that chunk's content.
struct SplitPng {
  explicit SplitPng(const std::string& file)
      : head(file.substr(0, file.find("IDAT") - 4)),
        stream(file.substr(head.size() + 8, file.find("IEND") - head.size() - 16)) {}

  std::string with(const std::string& chunks) const { return head + chunks + pngChunk("IEND", ""); }

  std::string head;
  std::string stream;
};

TEST(ImageReader, AWrongOrMissingZlibChecksumInAPngIsNoticedInAnyChunks) {
  for (const std::string& file : {encodedAs("png", noiseImage({5, 4, 3}, 1)), formatSample("palette.png")}) {
    const SplitPng png(file);
    for (const size_t step : {size_t(1), size_t(2), size_t(5), file.size()}) {
      const auto inChunks = [&](const std::string& stream) {
        std::string chunks;
        for (size_t at = 0; at < stream.size(); at += step)
          chunks += pngChunk("IDAT", stream.substr(at, step));
        return png.with(chunks);
      };
      std::string wrong = png.stream;
      wrong.back() ^= 1;
      EXPECT_TRUE(sameBytes(decoded(inChunks(png.stream)), decoded(file))) << step;
      EXPECT_THAT(readFailure(inChunks(wrong)), HasSubstr("data check")) << step;
      EXPECT_THAT(readFailure(inChunks(wrong.substr(0, wrong.size() - 1))), HasSubstr("bad PNG")) << step;
    }
  }
}

TEST(ImageReader, PngChunksOutOfPlaceAreRefused) {
  const SplitPng png(encodedAs("png", noiseImage({5, 4, 3}, 1)));
  const std::string pixels = pngChunk("IDAT", png.stream);
  for (const std::string& chunks : {png.head.substr(8) + pixels, pngChunk("a1b!", "") + pixels,
                                    pngChunk("IDAT", png.stream.substr(0, 9)) + pngChunk("tEXt", "a\0b"s) +
                                        pngChunk("IDAT", png.stream.substr(9))}) {
    EXPECT_THAT(readFailure(png.with(chunks)), HasSubstr("bad PNG"));
  }
}

TEST(ImageReader, JpegPaddingIsPassedOverButDamageIsNot) {
  const std::string whole = encodedAs("jpg", noiseImage({40, 30, 3}, 1));
  const auto inserted = [&](size_t at, const std::string& bytes) {
    return std::string(whole).insert(at, bytes);
  };
  const size_t end = whole.size() - 2;
  for (const std::string& file : {inserted(whole.find("\xFF\xDB"), "junk\0\xFF\xFF"s),
                                  whole + "trailing data", inserted(end, std::string(40, '\0'))}) {
    EXPECT_TRUE(sameBytes(decoded(file), decoded(whole)));
  }
  EXPECT_THAT(readFailure(std::string(whole).erase(end - 300, 300)), HasSubstr("premature end"));
  EXPECT_THAT(readFailure(inserted(end - 300, std::string(300, 'U'))), HasSubstr("bad JPEG"));
}

TEST(ImageReader, SaysWhenSamplesMayHaveBeenRounded) {
  for (const auto& [name, rounds] : {std::pair("u4.tif", true),
                                     {"f8.tif", true},
                                     {"doubles.npy", true},
                                     {"cmyk.jpg", true},
                                     {"cmyk_lzw.tif", true},
                                     {"i2.tif", false},
                                     {"rgb.pfm", false},
                                     {"fortran.npy", false}}) {
    ImageReader reader(ByteSource::open(projectData("formats/"s + name)), {});
    reader.read();
    EXPECT_EQ(reader.roundsSamples(), rounds) << name;
  }
}

TEST(ImageReader, PnmIsScaledFromItsMaximum) {
  EXPECT_THAT(samplesOf(decoded("P2 3 1 1023 0 512 1023")), ElementsAre(0, 32800, 65535));
  EXPECT_THAT(samplesOf(decoded("P5 2 1 1023\n\3\xFF\0\1"s)), ElementsAre(65535, 64));
  EXPECT_THAT(samplesOf(decoded("P3 # a comment\n1 1 # another\n15\n0 1 15\n")), ElementsAre(0, 17, 255));
  EXPECT_THAT(samplesOf(decoded("P1 4 1\n01 1\n0")), ElementsAre(255, 0, 0, 255));
  EXPECT_THAT(readFailure("P5 1 1 100 e"), HasSubstr("over the file's maximum"));
  EXPECT_THAT(readFailure("P5 1 1 0 e"), HasSubstr("from 1 to 65535"));
  EXPECT_THAT(readFailure("P2 2 1 255 1 -2"), HasSubstr("'-2'"));
}

TEST(ImageReader, PnmSamplesThatLookLikeLineEndsAreSamples) {
  EXPECT_THAT(samplesOf(decoded("P5\n2 1\n255\n\n#")), ElementsAre('\n', '#'));
  EXPECT_THAT(samplesOf(decoded("P5\r2 1\r255\r\n#")), ElementsAre('\n', '#'));
  EXPECT_THAT(samplesOf(decoded("P5\r\n2 1\r\n255\r\n\n#")), ElementsAre('\n', '#'));
}

TEST(ImageReader, BigEndianPfmIsReadFromTheBottomUp) {
  EXPECT_THAT(samplesOf(decoded("Pf\n1 2\n1.0\n\x3F\x80\0\0\xC0\0\0\0"s)), ElementsAre(-2, 1));
}

TEST(ImageReader, AThreeDimensionalArrayIsPagesOnlyAsAVolume) {
  const std::string file = formatNpyHeader({}, {2, 1, 5}) + "0123456789";
  EXPECT_EQ(decoded(file).shape(), (ImageShape{1, 2, 5, SampleType::U8, ChannelKind::Numbers}));
  EXPECT_THAT(readFailure(formatNpyHeader({}, {2, 1, kMaxBands + 1})), HasSubstr("--volume"));
  ImageReader reader(ByteSource(asBytes(file)), {.volume = true});
  ASSERT_EQ(reader.pageCount(), 2);
  reader.read();
  EXPECT_THAT(samplesOf(reader.read()), ElementsAre('5', '6', '7', '8', '9'));
  EXPECT_THROW(reader.read(), Error);
}

}  // namespace
}  // namespace warpix::test
