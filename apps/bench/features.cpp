// SIFT and ORB, from an image on the device to 4,000 keypoints and descriptors on the host.
#include "vision/features.hpp"

#include <opencv2/features2d.hpp>

#include "apps/bench/bench.hpp"
#include "apps/bench/python_peer.hpp"
#include "tests/support/texture.hpp"

namespace warpix::bench {
namespace {

/// The faster of the OpenCV that is linked and Python's, which may be newer.
PeerTime openCvFeatureTime(Bench& bench, const Image& image, const FeatureOptions& options, int threads) {
  const auto count = int(options.maxCount);
  cv::Ptr<cv::Feature2D> finder = cv::ORB::create(count);
  if (options.method == FeatureMethod::Sift) finder = cv::SIFT::create(count);
  const int threadsBefore = cv::getNumThreads();
  cv::setNumThreads(threads);
  std::vector<cv::KeyPoint> keypoints;
  cv::Mat descriptors;
  const auto find = [&](int) {
    finder->detectAndCompute(test::asGreyMat(image), cv::noArray(), keypoints, descriptors);
  };
  const PeerTime linked = {"OpenCV " CV_VERSION, Bench::time(bench.cpu(), find, 1)};
  cv::setNumThreads(threadsBefore);
  const std::optional<PeerTime> python =
      timeInPython("opencv_features.py",
                   {methodName(options.method), std::to_string(count), std::to_string(threads)}, {&image});
  return python && python->seconds < linked.seconds ? *python : linked;
}

void featureRow(Bench& bench, const std::string& name, Stream* stream, FeatureMethod method, double target) {
  if (stream == nullptr || !bench.wants(name)) return;
  const Image picture = test::texturedImage(1920, 1080, 1);
  const Image image = stream->copyToDevice(picture);
  const FeatureOptions options{method};
  const double seconds = Bench::time(
      *stream, [&](int) { findFeatures(*stream, image, options); }, stream->onGpu() ? kRotation : 1);
  const PeerTime peer =
      openCvFeatureTime(bench, picture, options, stream->onGpu() ? 1 : stream->threads().size());
  bench.report({name, seconds, peer.name + (stream->onGpu() ? ", 1 core" : ""), peer.seconds, target});
}

void featureRows(Bench& bench) {
  featureRow(bench, "gpu sift 1080p", bench.gpu(), FeatureMethod::Sift, 200);
  featureRow(bench, "gpu orb 1080p", bench.gpu(), FeatureMethod::Orb, 0);
  featureRow(bench, "cpu sift 1080p", &bench.cpu(), FeatureMethod::Sift, 1);
  featureRow(bench, "cpu orb 1080p", &bench.cpu(), FeatureMethod::Orb, 1);
}

const Suite kFeatureSuite("features", featureRows);

}  // namespace
}  // namespace warpix::bench
