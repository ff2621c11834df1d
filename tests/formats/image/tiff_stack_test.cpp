#include "formats/image/tiff/stack.hpp"

#include "formats/image/exif.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

TEST(TiffStack, PagesAlongSeveralAxesAreAHyperstack) {
  for (const char* text :
       {"ImageJ=1.54\nimages=6\nchannels=2\nslices=3\n", "ImageJ=1.54\nimages=6\nslices=2\nframes=3\n",
        R"(<?xml?><OME><Pixels SizeC="2" SizeZ="3" SizeT="1">)",
        R"(<?xml?><OME><Pixels SizeC="1" SizeZ="3" SizeT="1"/><Pixels SizeZ="3">)",
        R"({"shape": [3, 2, 40, 50]})"}) {
    EXPECT_TRUE(isHyperstack(text, 6)) << text;
  }
  for (const char* text : {"", "ImageJ=1.54\nimages=6\nslices=6\n", "ImageJ=1.54\nimages=6\nframes=6\n",
                           R"(<?xml?><OME><Pixels SizeC="3" SizeZ="6" SizeT="1">)", R"({"shape": [6, 4, 5]})",
                           R"({"shape": [1, 6, 4, 5, 3]})", R"({"shape": [4, 5, 3]})", R"({"shape": [)"}) {
    EXPECT_FALSE(isHyperstack(text, 6)) << text;
  }
}

TEST(TiffStack, AHyperstackIsReadAsPagesButNotAsAVolume) {
  const std::string layout = "ImageJ=1.54\nimages=4\nchannels=2\nslices=2\n";
  // The writer drops a layout, so it goes in afterwards.
  const std::string filler(layout.size(), '?');
  const ExifEntry description{270, 2, uint32_t(filler.size()), Bytes(filler.begin(), filler.end())};
  const Metadata metadata = {.exif = formatExif({.image = {description}})};
  ThreadPool threads(1);
  MemorySink sink;
  ImageWriter writer(*findImageFormat("tif"), sink, {.pageCount = 4}, threads);
  for (unsigned page = 0; page < 4; ++page) writer.write(noiseImage({3, 2}, page), metadata);
  writer.finish();
  std::string file(sink.contents());
  EXPECT_EQ(readFailure(file, {.volume = true}), "");
  file.replace(file.find(filler), layout.size(), layout);
  EXPECT_EQ(readFailure(file), "");
  EXPECT_THAT(readFailure(file, {.volume = true}), testing::HasSubstr("4 pages mix several channels"));
}

}  // namespace
}  // namespace warpix::test
