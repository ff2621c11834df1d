// Features against known geometry and against OpenCV. Every device gives the same bytes, so one is enough.
#include <fstream>
#include <opencv2/features2d.hpp>
#include <set>

#include "formats/image/image_file.hpp"
#include "tests/support/data.hpp"
#include "tests/support/texture.hpp"
#include "vision/features/features.hpp"
#include "vision/features/matching.hpp"

namespace warpix::test {
namespace {

class FeatureQuality : public testing::Test {
 protected:
  Features ours(const Image& image, FeatureMethod method) { return findFeatures(stream_, image, {method}); }

  /// OpenCV's, with its defaults and as many keypoints as ours may have.
  static Features openCvs(const Image& image, FeatureMethod method) {
    const auto count = int(FeatureOptions().maxCount);
    cv::Ptr<cv::Feature2D> finder = cv::ORB::create(count);
    if (method == FeatureMethod::Sift) finder = cv::SIFT::create(count, 3, 0.04, 10, 1.6, CV_8U);
    std::vector<cv::KeyPoint> keypoints;
    cv::Mat descriptors;
    finder->detectAndCompute(asGreyMat(image), cv::noArray(), keypoints, descriptors);
    Features features{method, {}, {SampleType::U8, keypoints.size(), descriptorLength(method)}};
    std::copy_n(descriptors.data, descriptors.total(), features.descriptors.bytes.data());
    for (const cv::KeyPoint& k : keypoints) {
      features.keypoints.push_back({k.pt.x, k.pt.y, k.size, 360 - k.angle, k.response});
    }
    return features;
  }

  /// The matches, by the ratio test alone, that `truth` confirms to within 3 pixels.
  std::vector<std::pair<Keypoint, Keypoint>> rightMatches(const Features& from, const Features& to,
                                                          const Matrix3& truth) {
    std::vector<std::pair<Keypoint, Keypoint>> right;
    for (const auto& [index, other, distance] :
         matchDescriptors(stream_, {stream_, from.descriptors}, {stream_, to.descriptors},
                          {.metric = defaultMetric(from.method), .crossCheck = false})) {
      const Keypoint& a = from.keypoints[index];
      const Keypoint& b = to.keypoints[other];
      const Point expected = truth.apply({a.x, a.y});
      if (std::hypot(expected.x - b.x, expected.y - b.y) < 3) right.emplace_back(a, b);
    }
    return right;
  }

  void expectAsManyOnOxfordAsOpenCv(FeatureMethod method) {
    size_t ourTotal = 0;
    size_t theirTotal = 0;
    for (const std::string scene : {"bark", "boat", "graf", "leuven"}) {
      const std::string folder = publicData("oxford/" + scene);
      const Image first = readImage(folder + "/img1.png");
      const Features ourFirst = ours(first, method);
      const Features theirFirst = openCvs(first, method);
      for (int i = 2; i <= 6; ++i) {
        const Image other = readImage(folder + "/img" + std::to_string(i) + ".png");
        Matrix3 truth;
        std::ifstream file(folder + "/H1to" + std::to_string(i) + ".txt");
        for (double& value : truth.values) file >> value;
        ourTotal += rightMatches(ourFirst, ours(other, method), truth).size();
        theirTotal += rightMatches(theirFirst, openCvs(other, method), truth).size();
      }
    }
    std::cout << "right matches: " << ourTotal << ", OpenCV " CV_VERSION ": " << theirTotal << "\n";
    EXPECT_GT(theirTotal, 5000);
    EXPECT_GE(ourTotal, theirTotal);
  }

 private:
  ThreadPool threads_{2};
  Stream stream_{threads_};
};

TEST_F(FeatureQuality, SiftHasAsManyRightMatchesAsOpenCv) {
  WARPIX_NEED_PUBLIC_DATA("oxford");
  expectAsManyOnOxfordAsOpenCv(FeatureMethod::Sift);
}

TEST_F(FeatureQuality, OrbHasAsManyRightMatchesAsOpenCv) {
  WARPIX_NEED_PUBLIC_DATA("oxford");
  expectAsManyOnOxfordAsOpenCv(FeatureMethod::Orb);
}

TEST_F(FeatureQuality, KeypointsFollowRotationAndScaleWithoutBias) {
  const Image image = texturedImage(400, 400, 1);
  for (const FeatureMethod method : {FeatureMethod::Sift, FeatureMethod::Orb}) {
    const Features original = ours(image, method);
    for (const auto& [degrees, scale] : {std::pair(180.0, 1.0), {37, 1}, {-115, 0.6}, {80, 1.7}}) {
      const Matrix3 truth = Matrix3::shift(199.5, 199.5) * Matrix3::rotation(degrees) *
                            Matrix3::scale(scale, scale) * Matrix3::shift(-199.5, -199.5);
      const Image moved(image.shape());
      cv::warpAffine(asGreyMat(image), asGreyMat(moved), cv::Matx23d(truth.values.data()), {400, 400},
                     cv::INTER_LINEAR, cv::BORDER_CONSTANT, 128);
      const Features features = ours(moved, method);
      const auto right = rightMatches(features, original, truth.inverse().value());
      SCOPED_TRACE(testing::Message() << methodName(method) << " " << degrees << " " << scale);
      ASSERT_GT(right.size(), features.keypoints.size() / 3);
      cv::Vec4d mean;
      for (const auto& [after, before] : right) {
        const Point expected = truth.apply({before.x, before.y});
        mean += cv::Vec4d(after.x - expected.x, after.y - expected.y, after.size / before.size / scale,
                          std::remainder(after.angle - before.angle - degrees, 360)) /
                double(right.size());
      }
      EXPECT_LT(std::hypot(mean[0], mean[1]), 0.08);
      EXPECT_NEAR(mean[2], 1, 0.05);
      EXPECT_NEAR(mean[3], 0, 1);
    }
  }
}

TEST_F(FeatureQuality, SiftDescriptorsAreTheRootsOfOpenCvs) {
  const Image image = texturedImage(300, 260, 2);
  const Features features = ours(image, FeatureMethod::Sift);
  Features theirs = openCvs(image, FeatureMethod::Sift);
  for (size_t i = 0; i < theirs.descriptors.count; ++i) {
    cv::Mat row(1, 128, CV_8U, theirs.descriptors.row(i));
    cv::Mat root;
    cv::normalize(row, root, 1, 0, cv::NORM_L1, CV_32F);
    cv::sqrt(root, root);
    root.convertTo(row, CV_8U, 512);
  }
  const auto right = rightMatches(theirs, features, {});
  EXPECT_GT(right.size(), theirs.keypoints.size() * 8 / 10);
  const auto alike = std::count_if(right.begin(), right.end(), [](const auto& pair) {
    return std::abs(pair.first.size / pair.second.size - 1) < 0.05 &&
           std::abs(std::remainder(pair.first.angle - pair.second.angle, 360)) < 5;
  });
  EXPECT_GT(alike, right.size() * 9 / 10);
  for (size_t i = 0; i < features.descriptors.count; ++i) {
    EXPECT_NEAR(cv::norm(cv::_InputArray(features.descriptors.row(i), 128)), 512, 3);
  }
}

TEST_F(FeatureQuality, OrbsFinestKeypointsAreOpenCvsFastCorners) {
  const Image image = texturedImage(300, 260, 3);
  std::set<std::pair<int, int>> found;
  for (const Keypoint& keypoint : ours(image, FeatureMethod::Orb).keypoints) {
    // A peak that ties with its right or lower neighbour lies half way to it.
    if (keypoint.size == 31)
      found.emplace(int(std::ceil(keypoint.x - 0.5)), int(std::ceil(keypoint.y - 0.5)));
  }
  const auto fastCorners = [&](bool peaksOnly) {
    std::vector<cv::KeyPoint> corners;
    cv::FAST(asGreyMat(image), corners, 20, peaksOnly);
    std::set<std::pair<int, int>> inside;
    for (const cv::KeyPoint& corner : corners) {
      if (cv::Rect(16, 16, 300 - 32, 260 - 32).contains(corner.pt)) inside.emplace(corner.pt.x, corner.pt.y);
    }
    return inside;
  };
  const auto all = fastCorners(false);
  const auto peaks = fastCorners(true);
  EXPECT_TRUE(std::includes(all.begin(), all.end(), found.begin(), found.end()));
  // The rest lie on edges, where Harris's response is negative.
  EXPECT_GT(std::count_if(peaks.begin(), peaks.end(), [&](auto peak) { return found.contains(peak); }),
            peaks.size() * 9 / 10);
}

}  // namespace
}  // namespace warpix::test
