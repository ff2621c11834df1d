#include "formats/data/npy.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using ConvolveCommand = ShellTest;
using StackCommand = ShellTest;
using StatsCommand = ShellTest;

/// An NPY file whose pages are one row each.
std::string floatPagesFile(const std::vector<float>& values, uint64_t pages) {
  MemorySink sink;
  writeNpy(sink, values.data(), {pages, 1, values.size() / pages, 1});
  return sink.take();
}

TEST_F(ConvolveCommand, AppliesTheKernelAsWrittenFromAnySource) {
  save("a.png", imageOf({4, 1}, {10, 20, 40, 200}));
  writeText("k.txt", "0 0 0\n-1 0 2\n0 0 0\n");
  const float weights[] = {-1, 0, 2};
  MemorySink sink;
  writeNpy(sink, weights, {3});
  writeText("k.npy", sink.take());
  for (const std::string kernel :
       {"-1,0,2", "'0 0 0; -1 0 2; 0 0 0'", "k.txt", "k.npy", "-3,0,6 --normalize"}) {
    succeed("warpix convolve a.png -o b.png --kernel " + kernel);
    EXPECT_EQ(samplesOf(load("b.png")), (std::vector<double>{20, 70, 255, 40})) << kernel;
  }
  succeed("warpix convolve --box 3 --border constant a.png -o b.png");
  EXPECT_EQ(samplesOf(load("b.png")), (std::vector<double>{3, 8, 29, 27}));
}

TEST_F(ConvolveCommand, NamesWhatIsWrongWithAKernel) {
  save("a.png", noiseImage({3, 2}, 1));
  const std::string start = "warpix convolve a.png -o b.png ";
  expectFailure(start, 2, "exactly one of --gaussian");
  expectFailure(start + "--gaussian 0", 2, "--gaussian: expected a positive number");
  expectFailure(start + "--kernel '1,2;3'", 2, "row 2 has 1 number, and the first has 2");
  expectFailure(start + "--kernel '1,x;3,4'", 2, "is not a number");
  expectFailure(start + "--kernel -1,1 --normalize", 2, "sum to 0");
  expectFailure(start + "--kernel missing.txt", 2, "--kernel missing.txt");
  EXPECT_FALSE(exists("b.png"));
}

TEST_F(StackCommand, CombinesFilesPagesAndStreams) {
  save("in/a.png", imageOf({2, 1}, {1, 200}));
  save("in/b.png", imageOf({2, 1}, {2, 100}));
  save("in/c.png", imageOf({2, 1}, {9, 0}));
  succeed("for op in mean max min median; do warpix stack --op $op in -o $op.png; done");
  EXPECT_EQ(samplesOf(load("mean.png")), (std::vector<double>{4, 100}));
  EXPECT_EQ(samplesOf(load("max.png")), (std::vector<double>{9, 200}));
  EXPECT_EQ(samplesOf(load("min.png")), (std::vector<double>{1, 0}));
  EXPECT_EQ(samplesOf(load("median.png")), (std::vector<double>{2, 100}));
  succeed("warpix rotate -a 0 in | warpix stack --op median --memory 1 -f png | cmp - median.png");

  writeText("pages.npy", floatPagesFile({1, 2, 6}, 3));
  EXPECT_EQ(succeed("warpix stack pages.npy -o mean.npy --json").records().at(0)["pages"], 3);
  EXPECT_EQ(samplesOf(load("mean.npy")), std::vector<double>{3});
}

TEST_F(StackCommand, ThreadsAndMemoryChangeNothing) {
  // Sums of these floats depend on their order, even in doubles.
  for (int i = 0; i < 24; ++i) {
    const Image noise = noiseImage({40, 9, 1, SampleType::F32}, i);
    const auto value = [&](int x, int y, int) {
      return i % 3 == 0 ? sampleAt(noise, x, y) : i % 3 == 1 ? 1e15 : -1e15;
    };
    save("in/" + std::to_string(100 + i) + ".npy", makeImage(noise.shape(), value));
  }
  succeed(R"(mkdir spill; for op in mean median sigma-clip focus exposure; do
               warpix stack --op $op -j 1 in >one.npy
               warpix stack --op $op -j 8 in | cmp - one.npy
               TMPDIR=spill warpix stack --op $op -j 5 --memory 16K in | cmp - one.npy
             done)");
  EXPECT_TRUE(filesIn("spill").empty());
  expectFailure("TMPDIR=missing warpix stack --op median --memory 16K in -o m.npy", 3, "set TMPDIR");
  EXPECT_FALSE(exists("m.npy"));
}

TEST_F(StackCommand, NamesAndLeavesOutFramesThatDoNotFit) {
  writeText("in/0.png", "not an image");
  save("in/a.png", imageOf({2, 1}, {10, 20}));
  save("in/b.png", imageOf({1, 2}, {0, 0}));
  save("in/c.png", imageOf({2, 1, 1, SampleType::U16}, {0, 0}));
  save("in/d.png", imageOf({2, 1}, {30, 40}));
  const ShellResult result = shell("warpix stack -j 4 in -o mean.png --json");
  EXPECT_EQ(result.status, 3);
  EXPECT_NE(result.err.find("in/b.png: it is 1x2 8-bit grey, but the first frame, a.png, is 2x1"),
            std::string::npos);
  std::vector<std::string> statuses;
  for (const auto& record : result.records()) statuses.push_back(record["status"]);
  EXPECT_EQ(statuses, (std::vector<std::string>{"error", "ok", "error", "error", "ok"}));
  EXPECT_EQ(samplesOf(load("mean.png")), (std::vector<double>{20, 30}));
  expectFailure("warpix stack --fail-fast in/[a-d].png -o none.png", 3, "was not written");
  EXPECT_EQ(shell("warpix stack --fail-fast --json in/[a-d].png -o none.png").records().at(0)["status"],
            "error");
  expectFailure("warpix stack in -o out/", 2, "one image");
  expectFailure("warpix stack in -o in/a.png", 2, "input");
  succeed("warpix stack -n in/a.png -o none.png");
  EXPECT_FALSE(exists("none.png"));
}

TEST_F(StatsCommand, GivesListsByChannel) {
  save("a.png", imageOf({2, 1, 2, SampleType::U16}, {0, 65535, 512, 65535}));
  const auto record = succeed("warpix stats --histogram a.png").records().at(0);
  EXPECT_EQ(record["min"], (std::vector{0, 65535}));
  EXPECT_EQ(record["max"], (std::vector{512, 65535}));
  EXPECT_EQ(record["mean"], (std::vector{256, 65535}));
  EXPECT_EQ(record["stddev"], (std::vector{256, 0}));
  EXPECT_EQ(record["histogram"][0][2], 1);
  EXPECT_EQ(record["histogram"][1][255], 2);
  EXPECT_EQ(succeed("warpix stats -f csv a.png").out,
            "file,channel,min,max,mean,stddev\na.png,0,0,512,256,256\na.png,1,65535,65535,65535,0\n");
  expectFailure("warpix stats --histogram a.png -o a.csv", 2, "--histogram");
}

TEST_F(StatsCommand, PoolsPagesAndLeavesOutNan) {
  writeText("pages.npy", floatPagesFile({1, NAN, 3, 5}, 2));
  writeText("void.npy", floatPagesFile({NAN}, 1));
  const auto records = succeed("warpix stats --histogram pages.npy void.npy").records();
  EXPECT_EQ(records.at(0)["mean"][0], 3);
  EXPECT_EQ(records.at(0)["non_finite"][0], 1);
  std::vector<int> bins(256);
  bins[0] = bins[128] = bins[255] = 1;
  EXPECT_EQ(records.at(0)["histogram"][0], bins);
  EXPECT_TRUE(records.at(1)["mean"][0].is_null());
}

}  // namespace
}  // namespace warpix::test
