// Chains, through the real executable. Their oracle is the same steps run one by one through lossless files.
#include <fmt/core.h>

#include "kernels/common/matrix3.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class Chains : public ShellTest {
 protected:
  Chains() { succeed("mkdir in; cp $DATA/samples/{badge,grey16}.png in/"); }

  /// Each result of `steps` in a chain has the bytes that the steps give through files of `format`.
  void expectSameAsThroughFiles(const std::vector<std::string>& steps, const std::string& input = "in",
                                const std::string& format = "tif") const {
    std::string chain = "warpix " + steps[0] + " " + input;
    std::string files = "rm -rf step* chain files\n";
    std::string source = input;
    for (size_t i = 1; i < steps.size(); ++i) {
      chain += " then " + steps[i];
      const std::string folder = "step" + std::to_string(i) + "/";
      files += fmt::format("warpix {} {} -f {} -o {}\n", steps[i - 1], source, format, folder);
      source = folder;
    }
    succeed(files + "warpix " + steps.back() + " " + source + " -o files/\n" + chain + " -o chain/\n" +
            "diff -r chain files");
    EXPECT_FALSE(filesIn("chain").empty()) << chain;
  }
};

TEST_F(Chains, ImageStepsEqualTheSameThroughFiles) {
  expectSameAsThroughFiles({"resize --width 40", "rotate -a 5", "sobel -f png"});
  expectSameAsThroughFiles({"crop --box 3,4,50,30", "convolve --gaussian 1", "stats --histogram"}, "in",
                           "png");
  expectSameAsThroughFiles(
      {"rotate -a 9 --background 255", "rotate -a 9 --depth float", "rotate -a 9 -f npy"});
  expectSameAsThroughFiles({"sobel", "rotate -a 30 -f tif"});
  expectSameAsThroughFiles({"sobel --range auto --background 9", "rotate -a 30 -f jpg"});
  expectSameAsThroughFiles({"rotate -a 3", "gradient", "magnitude --field -f npy"}, "in", "npy");
}

TEST_F(Chains, ACommandThatTakesOneImageCanBeTheLastStep) {
  succeed("mkdir one; warpix transform --size 200x150 -a 0 $DATA/samples/scene.png -o one/a.png");
  for (const std::string last :
       {"corners --quality 0.1", "features --method orb", "align -r one/a.png", "align -r one/a.png --crop",
        "match -r one/a.png", "homography -r one/a.png"}) {
    const bool takesReference = last.find("-r ") != std::string::npos;
    expectSameAsThroughFiles({"rotate -a 8", last + (takesReference ? " --features orb" : "")}, "one", "png");
  }
  succeed(R"(warpix rotate -a 8 one then corners --draw chain.png > a.json
             warpix corners step1 --draw files.png | cmp - a.json; cmp chain.png files.png)");
}

TEST_F(Chains, PagesAndFramesGoThroughOneByOne) {
  succeed("warpix rotate -a 0 in/grey16.png > a.pgm; cat a.pgm <(warpix rotate -a 180 a.pgm) a.pgm > 3.pgm");
  expectSameAsThroughFiles({"rotate -a 20", "transform --flip v -f tif"}, "3.pgm");
  expectSameAsThroughFiles({"rotate -a 20", "magnitude --volume --range auto -f tif"}, "3.pgm");
  succeed(R"(warpix rotate -a 20 < 3.pgm | warpix sobel > piped
             warpix rotate -a 20 then sobel < 3.pgm | cmp - piped)");
}

TEST_F(Chains, TheRecordHoldsTheProductOfTheMatrices) {
  save("a.png", imageOf({3, 2}, {1, 2, 3, 4, 5, 6}));
  const std::string chain =
      "warpix rotate -a 90 a.png then sobel --range auto then transform -m 2,0,1,0,3,0 --size 5x7 -o b.png "
      "--json";
  const nlohmann::json record = succeed(chain).records().at(0);
  EXPECT_EQ(record["matrix"], nlohmann::json::parse("[0,2,1,-3,0,6,0,0,1]"));
  EXPECT_EQ(record["size"], nlohmann::json::parse("[3,2]"));
  EXPECT_EQ(record["output_size"], nlohmann::json::parse("[5,7]"));
  const nlohmann::json resumed = succeed(chain + " --resume").records().at(0);
  EXPECT_EQ(resumed["status"], "skipped");
  EXPECT_EQ(resumed["matrix"], record["matrix"]);
}

TEST_F(Chains, AlignUndoesAnEarlierStepInTheRecordToo) {
  const nlohmann::json record =
      succeed(
          "s=$DATA/samples/scene.png; warpix rotate -a 8 $s then align --features orb -r $s -o a.png --json")
          .records()
          .at(0);
  const Point corner = Matrix3{record["matrix"].get<std::array<double, 9>>()}.apply({399, 299});
  EXPECT_NEAR(corner.x, 399, 0.5);
  EXPECT_NEAR(corner.y, 299, 0.5);
}

TEST_F(Chains, InputsAndFlagsOfTheRunStandInAnyStep) {
  succeed(R"(warpix rotate -a 5 in/badge.png then sobel -f jpg --quality 60 -o a/
             warpix rotate -q -j 1 -f jpg --quality 60 -o b/ -a 5 then sobel -j 1 in/badge.png; diff -r a b
             cp in/badge.png then; warpix rotate -a 5 -f jpg then sobel --quality 60 -o c.jpg -- then
             cmp c.jpg a/badge.jpg; rm then; warpix rotate -a 5 in -o then then sobel; test -f then/badge.png
             warpix rotate -a 5 -f csv in then corners | grep -x file,x,y,score)");
}

TEST_F(Chains, WrongUsageIsNamedBeforeAnyWork) {
  writeText("m.npy", "1 0 0\n0 1 0\n");
  const std::pair<std::string, std::string> cases[] = {
      {"rotate -a 5 in -o out then", "'then' needs a command"},
      {"rotate -a 5 in -o out then sobol", "'sobol' is not a command"},
      {"corners in then sobel -o out", "corners can only be the last step"},
      {"rotate -a 5 in then compare in", "compare does not take one image at a time"},
      {"rotate in then rotate -a 5 -o out", "--angle"},
      {"rotate -a 5 in -o out then sobel -o other", "--output holds for the whole chain"},
      {"rotate -a 5 in --quality 1 then corners -o out", "corners writes no image"},
      {"rotate -a 5 in then homography -o out", "needs -r"},
      {"gradient --volume in then rotate -a 5 -o out", "--volume"},
      {"transform -m m.npy in/badge.png then sobel -o m.npy", "also an input"},
  };
  for (const auto& [words, cause] : cases) expectFailure("warpix " + words, 2, cause);
  EXPECT_FALSE(exists("out"));
}

TEST_F(Chains, ExactDerivativesAreNotSqueezedIntoAPicture) {
  expectFailure("warpix sobel in then rotate -a 5 -o out", 3, "give that step --range");
}

TEST_F(Chains, NoStepTakesAVectorsComponentForAlpha) {
  for (const std::string second : {"resize --scale 0.5", "rotate -a 20", "convolve --box 3"}) {
    succeed(fmt::format(R"(warpix gradient $DATA/samples/scene.png then {0} -o both.npy
                           warpix gradient --component x $DATA/samples/scene.png then {0} -o dx.npy)",
                        second));
    const Image dx = load("dx.npy");
    const Image both = load("both.npy");
    EXPECT_TRUE(closeTo(
        dx, [&](int x, int y, int) { return sampleAt(both, x, y); }, 0))
        << second;
  }
  expectFailure("warpix gradient in then sobel --strict -f npy -o out", 3, "only the first of its 2 bands");
  succeed("warpix gradient in then magnitude --field then resize --scale 0.5 -f npy -o out");
}

TEST_F(Chains, AnIntermediateResultIsHeldToThePixelLimit) {
  expectFailure(
      "warpix transform -a 0 --size 900x900 in then transform -a 0 --size 9x9 --max-pixels 5000 -o out", 3,
      "--max-pixels");
}

}  // namespace
}  // namespace warpix::test
