#include <gmock/gmock.h>

#include "formats/data/feature_file.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/texture.hpp"

namespace warpix::test {
namespace {

class FeaturesCommand : public ShellTest {
 protected:
  FeaturesCommand() {
    save("in/a.png", texturedImage(160, 120, 1));
    save("in/more/b.jpg", texturedImage(130, 140, 2));
    save("in/blank.png", makeImage({50, 40}, [](int, int, int) { return 9; }));
  }

  Features loadFeatures(const std::string& name) const {
    ByteSource source = ByteSource::open(pathOf(name));
    return readFeatures(source);
  }
};

TEST_F(FeaturesCommand, RecordsHoldTheKeypointsOfTheFiles) {
  for (const std::string method : {"sift", "orb"}) {
    const auto records = succeed("warpix features in --max 25 --method " + method).records();
    succeed("warpix features in --max 25 -o out/ --method " + method);
    EXPECT_THAT(filesIn("out"), testing::ElementsAre("a.npz", "blank.npz", "more/b.npz"));
    const Features features = loadFeatures("out/a.npz");
    EXPECT_EQ(features.method, methodNamed(method));
    EXPECT_EQ(features.imageSize, (Size{160, 120}));
    ASSERT_EQ(records.size(), 3);
    std::vector<Keypoint> printed;
    for (const auto& row : records[0]["keypoints"])
      printed.push_back({row[0], row[1], row[2], row[3], row[4]});
    EXPECT_EQ(printed.size(), 25);
    EXPECT_EQ(printed, features.keypoints);
    EXPECT_EQ(records[1]["status"], "ok");
    EXPECT_EQ(records[1]["keypoints"], nlohmann::json::array());
    EXPECT_EQ(loadFeatures("out/blank.npz").descriptors.count, 0);
  }
}

TEST_F(FeaturesCommand, ExportsAreNamedAsTheirReadersExpect) {
  succeed("warpix features in --max 7 -f colmap -o keys && warpix features in/a.png -o a.yml");
  EXPECT_THAT(filesIn("keys"), testing::ElementsAre("a.png.txt", "blank.png.txt", "more/b.jpg.txt"));
  EXPECT_THAT(readText("keys/a.png.txt"), testing::StartsWith("7 128\n"));
  EXPECT_EQ(readText("keys/blank.png.txt"), "0 128\n");
  EXPECT_THAT(readText("a.yml"), testing::StartsWith("%YAML"));
  expectFailure("warpix match -r in/a.png a.yml", 3, "-f npz");
  expectFailure("warpix features in --method orb -f colmap -o orb/", 2, "SIFT features only");
  expectFailure("warpix features in/a.png --method orb -o orb.txt", 2, "SIFT features only");
  EXPECT_FALSE(exists("orb"));
}

TEST_F(FeaturesCommand, ALowerContrastAddsWeakerKeypoints) {
  succeed("for c in 0 0.04 0.2; do warpix features in/a.png --max 0 --contrast $c -o $c.npz || exit; done");
  succeed("warpix features in/a.png --max 0 -f npz | cmp - 0.04.npz");
  const std::vector<Keypoint> all = loadFeatures("0.npz").keypoints,
                              strong = loadFeatures("0.2.npz").keypoints;
  ASSERT_FALSE(strong.empty());
  EXPECT_GE(strong.back().score, 0.2 / 3);
  EXPECT_LT(all.back().score, 0.04 / 3);
  EXPECT_THAT(strong, testing::IsSubsetOf(all));
  expectFailure("warpix features in --contrast 2", 2, "--contrast");
  expectFailure("warpix features in --contrast 0.01 --method orb --strict", 2, "no effect");
}

TEST_F(FeaturesCommand, RegionAndDrawing) {
  save("left.png", makeImage({160, 120}, [](int x, int, int) { return x < 60; }));
  succeed("warpix features in/a.png --region left.png -o a.npz --draw marked.png");
  const std::vector<Keypoint> keypoints = loadFeatures("a.npz").keypoints;
  ASSERT_FALSE(keypoints.empty());
  for (const Keypoint& keypoint : keypoints) EXPECT_LT(keypoint.x, 59.5);
  const Image marked = load("marked.png");
  const auto x = int(std::lround(keypoints[0].x));
  const auto y = int(std::lround(keypoints[0].y));
  EXPECT_GT(sampleAt(marked, x, y, 1), sampleAt(marked, x, y, 0));
  expectFailure("warpix features in/more --region left.png", 3, "160x120");
}

TEST_F(FeaturesCommand, ABadInputFailsAlone) {
  succeed("head -c 300 in/a.png > in/cut.png && warpix features in/a.png -o a.npz");
  expectFailure("warpix features in -o out/", 3, "cut.png");
  EXPECT_THAT(filesIn("out"), testing::ElementsAre("a.npz", "blank.npz", "more/b.npz"));
  expectFailure("warpix features a.npz", 3, "needs an image");
  expectFailure("warpix features in --max -1", 2, "--max");
}

TEST_F(FeaturesCommand, FilesDoNotDependOnThreadsOrThePipe) {
  succeed("warpix features in -j 1 -o one/ && warpix features in -j 4 -o four/ && diff -r one four");
  succeed("warpix features - < in/a.png -o piped.npz");
  Features named = loadFeatures("one/a.npz");
  EXPECT_EQ(std::exchange(named.imageName, ""), "a.png");
  EXPECT_TRUE(loadFeatures("piped.npz") == named);
}

TEST_F(FeaturesCommand, TheGpuWritesTheSameFiles) {
  WARPIX_NEED_GPU();
  succeed(
      "for m in sift orb; do for d in cpu cuda; do warpix features in --method $m --device $d -o $d/$m/ || "
      "exit; "
      "done; done; diff -r cpu cuda");
  EXPECT_EQ(filesIn("cuda").size(), 6);
}

}  // namespace
}  // namespace warpix::test
