#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using ResizeCommand = ShellTest;
using CropCommand = ShellTest;
using GpuDataSets = ShellTest;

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

TEST_F(CropCommand, RefusesFlagsThatDoNotGoTogether) {
  save("a.png", noiseImage({3, 2}, 1));
  for (const auto& [words, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"crop --size 2x2 --area 0.5", "exactly one of --box"},
           {"crop --area 0.5 --at random", "--at needs --size"},
           {"crop --size 2x2 --aspect 1", "--aspect needs --area"},
           {"crop --area 8:100", "shares from 0 to 1"},
           {"crop --area 1 --aspect 0:1", "positive ratios"},
           {"resize --width 2 --fit pad", "--fit needs --size"},
           {"transform --flip h:50", "probability from 0 to 1"},
           {"crop --area 1 --copies 2 then tile --size 1x1", "only one step"},
       }) {
    expectFailure("warpix " + words + " a.png -o out/", 2, cause);
  }
}

TEST_F(GpuDataSets, CropsTilesAndArraysHaveTheBytesOfTheCpu) {
  WARPIX_NEED_GPU();
  for (int i = 0; i < 60; ++i) save(fmt::format("in/{}.jpg", i), noiseImage({200 + i, 260 - 2 * i, 3}, i));
  writeText("in/30.jpg", readText("in/30.jpg").substr(0, 9000));
  // Batches and single pages are both larger than a pinned stage of the download.
  succeed(R"(for device in cpu cuda; do
    mkdir $device; cd $device
    run() { warpix "$@" --device $device -j 2 --json >>records || test $? = 3; }
    run resize --shorter 256 ../in then crop --size 224x224 then pack --layout nchw --mean 0.4 --std 0.2 -o a.npy
    run resize --size 1001x900 --fit pad --fill 114 ../in/1*.jpg then pack -o b.npy
    run crop --area 0.1:1 --copies 3 ../in then resize --size 33x31 then transform --flip h:0.5 then pack -o c.npy
    run tile --size 100x90 --overlap 10 ../in -o tiles/
    run tile --size 100x90 --edge pad ../in then pack -o d.npy
    cd ..; done; test -s cuda/a.npy -a -s cuda/d.npy; diff -r cpu cuda)");
}

}  // namespace
}  // namespace warpix::test
