// Ranges, copies, --each and --mask, through the real executable.
#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "formats/image/image_file.hpp"
#include "io/atomic_file.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class DataSetCommands : public ShellTest {
 protected:
  DataSetCommands() {
    for (const char* name : {"in/a.png", "in/b.png", "in/sub/c.png"}) save(name, noiseImage({12, 8, 3}, 1));
  }

  /// The samples of a mask as indices, and its palette.
  std::pair<std::vector<double>, Bytes> loadMask(const std::string& name) const {
    ImageReader reader(ByteSource::open(pathOf(name)), {.kind = ChannelKind::Labels});
    const Image indices = reader.read();
    return {samplesOf(indices), reader.metadata().palette};
  }
};

TEST_F(DataSetCommands, DrawsAreUniformInTheirRangesAndIndependent) {
  const auto records =
      succeed("warpix transform -a -30:10 --scale 1:2 --shift 0:4,7 --copies 400 in/a.png -n --json -o out")
          .records();
  ASSERT_EQ(records.size(), 400U);
  int quadrants[2][2] = {};
  for (size_t i = 0; i < records.size(); ++i) {
    EXPECT_EQ(records[i]["copy"], i);
    const auto m = records[i]["matrix"].get<std::array<double, 9>>();
    const double angle = std::atan2(m[1], m[0]) * 180 / M_PI;
    const double scale = std::hypot(m[0], m[1]);
    EXPECT_NEAR(angle, -10, 20);
    EXPECT_NEAR(scale, 1.5, 0.5);
    EXPECT_NEAR(m[0] * 5.5 + m[1] * 3.5 + m[2] - 5.5, 2, 2);
    EXPECT_NEAR(m[3] * 5.5 + m[4] * 3.5 + m[5] - 3.5, 7, 1e-9);
    ++quadrants[angle > -10][scale > 1.5];
  }
  for (const int count : {quadrants[0][0], quadrants[0][1], quadrants[1][0], quadrants[1][1]})
    EXPECT_NEAR(count, 100, 30);
}

TEST_F(DataSetCommands, ADrawDependsOnSeedNameAndCopyAlone) {
  succeed(R"(draw="warpix rotate -a -40:40"
      $draw --copies 3 in -o whole
      for part in 0 1; do $draw --copies 3 -j 1 --shard $part/2 in -o parts; done; diff -r whole parts
      $draw --copies 2 in/b.png -o fewer; cmp fewer/b_1.png whole/b_1.png
      cp in/a.png a.jpg; $draw a.jpg -o plain.png; cmp plain.png whole/a_0.png
      $draw --seed 1 in/a.png -o seeded.png
      test $(cat <(md5sum < seeded.png) <(find whole -type f | xargs md5sum) | cut -c1-32 | sort -u | wc -l) = 10)");
  EXPECT_THAT(filesIn("fewer"), ElementsAre("b_0.png", "b_1.png"));
}

TEST_F(DataSetCommands, CopiesResumeOneByOneAndFlowToStdout) {
  const std::string copies = "warpix rotate -a 0:90 --copies 3 ";
  succeed(copies + "in/a.png -f ppm -o out; cat out/* > all; rm out/a_1.ppm");
  const auto records = succeed(copies + "in/a.png -f ppm -o out --resume --json").records();
  std::vector<std::string> statuses;
  statuses.reserve(records.size());
  for (const auto& record : records) statuses.push_back(record["status"]);
  EXPECT_THAT(statuses, ElementsAre("skipped", "ok", "skipped"));
  succeed("cat out/* | cmp - all; " + copies + "in/a.png | cmp - all; " + copies + "-o frames < all");
  EXPECT_EQ(filesIn("frames").size(), 9U);
  succeed("cp all pages.ppm; " + copies + "pages.ppm -f tif -o pages\n" +
          "warpix rotate -a 0:90 pages.ppm -o first.tif; cmp first.tif pages/pages_0.tif");
  EXPECT_EQ(ImageReader(ByteSource::open(pathOf("pages/pages_2.tif")), {}).pageCount(), 3);
}

TEST_F(DataSetCommands, CopiesInAChainEqualThoseThroughFiles) {
  succeed(R"(warpix rotate -a 0:9 in then transform --shear 0:30 --copies 2 then rotate -a 0:50 -o chain
             warpix rotate -a 0:9 in -o 1; warpix transform --shear 0:30 --copies 2 1 -o 2
             warpix rotate -a 0:50 2 -o files; diff -r chain files)");
}

TEST_F(DataSetCommands, RecordsOfCopiesGiveCopiesAndLeadBack) {
  succeed(R"(warpix transform -a 0:30 --copies 2 in -o one --json > moves.jsonl
             warpix rotate --each moves.jsonl in -o two --json | sed s/two/one/ | cmp - moves.jsonl; diff -r one two
             printf 'file,copy,angle\na.png,4,90\na.png,7,180\n' > turns.csv
             warpix rotate --each turns.csv in/a.png -o turned --json > turned.jsonl
             warpix transform --each turned.jsonl --invert turned -o back
             cmp back/a_4.png in/a.png; cmp back/a_7.png in/a.png)");
}

TEST_F(DataSetCommands, ARowOfATableActsAsItsFlags) {
  writeText("rows.csv",
            "Our rows\r\nFile;Note;Angle;Scale;Shear;Shift;Flip;Matrix\r\n"
            "a.jpg;x;17,5;1,25;-3;2,5 -1;h;\r\n./b.png;;0;1;0;3,4;;\r\nsub/c;;;;;;;1 0,5 2 0 1 0\r\n");
  writeText("angles.csv", "file,angle\nb.png,-20\n");
  succeed(R"(warpix transform --each rows.csv in -o out
      warpix transform -a 17.5 --scale 1.25 --shear -3 --shift 2.5,-1 --flip h in/a.png -f png | cmp - out/a.png
      warpix transform --shift 3,4 in/b.png -f png | cmp - out/b.png
      warpix transform -m 1,0.5,2,0,1,0 in/sub/c.png -f png | cmp - out/sub/c.png
      cmp <(warpix rotate --each - --canvas inner in/b.png < angles.csv) <(warpix rotate -a -20 --canvas inner in/b.png)
      cmp <(warpix transform --each angles.csv --scale 1:2 in/b.png) <(warpix transform -a -20 --scale 1:2 in/b.png))");
}

TEST_F(DataSetCommands, WhatDoesNotJoinIsNamedAndTheRestIsDone) {
  writeText("rows.csv", "file,angle\na.png,5\nghost.png,5\nsub/c.png,five\n");
  const ShellResult result = shell("warpix rotate --each rows.csv in -o out --json");
  EXPECT_EQ(result.status, 3);
  for (const char* cause : {"in/b.png: --each has no row", "ghost.png: line 3 of --each",
                            "line 4, column angle: 'five' is not a number"})
    EXPECT_THAT(result.err, HasSubstr(cause));
  EXPECT_EQ(result.records().size(), 4U);
  EXPECT_THAT(filesIn("out"), ElementsAre("a.png"));

  save("masks/a.png", noiseImage({8, 12, 1}, 1));
  expectFailure("warpix rotate -a 5 in/a.png -o r.png --json | warpix transform --each - --mask masks -o m",
                3,
                "masks/a.png: its record on line 1 of --each is for an image of 12x8, and this one is 8x12");
  save("in/a.tif", noiseImage({12, 8, 3}, 1));
  expectFailure("warpix rotate --each rows.csv in -o out", 3, "in/a.tif: --each has no row");
}

TEST_F(DataSetCommands, AFailingCopyKeepsTheRecordsOfEarlierOnes) {
  writeText("each.csv", "file,copy,angle\na.png,0,1\na.png,1,x\n");
  const ShellResult result = shell("warpix rotate --each each.csv in/a.png -o out --json");
  EXPECT_EQ(result.status, 3);
  EXPECT_THAT(result.err, HasSubstr("a.png: copy 1: "));
  const auto records = result.records();
  ASSERT_EQ(records.size(), 2U);
  EXPECT_EQ(records[0]["output"], "out/a_0.png");
  EXPECT_EQ(records[1]["status"], "error");
  EXPECT_EQ(records[1]["copy"], 1);
}

TEST_F(DataSetCommands, AShardsRecordsServeTheSameShardOfTheMasks) {
  succeed(
      R"(for i in {1..9}; do warpix rotate -a 0 in/a.png -o images/$i.jpg; warpix rotate -a 0 in/a.png -o masks/$i.png; done
      for k in 0 1 2; do
        warpix rotate -a -9:9 images -o out/images --shard $k/3 --json > part.jsonl
        [ ! -s part.jsonl ] || warpix transform --each part.jsonl --mask masks -o out/masks --shard $k/3 || exit
      done)");
  EXPECT_EQ(filesIn("out/masks").size(), 9U);
}

TEST_F(DataSetCommands, WhatAChainCutOffStaysOffOnAnotherCanvas) {
  succeed(R"(warpix crop --box 6,0,6,8 in/a.png then crop --box -6,0,12,8 -o chain.png --json > a.jsonl
      warpix transform --each a.jsonl --size 12x8 in/a.png -o again.png; cmp chain.png again.png)");
}

TEST_F(DataSetCommands, WrongUsageIsNamed) {
  writeText("rows.csv", "file,angle\na.png,5\n");
  writeText("units.csv", "file,scale,Angle (deg)\na.png,2,5\n");
  writeText("typo.csv", "file,angel\na.png,5\n");
  for (const auto& [words, cause] : std::initializer_list<std::pair<std::string, std::string>>{
           {"rotate -a 5:1 -o out", "LO at most HI"},
           {"rotate -a 1:2:3 -o out", "LO:HI"},
           {"transform --scale -1:1 -o out", "--scale is 0"},
           {"transform --shear 80:100 -o out", "right angle"},
           {"transform --shift 1:2 -o out", "X,Y"},
           {"rotate -a 1 --copies 0 -o out", "--copies"},
           {"rotate -a 1 --copies 2 -o out.png", "a folder for the copies"},
           {"rotate -a 1 --copies 2 then rotate -a 1 --copies 2 -o out", "only one step"},
           {"rotate -a 1 --copies 2 then corners -o out", "must end in a step that writes images"},
           {"rotate -a 1 --each rows.csv -o out", "gives the angle already"},
           {"rotate --each units.csv -o out", "'Angle (deg)' is not read; name it angle"},
           {"rotate --each typo.csv -o out", "a header with the columns"},
           {"rotate -a 1 --mask --depth 16 -o out", "--mask and --depth"},
           {"rotate -a 1 --mask then sobel -o out", "sobel does not keep labels"},
       }) {
    expectFailure("warpix " + words + " in/a.png", 2, cause);
  }
  EXPECT_FALSE(exists("out"));
}

TEST_F(DataSetCommands, AMaskKeepsItsIndicesAndItsPalette) {
  // Indices 7 and 15 have one colour, so only the indices tell them apart.
  Bytes palette;
  for (int i = 0; i < 256; ++i) palette.insert(palette.end(), {uint8_t(i % 8 * 30), 9, uint8_t(i % 8), 255});
  const Image indices = makeImage({24, 18}, [](int x, int y, int) { return y < 6 ? 0 : x < 12 ? 7 : 15; });
  ThreadPool threads(1);
  for (const std::string format : {"png", "tif", "bmp"}) {
    writeText("mask." + format,
              encodeImage(indices, *findImageFormat(format), threads, {}, {.palette = palette}));
    EXPECT_EQ(sampleAt(load("mask." + format), 20, 10), 210);
    succeed(
        "warpix rotate -a 17 --interp cubic --mask mask." + format +
        " then transform --scale 0.8 --antialias then crop --box 1,1,26,22 then resize --width 19 -o out");
    const auto [samples, kept] = loadMask("out/mask." + format);
    EXPECT_EQ(std::set(samples.begin(), samples.end()), (std::set<double>{0, 7, 15})) << format;
    EXPECT_EQ(kept, palette) << format;
  }
  expectFailure("warpix rotate -a 17 --mask mask.png -o mask.jpg", 3, "jpg would change the labels");
}

TEST_F(DataSetCommands, MasksOfOtherWritersLookTheSameAfterwards) {
  succeed(R"(for mask in $DATA/formats/palette.{png,tif,bmp} $DATA/labelled/masks/dock.png; do
               warpix rotate -a 90 --mask $mask -o out
               cmp <(warpix rotate -a 0 out/${mask##*/}) <(warpix rotate -a 90 $mask)
             done
             warpix transform --shift 1,0 --fill 255 --mask $DATA/labelled/masks/dock.png -o ignore.png
             echo P2 2 1 20 3 20 | warpix rotate -a 180 --mask -o small.pgm)");
  EXPECT_EQ(loadMask("ignore.png").first.at(0), 255);
  EXPECT_EQ(loadMask("ignore.png").second.size(), 4 * 256U);
  EXPECT_THAT(samplesOf(load("small.pgm")), ElementsAre(20, 3));
}

}  // namespace
}  // namespace warpix::test
