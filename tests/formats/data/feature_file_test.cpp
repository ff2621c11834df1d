#include "formats/data/feature_file.hpp"

#include <gmock/gmock.h>

#include <opencv2/core.hpp>
#include <sstream>

#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "formats/image/image_file.hpp"
#include "io/zip.hpp"
#include "tests/support/data.hpp"
#include "vision/features/features.hpp"
#include "vision/features/matching.hpp"

namespace warpix::test {
namespace {

Features twoFeatures(FeatureMethod method) {
  Features features{method,
                    {{10.25F, 20, 6, 90, 0.5F}, {3, 4.125F, 3.5F, 0, 0.1F}},
                    {SampleType::U8, 2, descriptorLength(method)},
                    Size{64, 48}};
  for (size_t i = 0; i < features.descriptors.bytes.size(); ++i)
    features.descriptors.bytes[i] = uint8_t(255 - i);
  return features;
}

std::string featureBytes(void (*write)(ByteSink&, const Features&), const Features& features) {
  MemorySink sink;
  write(sink, features);
  return sink.take();
}

Features featuresFromBytes(const std::string& bytes) {
  ByteSource source(asBytes(bytes));
  return readFeatures(source);
}

Features projectFeatures(const std::string& name) {
  ByteSource source = ByteSource::open(projectData("features/" + name));
  EXPECT_TRUE(holdsFeatures(source));
  return readFeatures(source);
}

template <class T>
std::string asNpy(const std::vector<T>& values, const NpyShape& shape) {
  MemorySink sink;
  writeNpy(sink, values.data(), shape);
  return sink.take();
}

/// A file of two SIFT features with one member replaced, or left out if the contents are empty.
std::string featureFileWith(const std::string& name, const std::string& contents) {
  const std::string whole = featureBytes(writeFeatureNpz, twoFeatures(FeatureMethod::Sift));
  std::vector<ZipMember> members;
  for (ZipMember& member : readZip(asBytes(whole))) {
    if (member.name == name + ".npy") member.contents = contents;
    if (!member.contents.empty()) members.push_back(member);
  }
  MemorySink sink;
  writeZip(sink, members);
  return sink.take();
}

void expectFeatureError(const std::string& bytes, const std::string& words) {
  EXPECT_THAT([&] { featuresFromBytes(bytes); }, testing::ThrowsMessage<Error>(testing::HasSubstr(words)));
}

TEST(FeatureFile, NpzComesBackExactly) {
  for (const FeatureMethod method : {FeatureMethod::Sift, FeatureMethod::Orb}) {
    const Features none{method, {}, {SampleType::U8, 0, descriptorLength(method)}};
    for (const Features& features : {twoFeatures(method), none}) {
      EXPECT_TRUE(featuresFromBytes(featureBytes(writeFeatureNpz, features)) == features);
    }
  }
}

TEST(FeatureFile, NpzHoldsTheDocumentedArrays) {
  std::vector<std::string> names;
  for (const ZipMember& member :
       readZip(asBytes(featureBytes(writeFeatureNpz, twoFeatures(FeatureMethod::Orb)))))
    names.push_back(member.name);
  EXPECT_THAT(names, testing::ElementsAre("version.npy", "method.npy", "keypoints.npy", "descriptors.npy",
                                          "image_size.npy"));
}

// These files stay as they are for ever. If their descriptors stop matching, the version must rise.
TEST(FeatureFile, VersionOneStillOpensAndMatchesItsImage) {
  ThreadPool threads(1);
  Stream stream(threads);
  const Image image = readImage(projectData("features/shapes.png"));
  for (const FeatureMethod method : {FeatureMethod::Sift, FeatureMethod::Orb}) {
    const Features saved = projectFeatures(std::string(methodName(method)) + "-v1.npz");
    ASSERT_EQ(saved.method, method);
    ASSERT_EQ(saved.keypoints.size(), 12);
    EXPECT_EQ(saved.imageSize, (Size{96, 80}));
    const Features fresh = findFeatures(stream, image, {method});
    const std::vector<Match> matches =
        matchDescriptors(stream, {stream, saved.descriptors}, {stream, fresh.descriptors},
                         {.metric = defaultMetric(method), .ratio = 0.3});
    EXPECT_EQ(matches.size(), 12);
    for (const auto& [index, other, distance] : matches) {
      EXPECT_NEAR(saved.keypoints[index].x, fresh.keypoints[other].x, 0.5);
      EXPECT_NEAR(saved.keypoints[index].y, fresh.keypoints[other].y, 0.5);
    }
  }
}

TEST(FeatureFile, ReadsWhatNumpySavezCompressedWrites) {
  EXPECT_TRUE(projectFeatures("sift-v1-compressed.npz") == projectFeatures("sift-v1.npz"));
}

TEST(FeatureFile, DamageIsAnErrorOrHarmless) {
  for (const std::string name : {"orb-v1.npz", "sift-v1-compressed.npz"}) {
    const std::string whole(asText(ByteSource::open(projectData("features/" + name)).rest()));
    Features expected = featuresFromBytes(whole);
    for (size_t i = 0; i < whole.size(); ++i) {
      EXPECT_THROW(featuresFromBytes(whole.substr(0, i)), Error) << name << " cut at " << i;
      std::string changed = whole;
      changed[i] = char(changed[i] ^ (1 << i % 8));
      try {
        Features features = featuresFromBytes(changed);
        EXPECT_TRUE(features == expected) << name << " changed at " << i;
      } catch (const Error& error) {
        EXPECT_STRNE(error.what(), "");
      }
    }
  }
}

TEST(FeatureFile, NamesDamageToTheArchive) {
  const std::string whole(asText(ByteSource::open(projectData("features/orb-v1.npz")).rest()));
  const auto changed = [&](size_t at, std::string_view bytes) {
    return std::string(whole).replace(at, bytes.size(), bytes);
  };
  expectFeatureError(whole.substr(0, whole.find("PK\1\2")), "damaged or cut short");
  expectFeatureError(changed(whole.find("NUMPY"), "n"), "a checksum is wrong");
  expectFeatureError(changed(whole.find("image_size"), "I"), "damaged or cut short");
  // The first member claims 2 GiB, both in its header and in the central directory.
  const std::string sizes = "\xFF\xFF\xFF\x7F\xFF\xFF\xFF\x7F";
  expectFeatureError(changed(18, sizes).replace(whole.find("PK\1\2") + 20, sizes.size(), sizes), "damaged");
}

TEST(Zip, WritesTheEarliestDateAndNoTimeStamp) {
  MemorySink sink;
  writeZip(sink, {{"a", "1"}});
  EXPECT_EQ(sink.contents().substr(10, 4), std::string("\0\0\x21\0", 4));    // 1980-01-01, 00:00.
  EXPECT_THAT(sink.contents(), testing::Not(testing::HasSubstr("UT\x05")));  // A field with a Unix time.
}

TEST(Zip, ReadsNamesInUtf8) {
  MemorySink sink;
  writeZip(sink, {{"\u00E9", "1"}});
  std::string bytes = sink.take();
  // The flag that Python sets for such a name, in the member's header and in the central directory.
  bytes[7] |= 8;
  bytes[bytes.find("PK\1\2") + 9] |= 8;
  EXPECT_EQ(readZip(asBytes(bytes)).at(0).name, "\u00E9");
}

TEST(FeatureFile, ErrorsNameWhatIsWrong) {
  MemorySink surf;
  writeNpyText(surf, "surf");
  expectFeatureError(featureFileWith("version", asNpy<int64_t>({2}, {})), "version 2, newer");
  expectFeatureError(featureFileWith("version", asNpy<float>({NAN}, {})),
                     "'version' is not 1 positive integer");
  expectFeatureError(featureFileWith("version", ""), "no array named 'version'");
  expectFeatureError(featureFileWith("method", surf.take()), "'surf', not sift or orb");
  expectFeatureError(featureFileWith("keypoints", asNpy<float>({1, 2, 3, 4, 5}, {1, 5})), "must be (2, 5)");
  expectFeatureError(featureFileWith("keypoints", asNpy(std::vector<float>(10, NAN), {2, 5})), "NaN");
  expectFeatureError(featureFileWith("descriptors", asNpy(std::vector<uint8_t>(64), {2, 32})),
                     "rows of 128 uint8");
  expectFeatureError(featureFileWith("image_size", asNpy<int>({64, -1}, {2})), "'image_size'");
  EXPECT_EQ(featuresFromBytes(featureFileWith("image_size", "")).imageSize, std::nullopt);
}

TEST(FeatureFile, ATwoDimensionalNpyIsBareDescriptors) {
  const Features features = featuresFromBytes(asNpy<float>({1, 2, 3, 4, 5, 6}, {2, 3}));
  EXPECT_FALSE(features.hasKeypoints());
  EXPECT_EQ(describe(features), "descriptors of 3 floats");
  EXPECT_EQ(features.descriptors.count, 2);
  EXPECT_EQ(features.descriptors.row<float>(1)[2], 6);
  expectFeatureError(asNpy<double>({1, 2}, {1, 2}), "uint8 or float32");
  expectFeatureError(asNpy<uint8_t>({}, {4, 0}), "(4, 0)");

  for (const auto& [bytes, expected] : {std::pair(asNpy<uint8_t>({1, 2}, {1, 2}), true),
                                        {asNpy<uint8_t>({1, 2}, {1, 2, 1}), false},
                                        {"P5 1 1 255 x", false},
                                        {"", false}}) {
    ByteSource source(asBytes(bytes));
    EXPECT_EQ(holdsFeatures(source), expected);
    EXPECT_EQ(source.position(), 0);
  }
}

TEST(FeatureFile, ColmapHasItsOwnCentresScalesAndAngles) {
  std::istringstream text(featureBytes(writeColmapFeatures, twoFeatures(FeatureMethod::Sift)));
  std::string line;
  std::getline(text, line);
  EXPECT_EQ(line, "2 128");
  std::getline(text, line);
  EXPECT_THAT(line, testing::StartsWith("10.75 20.5 3 4.712389 255 254 "));
  EXPECT_THAT(line, testing::EndsWith(" 129 128"));
  std::getline(text, line);
  EXPECT_THAT(line, testing::StartsWith("3.5 4.625 1.75 0 127 "));
  EXPECT_FALSE(std::getline(text, line));
  EXPECT_THROW(featureBytes(writeColmapFeatures, twoFeatures(FeatureMethod::Orb)), Error);
}

TEST(FeatureFile, OpenCvReadsTheYaml) {
  for (const FeatureMethod method : {FeatureMethod::Sift, FeatureMethod::Orb}) {
    const Features none{method, {}, {SampleType::U8, 0, descriptorLength(method)}};
    for (const Features& features : {twoFeatures(method), none}) {
      const cv::FileStorage storage(featureBytes(writeOpenCvFeatures, features), cv::FileStorage::MEMORY);
      std::vector<cv::KeyPoint> keypoints;
      storage["keypoints"] >> keypoints;
      cv::Mat descriptors = storage["descriptors"].mat();
      EXPECT_EQ(storage["method"].string(), methodName(method));
      ASSERT_EQ(keypoints.size(), features.keypoints.size());
      ASSERT_EQ(descriptors.rows, keypoints.size());
      if (keypoints.empty()) continue;
      EXPECT_EQ(keypoints[0].pt, cv::Point2f(10.25, 20));
      EXPECT_EQ(keypoints[0].size, 6);
      EXPECT_EQ(keypoints[0].angle, 270);
      EXPECT_EQ(keypoints[1].angle, 0);
      EXPECT_EQ(keypoints[1].response, 0.1F);
      EXPECT_EQ(descriptors.type(), method == FeatureMethod::Sift ? CV_32F : CV_8U);
      EXPECT_EQ(std::vector<uint8_t>(descriptors.reshape(1, 1)), features.descriptors.bytes);
    }
  }
}

}  // namespace
}  // namespace warpix::test
