#include "vision/geometry/resize.hpp"

#include <algorithm>
#include <numeric>

#include "core/error.hpp"
#include "kernels/common/elementary.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {
namespace {

/// Column sums pass through this much GPU memory at a time, which its cache can hold.
constexpr size_t kResizeScratchBytes = size_t(24) << 20;

int radiusOf(ResizeFilter filter) {
  return filter == ResizeFilter::Lanczos ? 3 : filter == ResizeFilter::Cubic ? 2 : 1;
}

double filterWeight(ResizeFilter filter, double distance) {
  const double x = std::abs(distance);
  if (x >= radiusOf(filter)) return 0;
  if (filter == ResizeFilter::Linear) return 1 - x;
  if (filter == ResizeFilter::Cubic)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
  if (x == 0) return 1;
  return 3 * sinCosDegrees(180 * x).sine * sinCosDegrees(60 * x).sine / (kPi * kPi * x * x);
}

}  // namespace

Matrix3 resizeMatrix(Size from, Size to) {
  const double x = double(to.width) / from.width;
  const double y = double(to.height) / from.height;
  return {{x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1}};
}

Resizer::Resizer(Stream& stream, Size from, Size to, ResizeFilter filter)
    : stream_(stream), from_(from), to_(to), copies_(filter == ResizeFilter::Nearest || from == to) {
  if (copies_) return;
  across_ = weighAxis(from.width, to.width, filter);
  down_ = weighAxis(from.height, to.height, filter);
}

/// Taps that would lie outside the image are dropped, and the others share their weight.
Resizer::Axis Resizer::weighAxis(int from, int to, ResizeFilter filter) const {
  const double step = double(from) / to;
  const double widening = std::max(step, 1.0);
  const double reach = radiusOf(filter) * widening;
  const auto pitch = int(std::min<double>(from, std::ceil(2 * reach) + 1));
  std::vector<TapSpan> spans(to);
  std::vector<float> weights(size_t(to) * pitch);
  std::vector<double> exact(pitch);
  for (int i = 0; i < to; ++i) {
    const double centre = (i + 0.5) * step;
    const auto first = int(std::max(centre - reach + 0.5, 0.0));
    const int count = std::min(pitch, int(std::min<double>(centre + reach + 0.5, from)) - first);
    for (int k = 0; k < count; ++k) exact[k] = filterWeight(filter, (first + k + 0.5 - centre) / widening);
    const double sum = std::accumulate(exact.begin(), exact.begin() + count, 0.0);
    for (int k = 0; k < count; ++k) weights[size_t(i) * pitch + k] = float(exact[k] / sum);
    spans[i] = {first, count};
  }
  return {stream_.upload<TapSpan>(spans), stream_.upload<float>(weights), pitch};
}

Image Resizer::operator()(const Image& image) const {
  if (Size{image.width(), image.height()} != from_)
    throw Error("the image is {}, not {}x{}", describe(image.shape()), from_.width, from_.height);
  if (copies_) {
    // Centres that fall on the edge between two pixels take the second. All others lie twice this far from
    // one.
    const Matrix3 nudge = from_ == to_ ? Matrix3() : Matrix3::shift(-0.25 / to_.width, -0.25 / to_.height);
    return warp(stream_, image, resizeMatrix(from_, to_) * nudge, to_,
                {Interpolation::Nearest, Border::Replicate});
  }
  Image result = stream_.image(image.shape().resized(to_.width, to_.height));
  Image scratch;
  if (stream_.onGpu()) {
    ImageShape sums{from_.width, 1, image.channels(), SampleType::F32};
    sums.height = int(std::clamp<size_t>(kResizeScratchBytes / sums.stride(), 1, to_.height));
    scratch = stream_.image(sums);
  }
  stream_.run(ResizeKernel{image.view(), result.view(), across_.taps(), down_.taps(), scratch.view()});
  return result;
}

uint64_t Resizer::scratchBytes(const ImageShape& from, Size to) {
  // Up to eight weights for each pixel of a side, twice over, and four rows of sums.
  const uint64_t sides = uint64_t(std::max(from.width, to.width)) + std::max(from.height, to.height);
  return 64 * sides + 4 * ImageShape{from.width, 1, from.channels, SampleType::F32}.stride();
}

double Resizer::cpuSeconds(const ImageShape& from, Size to, ResizeFilter filter) {
  const double pixels = double(std::max(from.width, to.width)) * std::max(from.height, to.height);
  return 0.3e-9 * radiusOf(filter) * pixels * from.channels;
}

}  // namespace warpix
