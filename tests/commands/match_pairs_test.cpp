#include <gmock/gmock.h>

#include "formats/data/npy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/texture.hpp"

namespace warpix::test {
namespace {

class MatchPairs : public ShellTest {
 protected:
  /// Each view lies 16 pixels to the right of the one before it.
  MatchPairs() {
    const Image ground = texturedImage(180, 100, 1);
    int left = 0;
    for (const char* name : {"in/a.png", "in/b.jpg", "in/c.png", "in/more/d.png"}) {
      save(name, makeImage({128, 100}, [&](int x, int y, int) { return sampleAt(ground, x + left, y); }));
      left += 16;
    }
  }

  /// Such as "a.png-b.jpg a.png-c.png".
  static std::string pairsIn(const ShellResult& result) {
    std::string pairs;
    for (const auto& record : result.records()) {
      if (record["status"] != "ok") continue;
      pairs +=
          (pairs.empty() ? "" : " ") + std::string(record["file"]) + '-' + std::string(record["reference"]);
    }
    return pairs;
  }
  std::string pairsOf(const std::string& arguments) const {
    return pairsIn(succeed("warpix match --pairs " + arguments));
  }

  void saveBytes(const std::string& name, const std::vector<uint8_t>& values) const {
    MemorySink sink;
    writeNpy(sink, values.data(), {values.size(), 1});
    writeText(name, sink.contents());
  }
};

TEST_F(MatchPairs, TakesAllPairsOrTheNextFew) {
  EXPECT_EQ(pairsOf("all in"),
            "a.png-b.jpg a.png-c.png a.png-more/d.png b.jpg-c.png b.jpg-more/d.png c.png-more/d.png");
  EXPECT_EQ(pairsOf("2 in"), "a.png-b.jpg a.png-c.png b.jpg-c.png b.jpg-more/d.png c.png-more/d.png");
  EXPECT_EQ(pairsOf("1 in/c.png in/a.png in/b.jpg"), "c.png-a.png a.png-b.jpg");
}

TEST_F(MatchPairs, APairIsItsFirstInputMatchedAgainstItsSecond) {
  for (const std::string flags : {"", "--features orb", "--ratio 1 --no-cross-check --metric sad"}) {
    const auto pair = succeed("warpix match --pairs all in " + flags).records().at(1);
    const auto alone = succeed("warpix match -r in/c.png in/a.png " + flags).records().at(0);
    EXPECT_GT(pair["matches"].size(), 10U);
    EXPECT_EQ(pair["matches"], alone["matches"]);
    EXPECT_EQ(pair["points"], alone["points"]);
  }
}

TEST_F(MatchPairs, HomographyFitsEachPairOfEitherFormat) {
  for (const std::string format : {"json", "csv"}) {
    const auto fits =
        succeed("warpix match --pairs all in -f " + format + " | warpix homography --model shift -")
            .records();
    ASSERT_EQ(fits.size(), 6U);
    for (size_t i = 0; i < 3; ++i) EXPECT_NEAR(fits[i]["matrix"][2], -16.0 * (i + 1), 0.1);
  }
}

TEST_F(MatchPairs, WritesEachFormatExactly) {
  saveBytes("a.jpg.npy", {10, 200, 90});
  saveBytes("b.png.npy", {91, 12});
  saveBytes("c.tif.npy", {});
  const std::string command = "warpix match --pairs all a.jpg.npy b.png.npy c.tif.npy ";
  EXPECT_EQ(succeed(command + "-f colmap").out, "a.jpg b.png\n0 1\n2 0\n\na.jpg c.tif\n\nb.png c.tif\n\n");
  EXPECT_EQ(succeed(command + "-f csv").out,
            "file,reference,index,reference_index,distance,x1,y1,x2,y2\n"
            "a.jpg.npy,b.png.npy,0,1,2,,,,\na.jpg.npy,b.png.npy,2,0,1,,,,\n");
  EXPECT_THAT(succeed(command + "-o all.json --json").out,
              testing::StartsWith(R"({"file":"a.jpg.npy","status":"ok","pair_count":2,"match_count":2})"));
  EXPECT_THAT(
      readText("all.json"),
      testing::StartsWith(
          R"({"file":"a.jpg.npy","status":"ok","reference":"b.png.npy","matches":[[0,1,2],[2,0,1]]})"));
}

TEST_F(MatchPairs, ColmapGetsTheNamesOfTheImagesFromFeatureFiles) {
  writeText("keys/notes.txt", "These are no features.");
  succeed("warpix features in -f colmap -o keys/ && warpix match --pairs all in -o images.txt");
  EXPECT_THAT(readText("images.txt"), testing::HasSubstr("\n\nb.jpg more/d.png\n"));
  EXPECT_EQ(succeed("warpix match --pairs all keys -f colmap").out, readText("images.txt"));
  succeed("warpix features in -o saved/");
  EXPECT_EQ(succeed("warpix match --pairs all saved -f colmap").out, readText("images.txt"));
  succeed("for f in a.png b.jpg c.png more/d.png; do warpix features in/$f -o named/$f.npz; done");
  EXPECT_EQ(succeed("warpix match --pairs all named -f colmap").out, readText("images.txt"));
}

TEST_F(MatchPairs, RefusesNamesThatColmapWouldMisread) {
  succeed(
      "warpix features -f npz - <in/a.png >nameless.npz && cp in/a.png 'a b.png' && warpix features in/c.png "
      "-o c.png.txt");
  const std::string command = "warpix match --pairs all -f colmap in ";
  expectFailure(command + "nameless.npz", 3, "needs the name of its image");
  expectFailure(command + "'a b.png'", 3, "white space");
  expectFailure(command + "c.png.txt", 3, "stands for the image c.png");
}

TEST_F(MatchPairs, ReadsListsAsUsersSaveThem) {
  for (const char* list :
       {"c.png a.png\na.png   more/d.png", "# retrieved\n\nc.png a.png 0.9\na.png more/d.png 0.8\n",
        "\uFEFFFile;Reference\r\nc.png;a.png\r\n\"a.png\";more/d.png\r\n",
        ",image2,image1\n0,a.png,c.png\n1,more/d.png,a.png\n", "in/c.png\t./in/a.png\na\tmore/d\n",
        "c.png, a.png\na.png,c.png\nb.jpg,b.jpg\na.png,more/d.png\nc.png,a.png\n"}) {
    writeText("list", list);
    EXPECT_EQ(pairsOf("list in"), "a.png-more/d.png c.png-a.png") << list;
  }
  succeed("warpix features in -o saved/ && warpix features in -f colmap -o keys/");
  EXPECT_EQ(pairsOf("- saved <<<'b.jpg c.png'"), "b.npz-c.npz");
  EXPECT_EQ(pairsOf("- keys <<<'b.jpg c'"), "b.jpg.txt-c.png.txt");
  succeed("cp in/a.png 1.png && cp in/c.png '2 b.png' && cp in/c.png 3.png");
  EXPECT_EQ(pairsOf("- *.png <<<'1.png,2 b.png'"), "1.png-2 b.png");
  EXPECT_EQ(pairsOf("- *.png <<<'3 1'"), "3.png-1.png");
}

TEST_F(MatchPairs, AFaultyListStopsTheRun) {
  succeed("cp in/b.jpg in/a.jpg");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"a.png c.png\nc.png b.png\n", "line 2: no input is named 'b.png'"},
      {"left,right\na.png,c.png\n", "if the line is a header"},
      {"a c\n", "'a' may mean several"},
      {"a.png\nc.png\n", "two names in each line"},
      {"a.png c.png\nb.jpg\n", "line 2 has 1 column"},
      {"file,reference\n", "no pair"},
      {"", "empty"}};
  for (const auto& [list, cause] : cases) {
    writeText("list", list);
    expectFailure("warpix match --pairs list in -o out.txt", 2, cause);
  }
  EXPECT_FALSE(exists("out.txt"));
}

TEST_F(MatchPairs, ABadInputLosesOnlyItsOwnPairs) {
  succeed("truncate -s 300 in/c.png && warpix features --method orb in/a.png -o in/e.npz");
  const ShellResult result = shell("warpix match --pairs all in");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(pairsIn(result), "a.png-b.jpg a.png-more/d.png b.jpg-more/d.png");
  EXPECT_EQ(result.records().size(), 5U);
  EXPECT_THAT(result.err, testing::AllOf(testing::HasSubstr("in/c.png: "),
                                         testing::HasSubstr("ORB descriptors and a.png has SIFT")));
  expectFailure("warpix match --pairs all in/e.npz in/a.png --features sift", 3, "--features contradicts");
  EXPECT_THAT(succeed("warpix match --pairs - in <<<'a.png b.jpg'").err,
              testing::HasSubstr("2 ok, 3 skipped"));
}

TEST_F(MatchPairs, RefusesWhatItCannotDo) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"in", "--pairs"},
      {"--pairs all -r in/a.png in", "--reference"},
      {"-r in/a.png in -f colmap", "needs --pairs"},
      {"--pairs 0 in", "--pairs"},
      {"--pairs missing.txt in", "missing.txt"},
      {"--pairs all in -k 2", "--nearest"},
      {"--pairs all in --draw out/", "--draw"},
      {"--pairs all in -o out/", "one file"},
      {"--pairs all in -f csv --json", "needs -o"},
      {"--pairs all in/a.png", "two inputs"},
      {"--pairs all in in/a.png", "one name"},
      {"--pairs all - <in/a.png", "stdin"}};
  for (const auto& [arguments, cause] : cases) expectFailure("warpix match " + arguments, 2, cause);
}

TEST_F(MatchPairs, ThreadsShardsAndChainsGiveTheSamePairs) {
  succeed(
      R"(warpix match --pairs all in -j 1 -o one.json && warpix match --pairs all in -j 4 | cmp - one.json &&
             for i in 0 1 2; do warpix match --pairs all in --shard $i/3; done | sort | cmp - one.json &&
             warpix rotate -a 180 in/a.png in/c.png -o turned/ && warpix match --pairs 1 turned -o turned.json &&
             warpix rotate -a 180 in/a.png in/c.png then match --pairs 1 | cmp - turned.json)");
  succeed("warpix match --pairs all in --dry-run -o dry.json");
  EXPECT_FALSE(exists("dry.json"));
}

TEST_F(MatchPairs, TheGpuWritesTheSameFile) {
  WARPIX_NEED_GPU();
  for (const std::string method : {"sift", "orb"}) {
    const std::string command = "warpix match --pairs all in --features " + method + " --device ";
    EXPECT_EQ(succeed(command + "cuda").out, succeed(command + "cpu").out);
  }
}

}  // namespace
}  // namespace warpix::test
