// A seeded picture with corners and blobs at every scale, for the tests and the benchmark of features.
#pragma once

#include <opencv2/imgproc.hpp>

#include "core/image.hpp"
#include "kernels/common/hash.hpp"

namespace warpix::test {

/// The samples of an 8-bit grey host image, not a copy of them.
inline cv::Mat asGreyMat(const Image& image) {
  return {image.height(), image.width(), CV_8U, image.view().data, image.view().stride};
}

/// 8-bit grey shapes laid over each other, with as much area in each octave of size, as in photographs.
inline Image texturedImage(int width, int height, uint64_t seed) {
  constexpr double kSmallest = 3;
  constexpr double kLargest = 120;
  Image image({width, height});
  cv::Mat canvas = asGreyMat(image);
  canvas = 128;
  uint64_t draws = 0;
  const auto uniform = [&](double low, double high) {
    return float(low + (high - low) * unitInterval(hashOf(seed, draws++)));
  };
  for (size_t shape = 0; shape < image.shape().pixels() / 150; ++shape) {
    const float size = 2 / std::sqrt(uniform(1 / (kLargest * kLargest), 1 / (kSmallest * kSmallest)));
    const cv::RotatedRect box{
        {uniform(0, width), uniform(0, height)}, {size, size * uniform(0.5, 2)}, uniform(0, 180)};
    const cv::Scalar grey(uniform(40, 215));
    if (shape % 2 == 0) {
      cv::ellipse(canvas, box, grey, cv::FILLED, cv::LINE_AA);
    } else {
      cv::Point2f corners[4];
      box.points(corners);
      cv::fillConvexPoly(canvas, std::vector<cv::Point>(corners, corners + 4), grey, cv::LINE_AA);
    }
  }
  cv::GaussianBlur(canvas, canvas, {5, 5}, 0.7);
  return image;
}

}  // namespace warpix::test
