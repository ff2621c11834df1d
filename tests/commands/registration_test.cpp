// homography, align and transform --each, through the real executable.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "formats/image/image_file.hpp"
#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/point_pairs.hpp"
#include "tests/support/shell.hpp"
#include "tests/support/texture.hpp"

namespace warpix::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr Size kBurstSize{200, 160};
const Matrix3 kBurstTilt{{0.97, 0.08, -3, -0.06, 1.01, 8, 1.5e-4, -1e-4, 1}};
const Matrix3 kBurstShift = Matrix3::shift(-9, 6);

Matrix3 recordedMatrix(const nlohmann::json& numbers) { return {numbers.get<std::array<double, 9>>()}; }

/// What a camera sees whose pixels `toScene` maps onto the scene, by OpenCV.
cv::Mat cameraView(const Image& scene, const Matrix3& toScene) {
  cv::Mat view;
  cv::warpPerspective(asGreyMat(scene), view, cv::Matx33d(toScene.values.data()),
                      {scene.width(), scene.height()}, cv::INTER_CUBIC | cv::WARP_INVERSE_MAP);
  return view;
}

class RegistrationCommands : public ShellTest {
 protected:
  /// ref.png, and in burst/ a dark 16-bit colour view of it and a shifted one.
  void saveBurst() const {
    const Image scene = texturedImage(kBurstSize.width, kBurstSize.height, 1);
    save("ref.png", scene);
    const cv::Mat tilted = cameraView(scene, kBurstTilt);
    save("burst/a tilt.png",
         makeImage({scene.width(), scene.height(), 3, SampleType::U16}, [&](int x, int y, int) {
           return 40000 * std::pow(tilted.at<uint8_t>(y, x) / 255.0, 1.5);
         }));
    const cv::Mat shifted = cameraView(scene, kBurstShift);
    save("burst/sub/caf\xE9.pgm",
         makeImage(scene.shape(), [&](int x, int y, int) { return shifted.at<uint8_t>(y, x); }));
  }

  void saveStrangers() const {
    save("burst/blank.png", makeImage({90, 70}, [](int, int, int) { return 128; }));
    save("burst/other.png", texturedImage(kBurstSize.width, kBurstSize.height, 2));
  }

  void savePairs(const std::string& name, size_t right) const {
    std::string table = "X1;Y1;X2;Y2\r\n";
    for (const auto& [from, to] : noisyPairs(kTrueHomography, 40, right, 0.2, 1))
      table += cv::format("%.3f;%.3f;%.3f;%.3f\r\n", from.x, from.y, to.x, to.y);
    std::replace(table.begin(), table.end(), '.', ',');
    writeText(name, table);
  }
};

TEST_F(RegistrationCommands, HomographyRecoversKnownMapsAndGoesOnPastStrangers) {
  saveBurst();
  saveStrangers();
  for (const std::string features : {"sift", "orb"}) {
    const ShellResult result =
        shell("warpix homography -r ref.png burst --inlier-mask --features " + features);
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.err, HasSubstr("burst/other.png: no model: "));
    const auto records = result.records();
    ASSERT_EQ(records.size(), 4);
    EXPECT_LT(cornerError(recordedMatrix(records[0].at("matrix")), kBurstTilt, kBurstSize), 0.1) << features;
    EXPECT_LT(cornerError(recordedMatrix(records[3].at("matrix")), kBurstShift, kBurstSize), 0.1) << features;
    EXPECT_EQ(records[0].at("output_size"), nlohmann::json({200, 160}));
    const auto mask = records[0].at("inlier_mask").get<std::vector<int>>();
    EXPECT_EQ(records[0].at("match_count"), mask.size());
    EXPECT_EQ(records[0].at("inlier_count"), std::count(mask.begin(), mask.end(), 1));
    for (const int stranger : {1, 2}) {
      EXPECT_EQ(records[stranger].at("status"), "no-model");
      EXPECT_FALSE(records[stranger].contains("matrix"));
    }
  }
}

TEST_F(RegistrationCommands, AlignWritesWhatHomographyAndTransformWrite) {
  saveBurst();
  saveStrangers();
  const ShellResult aligned = shell("warpix align -r ref.png burst --interp cubic --json -j 3 -o one");
  EXPECT_EQ(aligned.status, 1);
  expectFailure(
      "warpix homography -q -j 1 -r ref.png burst | warpix transform --each - burst --interp cubic -o two", 3,
      "burst/other.png: its record on line 3 of --each has no matrix (no model: ");
  EXPECT_THAT(filesIn("one"), ElementsAre("a tilt.png", "sub/caf\xE9.pgm"));
  succeed("diff -r one two");
  EXPECT_EQ(load("one/a tilt.png").shape(), load("burst/a tilt.png").shape());
  EXPECT_NEAR(sampleAt(load("one/sub/caf\xE9.pgm"), 100, 80), sampleAt(load("ref.png"), 100, 80), 1);

  const auto resumed = shell("warpix align -r ref.png burst --interp cubic --resume --json -o one").records();
  EXPECT_EQ(resumed.at(0).at("status"), "skipped");
  EXPECT_EQ(resumed.at(0).at("matrix"), aligned.records().at(0).at("matrix"));
}

TEST_F(RegistrationCommands, TheGpuWritesTheSameBytes) {
  WARPIX_NEED_GPU();
  saveBurst();
  succeed(R"(mkdir many; for i in 1 2 3 4 5 6 7; do warpix rotate -a $i ref.png -o many/$i.png; done
             warpix adjust --brightness 0 ref.png -o many/3.png; echo broken >many/5.png
             for device in cpu cuda; do
               export WARPIX_DEVICE=$device
               warpix align -r ref.png burst --crop -o $device
               warpix align -r ref.png many -j 1 -f jpg --json -o out >$device/aligned.json || true
               mv out $device
               warpix match -r ref.png many -j 1 -o $device/matches.csv || true
               warpix features many -j 1 -o $device/features || true
               warpix homography -r ref.png burst --method lmeds --features orb -o $device/records.json
             done; diff -r cpu cuda)");
  EXPECT_EQ(filesIn("cuda/out").size(), 5);
}

// Tiles are the one kind of batch that the CPU has too.
TEST_F(RegistrationCommands, ABatchOfTilesIsAlignedAsEachTileIsAlone) {
  saveBurst();
  succeed(R"(warpix tile --size 100x80 ref.png -o tiles
             warpix align -r ref.png --depth 16 -j 1 tiles -o alone
             warpix tile --size 100x80 ref.png -j 4 then align -r ref.png --depth 16 -o together
             diff -r alone together)");
  EXPECT_EQ(filesIn("together").size(), 4);
}

TEST_F(RegistrationCommands, AlignKeepsMetadataAndLeavesTheReferenceAsItIs) {
  saveBurst();
  ThreadPool threads(1);
  const Metadata metadata{.exif = {'I', 'I', 42, 0, 8, 0, 0, 0, 0, 0, 0, 0, 0, 0}};
  writeText("same.png", encodeImage(load("ref.png"), *findImageFormat("png"), threads, {}, metadata));
  const auto records = succeed("warpix align -r ref.png same.png --crop --json -o out.png").records();
  EXPECT_EQ(recordedMatrix(records.at(0).at("matrix")), Matrix3());
  ImageReader reader(ByteSource::open(pathOf("out.png")), {});
  EXPECT_TRUE(sameBytes(reader.read(), load("ref.png")));
  EXPECT_EQ(reader.metadata().exif, metadata.exif);
}

TEST_F(RegistrationCommands, CropShowsNoBorderAndIsTheSameForEveryShard) {
  saveBurst();
  saveStrangers();
  writeText("burst/bad.png", "not an image");
  const ShellResult result = shell("warpix align -r ref.png burst --crop --json -o whole");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.err.find("bad.png"), result.err.rfind("bad.png"));
  writeText("crop.json", result.out);
  const Image tilted = load("whole/a tilt.png");
  EXPECT_GT(tilted.shape().pixels(), 170 * 125);
  EXPECT_LT(tilted.width(), 192);
  succeed(R"(for part in 0 1; do warpix align -r ref.png burst --crop --shard $part/2 -o parts || true; done
             warpix transform --each crop.json burst --fill 255 -o again || true
             diff -r whole parts && diff -r whole again)");
  expectFailure("warpix align -r ref.png --crop - -o out < ref.png", 2, "cannot take stdin");
}

TEST_F(RegistrationCommands, AlignFitsEachPageByItself) {
  const Image scene = texturedImage(kBurstSize.width, kBurstSize.height, 1);
  save("ref.png", scene);
  const auto saveStack = [&](const std::string& name, const Image& secondPage) {
    ThreadPool threads(1);
    MemorySink sink;
    ImageWriter writer(*findImageFormat("tif"), sink, {.pageCount = 2}, threads);
    writer.write(scene);
    writer.write(secondPage);
    writer.finish();
    writeText(name, sink.contents());
  };
  const cv::Mat shifted = cameraView(scene, kBurstShift);
  saveStack("in/drift.tif",
            makeImage(scene.shape(), [&](int x, int y, int) { return shifted.at<uint8_t>(y, x); }));
  saveStack("in/lost.tif", noiseImage(scene.shape(), 1));
  const auto records = shell("warpix align -r ref.png in --model shift --json -o out").records();
  EXPECT_LT(cornerError(recordedMatrix(records.at(0).at("page_matrices").at(1)), kBurstShift), 0.05);
  EXPECT_THAT(records.at(1).at("message").get<std::string>(), HasSubstr("(page 2)"));
  EXPECT_THAT(filesIn("out"), ElementsAre("drift.tif"));
  EXPECT_EQ(ImageReader(ByteSource::open(pathOf("out/drift.tif")), {}).pageCount(), 2);

  writeText("drift.json", records.at(0).dump());
  for (const std::string flags : {"", " --resume"}) {
    const auto again = succeed("warpix transform --each drift.json in/drift.tif --json -o again/" + flags);
    EXPECT_EQ(again.records().at(0).at("page_matrices"), records.at(0).at("page_matrices"));
  }
  EXPECT_EQ(readText("again/drift.tif"), readText("out/drift.tif"));
  expectFailure("cp ref.png drift.png; warpix transform --each drift.json drift.png -o one.png", 3,
                "is for 2 pages, and this file has 1");
  expectFailure("warpix transform -m drift.json in/drift.tif -o all.tif", 2, "a matrix for each page");
}

TEST_F(RegistrationCommands, MatchesAndFeatureFilesGiveTheUnrefinedFit) {
  saveBurst();
  saveStrangers();
  const auto expected = shell("warpix homography -r ref.png burst --no-refine").records();
  for (const char* script : {"warpix match -r ref.png burst | warpix homography",
                             "warpix match -r ref.png burst -f csv | warpix homography -",
                             "warpix match -r ref.png burst -o matches/; warpix homography matches",
                             "warpix features ref.png -o ref.npz; warpix homography -r ref.npz burst"}) {
    const auto records = shell(script).records();
    ASSERT_GE(records.size(), 2) << script;
    EXPECT_EQ(records[0].at("file"), "a tilt.png");
    EXPECT_LT(cornerError(recordedMatrix(records[0].at("matrix")),
                          recordedMatrix(expected.at(0).at("matrix")), kBurstSize),
              1e-3);
    EXPECT_EQ(records.back().at("inlier_count"), expected.at(3).at("inlier_count"));
    for (size_t i = 1; i + 1 < records.size(); ++i) EXPECT_EQ(records[i].at("status"), "no-model") << script;
  }
}

TEST_F(RegistrationCommands, EveryOutputFormatFeedsTransform) {
  savePairs("pairs.csv", 25);
  save("in.png", noiseImage({20, 10}, 1));
  const nlohmann::json record = succeed("warpix homography < pairs.csv").records().at(0);
  EXPECT_EQ(record.at("inlier_count"), 25);
  EXPECT_LT(cornerError(recordedMatrix(record.at("matrix")), kTrueHomography), 1);
  for (const std::string name : {"h.json", "h.csv", "h.txt", "h.yml"}) {
    const auto used = succeed(fmt::format(
        "warpix homography pairs.csv -o {0} && warpix transform in.png --json -o out.png -m {0}", name));
    EXPECT_EQ(used.records().at(0).at("matrix"), record.at("matrix")) << name;
  }
  savePairs("noise.csv", 0);
  expectFailure("warpix homography noise.csv -o none.txt", 1, "noise.csv: no model: chance explains");
  EXPECT_FALSE(exists("none.txt"));
}

TEST_F(RegistrationCommands, DrawShowsInliersOutliersAndTheOutline) {
  savePairs("pairs.csv", 25);
  succeed("warpix homography pairs.csv --draw picture.png");
  const Image picture = load("picture.png");
  int counts[2][2] = {};
  for (int y = 0; y < picture.height(); y += 3) {
    const uint8_t* pixel = picture.row(y);
    for (int x = 0; x < picture.width(); ++x, pixel += 3) ++counts[pixel[0] > 180][pixel[1] > 180];
  }
  EXPECT_GT(counts[0][1], 1000) << "green";
  EXPECT_GT(counts[1][0], 1000) << "red";
  EXPECT_GT(counts[1][1], 100) << "yellow";
}

TEST_F(RegistrationCommands, NamesInRecordsStayInsideTheOutputFolder) {
  writeText(
      "m.json",
      R"({"file":"../up.png","points":[]} {"file":"/abs/x.png","points":[]} {"file":"c.png","status":"error","message":"cut"})");
  expectFailure("warpix homography m.json -o out/fits/", 3,
                "m.json: c.png: the record on line 1 has no points: cut");
  EXPECT_THAT(filesIn("out"), ElementsAre("fits/up.json", "fits/x.json"));
}

TEST_F(RegistrationCommands, BadInputNamesItsCause) {
  savePairs("pairs.csv", 25);
  save("a.png", noiseImage({20, 10}, 1));
  writeText("bad.csv", "x1,y1,x2,y2\n1,2,3,4\n1,two,3,4\n");
  expectFailure("warpix homography bad.csv pairs.csv", 3,
                "bad.csv: line 3, column y1: 'two' is not a number");
  expectFailure("warpix homography a.png", 3, "give -r REFERENCE");
  expectFailure("warpix homography", 2, "no inputs");
  expectFailure("warpix homography pairs.csv -o pairs.csv", 2, "also an input");
  expectFailure("warpix homography pairs.csv --threshold 0", 2, "--threshold");
  expectFailure("warpix homography pairs.csv --confidence 2", 2, "--confidence");
  expectFailure("warpix homography pairs.csv --min-inliers 26", 1, "--min-inliers");
  expectFailure("warpix align a.png -o out", 2, "--reference");
  expectFailure("warpix align -r a.png a.png -o .", 2, "also an input");
  expectFailure("warpix transform --each pairs.csv a.png -o out", 2, "--each pairs.csv: ");
  expectFailure("warpix transform --each - -a 3 a.png -o out", 2, "--each");
}

TEST_F(RegistrationCommands, EachJoinsRecordsToInputsByName) {
  const Image row = imageOf({3, 1}, {10, 20, 30});
  for (const char* name : {"a.png", "b.png", "mask.png", "none.png", "other.png", "twice.png"})
    save(std::string("in/") + name, row);
  writeText("each.json", R"({"file":"a.jpg","matrix":[1,0,2,0,1,0]}
                            {"file":"a.png","matrix":[1,0,1,0,1,0],"size":[3,1],"output_size":[4,1]}
                            {"file":"b.png","matrix":[0,0,0,0,1,0]}
                            {"file":"mask.jpg","matrix":[1,0,-1,0,1,0,0,0,1]}
                            {"file":"other.png","matrix":[1,0,0,0,1,0],"size":[6,2]}
                            {"file":"twice.jpg","matrix":[1,0,0,0,1,0]}
                            {"file":"twice.tif","matrix":[1,0,0,0,1,0]})");
  const ShellResult result = shell("warpix transform --each each.json in -o out");
  EXPECT_EQ(result.status, 3);
  for (const char* cause :
       {"singular matrix", "no row or record for none.png", "is for an image of 6x2", "line 6 and line 7"})
    EXPECT_THAT(result.err, HasSubstr(cause));
  EXPECT_THAT(samplesOf(load("out/a.png")), ElementsAre(0, 10, 20, 30));
  EXPECT_THAT(samplesOf(load("out/mask.png")), ElementsAre(20, 30, 0));
  succeed("warpix transform --each each.json --invert out/a.png -o back.png");
  EXPECT_TRUE(sameBytes(load("back.png"), row));
  succeed("warpix transform --each each.json --size 2x1 in/a.png -o cut.png");
  EXPECT_THAT(samplesOf(load("cut.png")), ElementsAre(0, 10));
}

TEST_F(RegistrationCommands, APhotographComesBackWithinATenthOfAPixel) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  const ShellResult result = shell(R"(
      warpix transform -m 0.9,0.15,10,-0.1,0.95,40,1e-4,5e-5,1 --interp cubic $PUBLIC/photos/kodim05.png -o moved.jpg &&
      warpix homography -r moved.jpg $PUBLIC/photos/kodim05.png $PUBLIC/photos/rocket_444.jpg)");
  const auto records = result.records();
  EXPECT_LT(cornerError(recordedMatrix(records.at(0).at("matrix")),
                        {{0.9, 0.15, 10, -0.1, 0.95, 40, 1e-4, 5e-5, 1}}, {768, 512}),
            0.1);
  EXPECT_EQ(records.at(1).at("status"), "no-model");
}

}  // namespace
}  // namespace warpix::test
