#include <gmock/gmock.h>
#include <sys/xattr.h>

#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::HasSubstr;

class Resume : public ShellTest {
 protected:
  void SetUp() override {
    save("in/a.bmp", noiseImage({24, 16, 3}, 1));
    save("in/b.bmp", noiseImage({24, 16, 3}, 2));
    if (setxattr(pathOf("in").c_str(), "user.probe", "1", 1, 0) != 0)
      GTEST_SKIP() << "no extended attributes here";
  }

  /// The first letter of each record's status.
  std::string resumed(const std::string& line) const {
    std::string letters;
    for (const auto& record : shell(line + " -o out --resume --json").records())
      letters += record.value("status", "?")[0];
    return letters;
  }
};

TEST_F(Resume, RedoesWhatOtherFlagsMade) {
  succeed("warpix rotate -a 10 in -o out");
  EXPECT_EQ(resumed("warpix rotate -j 1 --memory 1M --device cpu -q -a 10 ./in/"), "ss");
  for (const char* line :
       {"rotate -a 20", "rotate -a 20 --interp cubic", "rotate -a 0:9", "rotate -a 0:9 --seed 1",
        "rotate -a 0:9 --seed 1 then sobel", "transform -a 0:9 --seed 1 then sobel"}) {
    EXPECT_EQ(resumed(std::string("warpix ") + line + " in"), "oo") << line;
    EXPECT_EQ(resumed(std::string("warpix ") + line + " in"), "ss") << line;
  }
}

TEST_F(Resume, RedoesAnotherInputOfTheSameNameSizeAndAge) {
  succeed("touch -d 2001-01-01 in/*; warpix rotate -a 10 in -o out; cp -p in/b.bmp new; mv new in/a.bmp");
  EXPECT_EQ(resumed("warpix rotate -a 10 in"), "os");
  succeed("warpix rotate -a 0 in/a.bmp > a.ppm; warpix rotate -a 180 in/a.bmp > b.ppm");
  EXPECT_EQ(resumed("cat a.ppm a.ppm | warpix rotate -a 10"), "oo");
  EXPECT_EQ(resumed("cat a.ppm b.ppm | warpix rotate -a 10"), "so");
}

TEST_F(Resume, RedoesOnlyTheInputsWhoseRowsChanged) {
  EXPECT_EQ(resumed("printf 'file,angle\\na.bmp,1\\nb.bmp,2\\n' | warpix rotate --each - in"), "oo");
  EXPECT_EQ(resumed("printf 'file,angle\\nb.bmp,3\\na.bmp,1\\n' | warpix rotate --each - in"), "so");
  const std::string masks =
      "warpix rotate -a 0:9 in -o images --resume --json | warpix transform --each - in";
  EXPECT_EQ(resumed(masks), "oo");
  EXPECT_EQ(resumed(masks), "ss");
}

TEST_F(Resume, LooksIntoTheFilesThatFlagsName) {
  EXPECT_EQ(resumed("echo 1 0 2 0 1 0 > m; warpix transform -m m in"), "oo");
  EXPECT_EQ(resumed("echo 1 0 2 0 1 0 > m; warpix transform -m m in"), "ss");
  EXPECT_EQ(resumed("echo 1 0 3 0 1 0 > m; warpix transform -m m in"), "oo");
  EXPECT_EQ(resumed("warpix transform -m <(echo 1 0 4 0 1 0) in"), "oo");
  EXPECT_EQ(resumed("warpix transform -m <(echo 1 0 5 0 1 0) in"), "oo");
}

TEST_F(Resume, RedoesAnAlignedSetWhoseCommonAreaChanged) {
  const auto add = [&](const char* name, const char* box) {
    succeed(std::string("warpix crop --box ") + box + " $DATA/samples/scene.png -o set/" + name);
  };
  add("a.png", "20,20,200,160");
  add("b.png", "30,24,200,160");
  const std::string align = "warpix align --crop -r set/a.png set";
  EXPECT_EQ(resumed(align), "oo");
  EXPECT_EQ(resumed(align), "ss");
  add("c.png", "5,10,200,160");
  EXPECT_EQ(resumed(align), "ooo");
}

TEST_F(Resume, RedoesAnEmptyOutputButNotAnEmptyResult) {
  succeed("warpix rotate -a 10 in -o out --json > records; : > out/a.bmp; mkdir labels; : > labels/a.txt");
  EXPECT_EQ(resumed("warpix rotate -a 10 in"), "os");
  EXPECT_EQ(resumed("warpix labels --each records labels"), "o");
  EXPECT_EQ(resumed("warpix labels --each records labels"), "s");
}

TEST_F(Resume, GoesByAgeWithoutAMarkAndSaysSoOnce) {
  const ShellResult result = succeed("cp -r in out; warpix rotate -a 10 in -o out --resume --json -q");
  EXPECT_THAT(result.err, testing::MatchesRegex("warpix: warning: --resume goes by age[^\n]*\n"));
  for (const auto& record : result.records()) EXPECT_EQ(record["status"], "skipped");
  EXPECT_EQ(resumed(": > out/b.bmp; warpix rotate -a 10 in"), "so");
  EXPECT_EQ(resumed("cat in/b.bmp > out/b.bmp; warpix rotate -a 10 in --strict"), "ee");
}

TEST_F(Resume, AnOlderOutputOfAnInputWithoutAModelIsCalledStale) {
  succeed("mkdir set; cp $DATA/samples/scene.png set/a.png; cp set/a.png r.png");
  const std::string lines[] = {"warpix align -r r.png set -o out",
                               "warpix homography -r r.png set -f txt -o out"};
  for (const std::string& line : lines) succeed(line);
  save("set/a.png", noiseImage({99, 99, 3}, 3));
  EXPECT_THAT(shell(lines[0]).err, HasSubstr("out/a.png is stale"));
  EXPECT_THAT(shell(lines[1]).err, HasSubstr(".txt is stale"));
  EXPECT_THAT(shell(lines[0] + "2").err, testing::Not(HasSubstr("stale")));
}

TEST_F(Resume, LeavesTheTemporaryFilesOfOtherMachinesForAWeek) {
  succeed(
      "mkdir out; touch out/.warpix-0123456789abcdef-99999999-0.tmp\n"
      "touch -d '8 days ago' out/.warpix-0123456789abcdef-99999999-1.tmp");
  EXPECT_EQ(resumed("warpix rotate -a 10 in"), "oo");
  EXPECT_THAT(filesIn("out"),
              testing::ElementsAre(".warpix-0123456789abcdef-99999999-0.tmp", "a.bmp", "b.bmp"));
}

}  // namespace
}  // namespace warpix::test
