// The writers of feature_file.hpp for other programs. Both measure angles clockwise.
#include <fmt/format.h>

#include <opencv2/core.hpp>

#include "core/error.hpp"
#include "formats/data/feature_file.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {
namespace {

float clockwiseDegrees(const Keypoint& keypoint) { return wrapDegrees(0 - keypoint.angle); }

}  // namespace

void writeColmapFeatures(ByteSink& sink, const Features& features) {
  if (features.method != FeatureMethod::Sift) throw Error("COLMAP takes SIFT features only");
  const Descriptors& descriptors = features.descriptors;
  fmt::memory_buffer text;
  fmt::format_to(fmt::appender(text), "{} {}\n", descriptors.count, descriptors.length);
  for (size_t i = 0; i < descriptors.count; ++i) {
    // COLMAP's first pixel has its centre at (0.5, 0.5), and its scale is the blur's sigma.
    const Keypoint& keypoint = features.keypoints[i];
    fmt::format_to(fmt::appender(text), "{} {} {} {} {}\n", keypoint.x + 0.5F, keypoint.y + 0.5F,
                   keypoint.size / 2, clockwiseDegrees(keypoint) * float(kPi / 180),
                   fmt::join(descriptors.row(i), descriptors.row(i + 1), " "));
  }
  sink.write(std::string_view(text.data(), text.size()));
}

void writeOpenCvFeatures(ByteSink& sink, const Features& features) {
  std::vector<cv::KeyPoint> keypoints;
  keypoints.reserve(features.keypoints.size());
  for (const Keypoint& keypoint : features.keypoints) {
    keypoints.emplace_back(keypoint.x, keypoint.y, keypoint.size, clockwiseDegrees(keypoint), keypoint.score);
  }
  cv::Mat descriptors(int(features.descriptors.count), int(features.descriptors.length), CV_8U);
  std::copy(features.descriptors.bytes.begin(), features.descriptors.bytes.end(), descriptors.data);
  // OpenCV's own SIFT gives floats, and its FLANN matcher takes nothing else.
  if (features.method == FeatureMethod::Sift) descriptors.convertTo(descriptors, CV_32F);

  cv::FileStorage storage(".yml", cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
  storage << "version" << kFeatureFileVersion << "method" << methodName(features.method.value());
  if (features.imageSize)
    storage << "image_size" << cv::Size(features.imageSize->width, features.imageSize->height);
  storage << "keypoints" << keypoints << "descriptors" << descriptors;
  sink.write(storage.releaseAndGetString());
}

}  // namespace warpix
