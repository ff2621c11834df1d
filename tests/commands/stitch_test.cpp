#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/texture.hpp"

namespace warpix::test {
namespace {

/// A scene of 300x180, and in parts/ three crops that cover it.
class Stitch : public ShellTest {
 protected:
  Stitch() {
    save("scene.png", texturedImage(300, 180, 5));
    succeed(
        R"(for left in 0 70 140; do warpix crop --box $left,0,160,180 scene.png -o parts/$left.png; done)");
  }
};

TEST_F(Stitch, CropsGiveTheSceneBack) {
  const auto records = succeed("warpix stitch parts/ --fill 0 --json -o out.png").records();
  EXPECT_TRUE(sameBytes(load("out.png"), load("scene.png")));
  ASSERT_EQ(records.size(), 3);
  for (const auto& record : records) {
    const double left = std::stod(record["file"].get<std::string>());
    EXPECT_EQ(record["matrix"], nlohmann::json({1, 0, left, 0, 1, 0, 0, 0, 1}));
    EXPECT_EQ(record["output_size"], nlohmann::json({300, 180}));
    EXPECT_EQ(record["model"], "shift");
  }
}

TEST_F(Stitch, NeitherOrderNorThreadsNorMemoryMatter) {
  succeed(R"(warpix rotate -a 4 --canvas inner parts/70.png then adjust --brightness 0.8 -o turned.png
             warpix stitch -j 1 parts/0.png turned.png parts/140.png -o a.tif
             warpix stitch -j 3 --memory 16K parts/140.png parts/0.png turned.png -f tif | cmp - a.tif)");
}

TEST_F(Stitch, NamesTheInputsThatItLeavesOut) {
  save("parts/other.png", texturedImage(160, 180, 6));
  const ShellResult result = shell("warpix stitch parts/ --fill 0 --json -o out.png");
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.records().back()["status"], "no-model");
  EXPECT_TRUE(sameBytes(load("out.png"), load("scene.png")));

  expectFailure("warpix stitch parts/0.png parts/other.png -o none.png", 1, "no mosaic was written");
  EXPECT_FALSE(exists("none.png"));
}

TEST_F(Stitch, RefusesWhatItCannotDo) {
  expectFailure("warpix stitch parts/ -o out/", 2, "the name of one image");
  expectFailure("warpix stitch -o out.png <scene.png", 2, "stdin");
  expectFailure("warpix stitch parts/ -r - -o out.png <scene.png", 2, "stdin");
  expectFailure("warpix stitch parts/ --shard 0/2 -o out.png", 2, "--shard");
  expectFailure("warpix tile --size 99x99 scene.png then stitch -o out.png", 2, "copies");
  expectFailure("warpix stitch parts/0.png -r parts/70.png -o parts/70.png", 2, "70.png");
  expectFailure("warpix stitch parts/ --fill 1,2,3,4,5 -o out.png", 3, "160x180");
  expectFailure("TMPDIR=missing warpix stitch scene.png --memory 16K -o out.png", 3,
                "cannot keep images in missing");
  EXPECT_FALSE(exists("out.png"));
}

}  // namespace
}  // namespace warpix::test
