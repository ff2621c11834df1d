// The formats as the real executable meets them.
#include <gmock/gmock.h>

#include "tests/support/data.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FormatsCommand : public ShellTest {};

TEST_F(FormatsCommand, PngcheckAcceptsEveryLayoutAndCompression) {
  if (shell("command -v pngcheck").status != 0) GTEST_SKIP() << "pngcheck is not installed";
  for (int channels = 1; channels <= 4; ++channels) {
    save("in/8-" + std::to_string(channels) + ".png", noiseImage({301, 47, channels}, 1));
    save("in/16-" + std::to_string(channels) + ".png", noiseImage({33, 90, channels, SampleType::U16}, 2));
  }
  succeed("for way in fast small; do warpix rotate -a 17 --compression $way in -o $way/; done");
  EXPECT_THAT(succeed("pngcheck fast/* small/*").out, HasSubstr("No errors were detected in 16 of the 16"));
}

TEST_F(FormatsCommand, DamagedFilesAreNamedAndTheRestWritten) {
  const Image image = noiseImage({40, 30}, 1);
  const std::vector<std::string> halves = {"in/a.jpg", "in/b.pgm", "in/c.bmp",
                                           "in/d.tga", "in/e.tif", "in/f.webp"};
  for (const std::string& name : halves) {
    save(name, image);
    const std::string whole = readText(name);
    writeText(name, whole.substr(0, whole.size() / 2));
  }
  save("in/good.png", image);
  writeText("in/checksum.png", readText("in/good.png").replace(100, 4, "oops"));
  writeText("in/empty.png", "");
  writeText("in/text.jpg", "This is no picture, whatever its name says.\n");

  const ShellResult result = shell("warpix rotate -a 90 in -o out/");
  EXPECT_EQ(result.status, 3);
  for (const std::string& name : halves) EXPECT_THAT(result.err, HasSubstr(name + ": the file is cut short"));
  for (const char* line :
       {"checksum.png: bad PNG", "empty.png: the file is empty", "text.jpg: not an image"}) {
    EXPECT_THAT(result.err, HasSubstr(line));
  }
  EXPECT_THAT(filesIn("out"), ElementsAre("good.png"));
}

TEST_F(FormatsCommand, ContentDecidesAndReadOnlyFormatsBecomePng) {
  succeed(
      "mkdir in && cd $DATA/formats && cp progressive.jpg cmyk.jpg 411.jpg opaque.gif rgb.psd $OLDPWD/in &&"
      "cp deep.png $OLDPWD/in/misnamed.JPEG && cd $OLDPWD && warpix rotate -a 0 in -o out/");
  EXPECT_THAT(filesIn("out"), ElementsAre("411.jpg", "cmyk.jpg", "misnamed.JPEG", "opaque.png",
                                          "progressive.jpg", "rgb.png"));
  EXPECT_TRUE(sameBytes(load("out/misnamed.JPEG"), load("in/misnamed.JPEG")));
}

TEST_F(FormatsCommand, SixteenBitsSurvive) {
  for (const std::string name : {"x.png", "x.pgm", "x.tif"}) {
    save(name, imageOf({2, 2, 1, SampleType::U16}, {0, 1, 256, 65535}));
    succeed("warpix rotate -a 180 -o out/ " + name);
    EXPECT_THAT(samplesOf(load("out/" + name)), ElementsAre(65535, 256, 1, 0)) << name;
  }
}

TEST_F(FormatsCommand, OrientationIsAppliedOnceAndExifKept) {
  succeed(
      "cp $DATA/formats/turned.jpg . && warpix rotate -a 0 turned.jpg -o upright.png &&"
      "warpix rotate -a -90 --ignore-orientation turned.jpg -o by_hand.tif");
  for (const char* name : {"upright.png", "by_hand.tif"}) {
    EXPECT_TRUE(sameBytes(load(name), load("turned.jpg"))) << name;
    EXPECT_THAT(readText(name), HasSubstr("2001:02:03 04:05:06"));
  }
}

TEST_F(FormatsCommand, PagesGoIntoTiffAndNpyAndNowhereThatWouldLoseThem) {
  succeed(
      "cp $DATA/formats/fortran.npy in.npy && warpix rotate -a 90 in.npy -f tiff | warpix rotate -a -90 - -o "
      "back.npy &&"
      "warpix rotate -a 0 in.npy -o same.npy && cmp back.npy same.npy && grep -q '(2, 4, 5, 4)' back.npy");
  expectFailure("warpix rotate -a 0 in.npy -o first.png", 3, "2 pages");
  EXPECT_FALSE(exists("first.png"));
}

}  // namespace
}  // namespace warpix::test
