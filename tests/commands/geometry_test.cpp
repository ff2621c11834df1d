#include <fmt/format.h>

#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class GeometryCommands : public ShellTest {
 protected:
  GeometryCommands() { save("a.png", imageOf({3, 2}, {1, 2, 3, 4, 5, 6})); }

  /// The samples that `warpix FLAGS` makes of an input.
  std::vector<double> resultOf(const std::string& flags, const std::string& input = "a.png") const {
    succeed("warpix " + flags + " " + input + " -f npy > new; mv new result.npy");
    return samplesOf(load("result.npy"));
  }
};

TEST_F(GeometryCommands, RotatesCounterClockwiseAndRecordsTheMatrix) {
  EXPECT_EQ(succeed("warpix rotate a.png -a 90 -o out/ --json").out,
            R"({"file":"a.png","status":"ok","output":"out/a.png","size":[3,2],"output_size":[2,3],)"
            R"("matrix":[0,1,0,-1,0,2,0,0,1]})"
            "\n");
  EXPECT_EQ(samplesOf(load("out/a.png")), (std::vector<double>{3, 6, 2, 5, 1, 4}));
  EXPECT_EQ(resultOf("rotate -a -90"), (std::vector<double>{4, 1, 5, 2, 6, 3}));
}

TEST_F(GeometryCommands, RightAnglesCopySamplesOntoACanvasOfAnyParity) {
  EXPECT_EQ(resultOf("rotate -a 90 --canvas same"), (std::vector<double>{0, 2, 5, 0, 1, 4}));
  EXPECT_EQ(resultOf("transform -a -90", "result.npy"), (std::vector<double>{1, 2, 0, 4, 5, 0}));
  EXPECT_EQ(resultOf("transform --flip h --size 4x2"), (std::vector<double>{3, 2, 1, 0, 6, 5, 4, 0}));
}

TEST_F(GeometryCommands, InnerShowsNoBorderWithAnyInterpolation) {
  save("white.png", makeImage({60, 40}, [](int, int, int) { return 200; }));
  for (const std::string interpolation : {"nearest", "linear", "cubic"}) {
    const std::vector<double> samples =
        resultOf("rotate -a 23 --canvas inner --interp " + interpolation, "white.png");
    EXPECT_GT(samples.size(), 800U);
    EXPECT_EQ(samples, std::vector<double>(samples.size(), 200)) << interpolation;
  }
}

TEST_F(GeometryCommands, PartsApplyInOrderAboutTheCentre) {
  EXPECT_EQ(resultOf("transform --flip h"), (std::vector<double>{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(resultOf("transform --shift -1,0 --flip v"), (std::vector<double>{5, 6, 0, 2, 3, 0}));
  EXPECT_EQ(resultOf("transform -a 90 --flip h --canvas fit"), (std::vector<double>{1, 4, 2, 5, 3, 6}));
  const auto record =
      succeed("warpix transform --shear 45 --scale 2 --size 9x4 a.png -o b.png --json").records().at(0);
  EXPECT_EQ(record["matrix"], nlohmann::json::parse("[2,2,1,0,2,0.5,0,0,1]"));
}

TEST_F(GeometryCommands, AMatrixComesFromNumbersOrFromARecord) {
  EXPECT_EQ(resultOf("transform -m -1,0,2,0,1,0"), (std::vector<double>{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(resultOf("transform -m 1,0,5e9,0,1,0 --fill 9"), std::vector<double>(6, 9));
  succeed("warpix rotate -a 90 a.png -o turned.png --json > record.json");
  EXPECT_EQ(resultOf("transform -m record.json --invert --size 3x2", "turned.png"),
            (std::vector<double>{1, 2, 3, 4, 5, 6}));
}

TEST_F(GeometryCommands, InvertUndoesAShear) {
  const auto ramp = [](int x, int y, int) { return 3 * x + 2 * y; };
  save("ramp.png", makeImage({40, 30}, ramp));
  succeed("m=1,0.3,-4,0,1,0; warpix transform -m $m ramp.png | warpix transform -m $m --invert -o back.png");
  const Image back = load("back.png");
  for (int y = 0; y < 30; ++y) {
    for (int x = 8; x < 32; ++x) ASSERT_NEAR(sampleAt(back, x, y), ramp(x, y, 0), 1);
  }
}

TEST_F(GeometryCommands, FillTakesOneValueAColourOrEveryChannel) {
  save("rgba.png", imageOf({1, 1, 4}, {1, 2, 3, 4}));
  EXPECT_EQ(resultOf("transform --shift 1,0", "rgba.png"), (std::vector<double>{0, 0, 0, 0}));
  EXPECT_EQ(resultOf("transform --shift 1,0 --fill 9,8,7", "rgba.png"), (std::vector<double>{9, 8, 7, 255}));
  EXPECT_EQ(resultOf("transform --shift 1,0 --fill 9,8,7,6", "rgba.png"), (std::vector<double>{9, 8, 7, 6}));
  EXPECT_EQ(resultOf("transform --shift 5,0 --fill 9,9,9"), std::vector<double>(6, 9));
  EXPECT_EQ(resultOf("transform --shift 5,0 --fill 255,0,0"), std::vector<double>(6, 76));
  expectFailure("warpix rotate -a 5 --fill 9,8 a.png -o b.png", 3, "a.png: --fill has 2 values");
  expectFailure("warpix rotate -a 5 --fill 300 a.png -o b.png", 3, "--fill 300 is outside the range");
}

TEST_F(GeometryCommands, DepthAndAlphaAreNeverDroppedSilently) {
  save("deep.png", imageOf({2, 2, 1, SampleType::U16}, {0, 1, 256, 65535}));
  for (const std::string format : {"png", "pgm", "tif"}) {
    succeed(
        fmt::format("warpix rotate -a 0 deep.png -o in.{0}; warpix rotate -a 180 in.{0} -o out/", format));
    EXPECT_EQ(samplesOf(load("out/in." + format)), (std::vector<double>{65535, 256, 1, 0}));
  }
  expectFailure("warpix rotate -a 0 deep.png -o b.jpg", 3, "--depth");
  EXPECT_EQ(resultOf("rotate -a 0 --depth 8", "deep.png"), (std::vector<double>{0, 0, 1, 255}));
  save("clear.png", imageOf({2, 1, 2}, {10, 0, 10, 255}));
  expectFailure("warpix rotate -a 0 clear.png -o b.jpg", 3, "--background");
  EXPECT_EQ(resultOf("rotate -a 0 --background 99", "clear.png"), (std::vector<double>{99, 10}));
  EXPECT_FALSE(exists("b.jpg"));
}

TEST_F(GeometryCommands, WrongUsageExitsWithTwoAndDoesNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"rotate", "--angle DEGREES is required"},
      {"rotate -a nan", "--angle: expected a finite number"},
      {"rotate -a 5 -a 6", "given twice"},
      {"rotate -a 5 --interp sinc", "linear|nearest|cubic"},
      {"rotate -a 5 --frobnicate", "unknown flag --frobnicate"},
      {"rotate -a 5 -f xyz", "cannot write 'xyz'"},
      {"rotate -a 5 --list --json", "--list needs a value"},
      {"rotate -a 5 -j 0", "--jobs"},
      {"rotate -a 5 --memory lots", "--memory"},
      {"rotate -a 5 --shard 2/2", "--shard"},
      {"rotate -a 5 --device tpu", "--device"},
      {"rotate -a 5 missing.png", "missing.png: no such file"},
      {"transform", "give -m"},
      {"transform -m 1,2,3", "6 or 9 numbers"},
      {"transform -m 1,2,0,2,4,0", "singular"},
      {"transform -m 1,0,inf,0,1,0", "not finite"},
      {"transform --scale 0", "singular"},
      {"transform --shear 90", "singular"},
      {"transform -m nowhere.txt", "nowhere.txt"},
      {"transform -m 1,0,0,0,1,0 -a 5", "cannot be used together"},
      {"transform -a 5 --size 0x4", "--size"},
      {"spin", "not a command"},
  };
  for (const auto& [flags, cause] : cases)
    expectFailure(std::string("warpix ") + flags + " a.png -o out/", 2, cause);
  EXPECT_FALSE(exists("out"));
}

TEST_F(GeometryCommands, AResultOverTheLimitIsRefusedByName) {
  expectFailure("warpix transform --scale 1e6 --canvas fit a.png -o b.png", 3, "--max-pixels");
  expectFailure("warpix transform -a 1 --size 60000x60000 a.png -o b.png", 3, "--max-pixels");
}

TEST_F(GeometryCommands, VersionInfoAndProfile) {
  EXPECT_TRUE(succeed("warpix --version").out.starts_with("warpix "));
  EXPECT_TRUE(succeed("warpix info --json").records().at(0).contains("instruction_set"));
  succeed(
      "warpix rotate -a 5 a.png -o b.png --profile -q 2> log; grep -x 'device: cpu' log; grep 'kernel warp' "
      "log");
}

TEST_F(GeometryCommands, CudaWithoutAGpuSaysWhy) {
  expectFailure("CUDA_VISIBLE_DEVICES= warpix rotate -a 5 a.png -o b.png --device cuda", 3,
                "no usable GPU: ");
  expectFailure("WARPIX_DEVICE=cuda:99 warpix rotate -a 5 a.png -o b.png", 3, "no usable GPU: ");
  EXPECT_FALSE(exists("b.png"));
}

TEST_F(GeometryCommands, AnyNumberOfThreadsWritesTheSameFiles) {
  succeed("for j in 1 5; do warpix rotate -a 17 $DATA/samples -o $j/ -j $j; done; diff -r 1 5");
}

TEST_F(GeometryCommands, TheGpuWritesTheFilesOfTheCpu) {
  WARPIX_NEED_GPU();
  WARPIX_NEED_PUBLIC_DATA("photos");
  succeed(
      "for d in cpu cuda; do warpix rotate -a 17 $PUBLIC/photos -o $d/ --device $d --profile 2> log; done\n"
      "grep -x 'device: cuda:0' log; diff -r cpu cuda");
  EXPECT_EQ(filesIn("cuda").size(), 8U);
}

}  // namespace
}  // namespace warpix::test
