#include "vision/stitching/view.hpp"

#include <algorithm>

#include "kernels/common/sample.hpp"
#include "vision/features/features.hpp"
#include "vision/stitching/reduced_luma.hpp"

namespace warpix::stitching {
namespace {

// The limits in this file are chosen values. Features only have to bring an overlap within the pixels' reach.
constexpr double kFeaturePixels = 300000;
constexpr size_t kPixelsPerFeature = 200;
constexpr size_t kLeastFeatureLimit = 800;
/// Two thumbnails side by side then fit a Fourier transform of 256.
constexpr int kThumbnailSide = 128;

/// From black to white, so that neither the depth nor a hot pixel matters.
Image stretchedLuma(const Plane& luma) {
  const float low = luma.quantile(0.001), high = luma.quantile(0.999);
  const float gain = high > low ? whiteOf(SampleType::U16) / (high - low) : 0;
  Image grey({luma.width(), luma.height(), 1, SampleType::U16});
  for (int y = 0; y < luma.height(); ++y) {
    std::transform(luma[y], luma[y] + luma.width(), grey.row<uint16_t>(y),
                   [&](float value) { return toSample<uint16_t>((value - low) * gain); });
  }
  return grey;
}

/// A Laplacian of Gaussian over its local strength. It is 0 along the edges and in gaps.
Plane evenDetail(const Plane& thumbnail) {
  const Plane luma = thumbnail.smoothed();
  const Plane laplacian = Plane::of(luma.size(), [&](int x, int y) {
    if (!luma.holds({double(x), double(y)}, 0.5)) return 0.0F;
    const float value =
        4 * luma[y][x] - (luma[y][x - 1] + luma[y][x + 1]) - (luma[y - 1][x] + luma[y + 1][x]);
    return std::fabs(value) < 1e15F ? value : 0.0F;
  });
  const Plane strength = (laplacian * laplacian).smoothed(6);
  const float floor = 0.02F * float(strength.mean()) + 1e-30F;
  return Plane::of(luma.size(),
                   [&](int x, int y) { return laplacian[y][x] / std::sqrt(strength[y][x] + floor); });
}

Image copyIn(Allocator& memory, const ImageView& view) {
  Image copy(view.shape, memory);
  copyRows(view, copy.view());
  return copy;
}

}  // namespace

View View::of(Stream& stream, const Image& image, Allocator& memory) {
  const Box whole = Box::of(sizeOf(image));
  View view;
  view.featureStep = stepFor(whole.size(), kFeaturePixels);
  const Image grey = stream.toDevice(stretchedLuma(reducedLuma(image, whole, view.featureStep)));
  const size_t count = std::max(kLeastFeatureLimit, grey.shape().pixels() / kPixelsPerFeature);
  Features features = findFeatures(stream, grey, {.maxCount = count, .stretches = false});
  view.keypoints = std::move(features.keypoints);
  for (Keypoint& keypoint : view.keypoints) {
    const Point place = fromReduced(whole, view.featureStep).apply({keypoint.x, keypoint.y});
    keypoint = {float(place.x), float(place.y), keypoint.size * float(view.featureStep), keypoint.angle};
  }
  Descriptors& rows = features.descriptors;
  view.descriptors = copyIn(memory, {rows.bytes.data(), rows.length, {int(rows.length), int(rows.count)}});

  const auto [shorter, longer] = std::minmax(whole.width, whole.height);
  view.detailStep = std::min(shorter, divideRoundingUp(longer, kThumbnailSide));
  view.detail = Plane(copyIn(memory, evenDetail(reducedLuma(image, whole, view.detailStep)).image().view()));
  view.image = copyIn(memory, image.view());
  return view;
}

Features View::features() const {
  Features features{
      FeatureMethod::Sift, keypoints, {SampleType::U8, keypoints.size(), size_t(descriptors.width())}};
  copyRows(descriptors.view(), {features.descriptors.bytes.data(), features.descriptors.length});
  return features;
}

}  // namespace warpix::stitching
