#include <gmock/gmock.h>

#include "formats/data/npy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class MatchCommand : public ShellTest {
 protected:
  template <class T>
  void saveDescriptors(const std::string& name, size_t length, const std::vector<T>& values) const {
    MemorySink sink;
    writeNpy(sink, values.data(), {values.size() / length, length});
    writeText(name, sink.contents());
  }

  /// What lies at (x, y) in input.png lies at (x + 16, y + 8) in reference.png.
  void saveShiftedPair() const {
    const Image cells = noiseImage({32, 32}, 1);
    for (const int shift : {0, 8}) {
      save(shift == 0 ? "reference.png" : "input.png", makeImage({160, 128}, [&](int x, int y, int) {
             return sampleAt(cells, (x + 2 * shift) / 7, (y + shift) / 6);
           }));
    }
  }

  std::string matchesOf(const std::string& arguments) const {
    return succeed("warpix match " + arguments).records().at(0)["matches"].dump();
  }
};

TEST_F(MatchCommand, MatchesArraysByEveryMetric) {
  saveDescriptors<float>("five.npy", 2, {5, 5});
  saveDescriptors<float>("floats.npy", 2, {0, 0, 3.5, 4, 6, 5});
  EXPECT_EQ(succeed("warpix match -r five.npy floats.npy -k 1 --metric ssd").out,
            R"({"file":"floats.npy","status":"ok","matches":[[0,0,50],[1,0,3.25],[2,0,1]]})"
            "\n");
  EXPECT_EQ(succeed("warpix match -r five.npy floats.npy -k 1 -f csv").out,
            "file,index,reference_index,distance,x1,y1,x2,y2\n"
            "floats.npy,0,0,7.071068,,,,\nfloats.npy,1,0,1.8027756,,,,\nfloats.npy,2,0,1,,,,\n");

  saveDescriptors<uint8_t>("a.npy", 1, {0, 3});
  saveDescriptors<uint8_t>("b.npy", 1, {1, 7});
  saveDescriptors<uint8_t>("none.npy", 1, {});
  EXPECT_EQ(matchesOf("-r b.npy a.npy"), "[[0,0,1]]");
  EXPECT_EQ(matchesOf("-r b.npy --no-cross-check --metric sad - < a.npy"), "[[0,0,1],[1,0,2]]");
  EXPECT_EQ(matchesOf("-r b.npy a.npy --no-cross-check --ratio 0.5"), "[[0,0,1]]");
  EXPECT_EQ(matchesOf("-r b.npy a.npy -k 3 --metric hamming"), "[[0,0,1],[0,1,3],[1,0,1],[1,1,1]]");
  EXPECT_EQ(matchesOf("-r none.npy a.npy"), "[]");
  EXPECT_EQ(matchesOf("-r a.npy none.npy"), "[]");
}

TEST_F(MatchCommand, ImagesAndTheirFeatureFilesGiveTheSamePoints) {
  saveShiftedPair();
  for (const std::string method : {"sift", "orb"}) {
    const auto record =
        succeed("warpix match -r reference.png input.png --draw pair.png --features " + method)
            .records()
            .at(0);
    size_t right = 0;
    for (const std::vector<double> pair : record["points"]) {
      right += std::hypot(pair[2] - pair[0] - 16, pair[3] - pair[1] - 8) < 3 ? 1 : 0;
    }
    EXPECT_GT(right, 30U);
    EXPECT_GT(right, record["matches"].size() * 9 / 10);
    EXPECT_EQ(load("pair.png").shape(), (ImageShape{320, 128, 3}));

    // The reference's file says how images are to be described.
    succeed("warpix features input.png reference.png -o files/ --method " + method);
    const auto fromFiles =
        succeed("warpix match -r files/reference.npz input.png files/input.npz -o all.json --json").records();
    for (const auto& other : {fromFiles.at(0), fromFiles.at(1)}) {
      EXPECT_EQ(other["matches"], record["matches"]);
      EXPECT_EQ(other["points"], record["points"]);
    }
  }
  succeed("warpix match -r files/reference.npz files/input.npz --draw files.png");
  EXPECT_EQ(load("files.png").shape(), (ImageShape{320, 128, 3}));
  expectFailure("warpix match -r reference.png files/input.npz", 3,
                "ORB descriptors and the reference has SIFT");
  expectFailure("warpix match -r files/reference.npz --features sift input.png", 2, "contradicts");
}

TEST_F(MatchCommand, AWrongInputFailsAlone) {
  saveDescriptors<float>("reference.npy", 2, {1, 2});
  saveDescriptors<float>("in/a.npy", 3, {1, 2, 3});
  saveDescriptors<uint8_t>("in/b.npy", 2, {1, 2});
  saveDescriptors<float>("in/c.npy", 2, {1, NAN});
  saveDescriptors<float>("in/d.npy", 2, {1, 2});
  const ShellResult result = shell("warpix match -r reference.npy in/");
  EXPECT_EQ(result.status, 3);
  const auto records = result.records();
  ASSERT_EQ(records.size(), 4U);
  EXPECT_THAT(records[0]["message"].dump(), testing::ContainsRegex("3 floats.*reference.*2 floats"));
  EXPECT_THAT(records[1]["message"].dump(), testing::ContainsRegex("2 bytes.*reference.*2 floats"));
  EXPECT_THAT(records[2]["message"].dump(), testing::HasSubstr("NaN"));
  EXPECT_EQ(records[3]["matches"].dump(), "[[0,0,0]]");
}

TEST_F(MatchCommand, RefusesValuesWhoseSquaresWouldVanish) {
  saveDescriptors<float>("tiny.npy", 1, {3e-24F, 1e-24F});
  saveDescriptors<float>("one.npy", 1, {1});
  saveDescriptors<float>("zero.npy", 1, {0});
  expectFailure("warpix match -r tiny.npy tiny.npy", 3, "scale the values");
  EXPECT_EQ(matchesOf("-r tiny.npy tiny.npy --metric sad"), "[[0,0,0],[1,1,0]]");
  EXPECT_EQ(matchesOf("-r one.npy tiny.npy -k 1"), "[[0,0,1],[1,0,1]]");
  EXPECT_EQ(matchesOf("-r zero.npy zero.npy"), "[[0,0,0]]");
}

TEST_F(MatchCommand, ALoneVectorIsToldTheShapeOfDescriptors) {
  const float values[] = {1, 2};
  MemorySink sink;
  writeNpy(sink, values, {2});
  writeText("vector.npy", sink.contents());
  expectFailure("warpix match -r vector.npy vector.npy", 3, "(N, D)");
}

TEST_F(MatchCommand, AWrongReferenceOrFlagStopsTheRun) {
  saveDescriptors<float>("a.npy", 2, {1, 2});
  saveDescriptors<float>("in/nan.npy", 2, {1, NAN});
  expectFailure("warpix match -r in/nan.npy a.npy", 3, "in/nan.npy: ");
  expectFailure("warpix match a.npy", 2, "--reference");
  expectFailure("warpix match -r absent.npy a.npy", 2, "absent.npy");
  expectFailure("warpix match -r in a.npy", 2, "folder");
  for (const std::string flag :
       {"--ratio 0", "--ratio 1.5", "--ratio 0.7 -k 2", "--nearest 0", "--metric hamming", "--draw x.png"}) {
    expectFailure("warpix match -r a.npy a.npy " + flag, 2, flag.substr(0, flag.find(' ')));
  }
}

TEST_F(MatchCommand, TheGpuGivesTheCpusBytes) {
  WARPIX_NEED_GPU();
  saveShiftedPair();
  for (const std::string flags : {"", "--features orb", "-k 3"}) {
    const std::string command =
        "warpix match -r reference.png input.png reference.png " + flags + " --device ";
    EXPECT_EQ(succeed(command + "cuda").out, succeed(command + "cpu").out);
  }
}

}  // namespace
}  // namespace warpix::test
