#include "formats/data/colmap_text.hpp"

#include <gmock/gmock.h>

#include "core/error.hpp"

namespace warpix::test {
namespace {

std::string colmapRow(const std::string& keypoint, const std::string& last = "255") {
  std::string row = keypoint;
  for (int i = 0; i < 127; ++i) row += ' ' + std::to_string(i);
  return row + ' ' + last;
}

TEST(ColmapText, FeaturesGetOurCentresSizesAndAngles) {
  const Features features = parseColmapFeatures("2 128\r\n" + colmapRow("10.75 20.5 3 4.712389") +
                                                " \r\n\r\n" + colmapRow("0.5\t1e1 1.75 -0.5", "7"));
  EXPECT_EQ(features.method, FeatureMethod::Sift);
  ASSERT_EQ(features.descriptors.count, 2);
  EXPECT_THAT(features.keypoints[0], testing::FieldsAre(10.25, 20, 6, testing::FloatEq(90), 0));
  EXPECT_THAT(features.keypoints[1], testing::FieldsAre(0, 9.5, 3.5, testing::FloatEq(28.64789F), 0));
  EXPECT_EQ(features.descriptors.row(0)[127], 255);
  EXPECT_EQ(features.descriptors.row(1)[126], 126);
  EXPECT_EQ(features.descriptors.row(1)[127], 7);
  EXPECT_EQ(parseColmapFeatures("0 128\n").descriptors, Descriptors(SampleType::U8, 0, 128));
}

TEST(ColmapText, ErrorsNameWhatIsWrong) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "line 1 ends"},
      {"a caption", "'a' is not the number of COLMAP's features"},
      {"1 64\n", "have 128 values"},
      {"99999999999999 128\n" + colmapRow("1 1 1 0"), "and the file has 1"},
      {"0 128\n" + colmapRow("1 1 1 0"), "announces 0 features"},
      {"1 128\n" + colmapRow("1 1 1 0", "\n5"), "line 2 ends"},
      {"1 128\n" + colmapRow("1 1 1 0", "5 5"), "line 2 has too many"},
      {"1 128\n" + colmapRow("1 1 1 0", "256"), "'256' is not a byte"},
      {"1 128\n" + colmapRow("1 1 1 0", "0.5"), "'0.5' is not a byte"},
      {"1 128\n" + colmapRow("1 nan 1 0"), "'nan' is not a finite number"}};
  for (const auto& bad : cases)
    EXPECT_THAT([&] { parseColmapFeatures(bad.first); },
                testing::ThrowsMessage<Error>(testing::HasSubstr(bad.second)));
}

}  // namespace
}  // namespace warpix::test
