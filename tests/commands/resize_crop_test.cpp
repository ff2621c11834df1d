#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using ResizeCommand = ShellTest;
using CropCommand = ShellTest;

TEST_F(ResizeCommand, EachFlagGivesItsSize) {
  save("a.png", noiseImage({30, 20, 3}, 1));
  const auto records =
      succeed(R"(for flag in '--size 7x50' '--width 10' '--height 5' '--scale 1.5' '--scale 0.001'
                                  do warpix resize $flag a.png -o b.png --json; done)")
          .records();
  const std::vector<std::vector<int>> sizes = {{7, 50}, {10, 7}, {8, 5}, {45, 30}, {1, 1}};
  ASSERT_EQ(records.size(), sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) EXPECT_EQ(records[i]["output_size"], sizes[i]);
  EXPECT_EQ(records[3]["matrix"], (std::vector<double>{1.5, 0, 0.25, 0, 1.5, 0.25, 0, 0, 1}));
  EXPECT_EQ(load("b.png").shape(), (ImageShape{1, 1, 3}));
}

TEST_F(ResizeCommand, GivesWhatPillowDoes) {
  save("a.pgm", imageOf({8, 1}, {40, 200, 90, 60, 180, 120, 30, 150}));
  succeed(
      "for f in linear nearest cubic lanczos; do warpix resize --size 3x1 --interp $f a.pgm -o $f.pgm; done");
  // From Image.resize in Pillow.
  EXPECT_EQ(samplesOf(load("linear.pgm")), (std::vector<double>{117, 115, 98}));
  EXPECT_EQ(samplesOf(load("nearest.pgm")), (std::vector<double>{200, 180, 30}));
  EXPECT_EQ(samplesOf(load("cubic.pgm")), (std::vector<double>{113, 116, 100}));
  EXPECT_EQ(samplesOf(load("lanczos.pgm")), (std::vector<double>{110, 117, 101}));
}

TEST_F(ResizeCommand, RefusesWhatItCannotDo) {
  save("a.png", noiseImage({3, 2}, 1));
  expectFailure("warpix resize a.png -o b.png", 2, "exactly one of --size");
  expectFailure("warpix resize --width 4 --height 4 a.png -o b.png", 2, "exactly one of --size");
  expectFailure("warpix resize --scale 0 a.png -o b.png", 2, "--scale: expected a positive number");
  expectFailure("warpix resize --scale 1e300 a.png -o b.png", 3, "--max-pixels");
  EXPECT_FALSE(exists("b.png"));
}

TEST_F(ResizeCommand, AChainEqualsItsStepsThroughPipes) {
  save("a.png", noiseImage({31, 22, 4, SampleType::U16}, 1));
  succeed(
      R"(warpix resize --width 20 a.png | warpix crop --box 2,3,12,8 | warpix convolve --box 3 -o piped.png
             chain='resize --width 20 a.png then crop --box 2,3,12,8 then convolve --box 3'
             warpix $chain -o chained.png; cmp piped.png chained.png
             warpix $chain then stats --histogram | sed s/a.png/piped.png/ >chained.json
             warpix stats --histogram piped.png | cmp - chained.json)");
}

TEST_F(CropCommand, CopiesTheBoxAndPadsBeyondTheImage) {
  save("a.png", imageOf({3, 2}, {1, 2, 3, 4, 5, 6}));
  const auto record = succeed("warpix crop --box 1,1,2,1 a.png -o in.png --json").records().at(0);
  EXPECT_EQ(record["matrix"], (std::vector<double>{1, 0, -1, 0, 1, -1, 0, 0, 1}));
  EXPECT_EQ(samplesOf(load("in.png")), (std::vector<double>{5, 6}));
  succeed(R"(warpix crop --box -1,0,5,1 --fill 9 a.png -o filled.png
             warpix crop --box -2,1,6,1 --border reflect a.png -o mirrored.png)");
  EXPECT_EQ(samplesOf(load("filled.png")), (std::vector<double>{9, 1, 2, 3, 9}));
  EXPECT_EQ(samplesOf(load("mirrored.png")), (std::vector<double>{5, 4, 4, 5, 6, 6}));
  for (const std::string box : {"0,0,0,1", "0.5,0,1,1", "0,0,1", "1e12,0,1,1"})
    expectFailure("warpix crop a.png -o b.png --box " + box, 2, "--box: expected X,Y,W,H");
}

}  // namespace
}  // namespace warpix::test
