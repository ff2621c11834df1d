#include "vision/geometry/separable_warp.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "kernels/resize/resize.hpp"
#include "kernels/warp/warp_pixel.hpp"
#include "kernels/warp/warp_tile.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {
namespace {

/// The weight of each of the N taps around a position.
template <int N>
std::array<float, N> tapWeights(float fraction) {
  std::array<float, N> weights{};
  for (int i = 0; i < N; ++i) {
    float taps[N] = {};
    taps[i] = 1;
    weights.at(i) = interpolate(taps, fraction);
  }
  return weights;
}

/// The summed weights of all samples along one axis, in the stream's memory. Under a wrapping border a span
/// may run past the image's end by up to its length.
class SampledAxis {
 public:
  /// `axis` is 0 for x and 1 for y. The weights of a pixel sum to `gain`.
  SampledAxis(Stream& stream, const WarpKernel& kernel, int axis, double gain)
      : kernel_(kernel),
        step_(kernel.inverse[4 * axis]),
        origin_(kernel.inverse[3 * axis + 2]),
        size_(axis == 0 ? kernel.source.shape.width : kernel.source.shape.height),
        samples_(samplesAlong(step_, 0, kernel.maxSamplesPerAxis)),
        pitch_(int(std::abs(step_)) + int(kernel.interpolation) + 2) {
    std::vector<TapSpan> spans(axis == 0 ? kernel.target.shape.width : kernel.target.shape.height);
    std::vector<float> weights(spans.size() * pitch_);
    withTapCount(kernel.interpolation, [&](auto taps) {
      for (size_t i = 0; i < spans.size(); ++i) spans[i] = weigh<taps>(int(i), gain, &weights[i * pitch_]);
    });
    spans_ = stream.upload<TapSpan>(spans);
    weights_ = stream.upload<float>(weights);
  }

  AxisTaps taps() const { return {spans_.data<TapSpan>(), weights_.data<float>(), pitch_}; }

 private:
  template <int N>
  TapSpan weigh(int pixel, double gain, float* weights) const {
    std::vector<std::pair<int, float>> taps;
    taps.reserve(size_t(samples_) * N);
    for (int sample = 0; sample < samples_; ++sample) {
      const int64_t position = nearToFixed((pixel + sampleShift(sample, samples_)) * step_ + origin_);
      int index = int(position >> 32) - tapsBefore(N);
      for (const float weight : tapWeights<N>(fractionOf(position))) taps.emplace_back(index++, weight);
    }
    const int lowest = std::ranges::min(taps).first;
    const int wrapping = borderIndex(lowest, size_, Border::Wrap) - lowest;
    for (auto& [index, weight] : taps)
      index = kernel_.border == Border::Wrap ? index + wrapping : borderIndex(index, size_, kernel_.border);
    const int first = std::ranges::min(taps).first;
    std::vector<double> sums(std::ranges::max(taps).first - first + 1);
    for (const auto& [index, weight] : taps) sums[index - first] += weight;
    for (const double sum : sums) *weights++ = float(sum * gain / samples_);
    return {first, int(sums.size())};
  }

  const WarpKernel& kernel_;
  double step_;
  double origin_;
  int size_;
  int samples_;
  int pitch_;
  Buffer spans_;
  Buffer weights_;
};

}  // namespace

bool gainsBySeparating(const WarpKernel& kernel) {
  constexpr double kLeastSamples = 0x1p25;
  constexpr double kLongestStep = 256;
  const double* m = kernel.inverse;
  const ImageShape& source = kernel.source.shape;
  const ImageShape& canvas = kernel.target.shape;
  if (kernel.maxSamplesPerAxis == 1 || kernel.border == Border::Constant || repeatsEdges(kernel))
    return false;
  if (m[1] != 0 || m[3] != 0 || m[6] != 0 || m[7] != 0 || m[8] != 1) return false;
  const double step = std::max(std::abs(m[0]), std::abs(m[4]));
  const double reach = step * std::max(canvas.width, canvas.height) + std::abs(m[2]) + std::abs(m[5]);
  const SampleGrid grid = sampleGridAt(kernel, {0, 0, 1});
  const double samples = double(canvas.pixels()) * grid.columns * grid.rows;
  // The filter's first pass takes whole rows of the source.
  const bool spansRows = double(canvas.width) * grid.columns >= source.width;
  return step <= kLongestStep && reach < 0x1p29 && spansRows &&
         samples > std::max(kLeastSamples, 2 * double(source.pixels()));
}

Image warpSeparably(Stream& stream, const Image& image, const WarpKernel& kernel) {
  // Means of integers often end in exactly a half. A gain above the sums' rounding error makes those round
  // up.
  const SampledAxis across(stream, kernel, 0, image.type() == SampleType::F32 ? 1 : 1 + 0x1p-21);
  const SampledAxis down(stream, kernel, 1, 1);
  Image padded;
  if (kernel.border == Border::Wrap) {
    const Size size = {image.width() + across.taps().pitch, image.height() + down.taps().pitch};
    padded = warp(stream, image, Matrix3(), size, {.border = Border::Wrap});
  }
  Image result = stream.image(kernel.target.shape);
  const ImageView source = kernel.border == Border::Wrap ? padded.view() : image.view();
  stream.run(UnorderedResizeKernel{{source, result.view(), across.taps(), down.taps()}});
  return result;
}

}  // namespace warpix
