// The filters of a resize, and the kernel that tabulates their weights along one axis.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/elementary.hpp"

namespace warpix {

/// Cubic is Catmull-Rom, and Lanczos has three lobes.
enum class ResizeFilter { Linear, Nearest, Cubic, Lanczos };

WARPIX_HD int radiusOf(ResizeFilter filter) {
  return filter == ResizeFilter::Lanczos ? 3 : filter == ResizeFilter::Cubic ? 2 : 1;
}

WARPIX_HD double filterWeight(ResizeFilter filter, double distance) {
  const double x = std::fabs(distance);
  if (x >= radiusOf(filter)) return 0;
  if (filter == ResizeFilter::Linear) return 1 - x;
  if (filter == ResizeFilter::Cubic)
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
  if (x == 0) return 1;
  return 3 * sinCosDegrees(180 * x).sine * sinCosDegrees(60 * x).sine / (kPi * kPi * x * x);
}

/// The source pixels that make one target pixel along an axis. They lie inside the image, and neither end
/// moves back from one target pixel to the next.
struct TapSpan {
  int first;
  int count;
};

/// A filter that takes `from` pixels to `to`, widened by the ratio if that is a reduction.
struct AxisFilter {
  int from;
  int to;
  ResizeFilter filter;
  /// No span has more taps.
  int maxTaps;
  /// Source pixels per target pixel.
  double step;

  AxisFilter() = default;
  AxisFilter(int sourceSize, int targetSize, ResizeFilter kind)
      : from(sourceSize), to(targetSize), filter(kind), step(double(from) / to) {
    maxTaps = int(minOf<double>(from, std::ceil(2 * reach()) + 1));
  }

  WARPIX_HD double widening() const { return maxOf(step, 1.0); }
  WARPIX_HD double reach() const { return radiusOf(filter) * widening(); }
  WARPIX_HD double centre(int index) const { return (index + 0.5) * step; }

  /// Taps that would lie outside the image are dropped.
  WARPIX_HD TapSpan span(int index) const {
    const auto first = int(maxOf(centre(index) - reach() + 0.5, 0.0));
    return {first, minOf(maxTaps, int(minOf<double>(centre(index) + reach() + 0.5, from)) - first)};
  }

  /// The weight of pixel `source` in target pixel `index`, before normalisation.
  WARPIX_HD double weight(int index, int source) const {
    return filterWeight(filter, (source + 0.5 - centre(index)) / widening());
  }
};

/// A span for each target pixel of an axis, and the weights of its taps.
struct AxisTaps {
  TapSpan* spans;
  /// `pitch` for each span.
  float* weights;
  int pitch;

  WARPIX_HD float* weightsOf(int index) const { return weights + size_t(index) * pitch; }
};

/// Each weight is divided by the sum of its span's, added from first to last in doubles.
struct ResizeWeightsKernel {
  static constexpr const char* kName = "resize weights";

  AxisFilter axis;
  /// Its pitch is the axis's `maxTaps`.
  AxisTaps taps;
};

void launch(const ResizeWeightsKernel& kernel, ThreadPool& threads);
void launch(Batch<ResizeWeightsKernel> batch, CudaStream stream);

}  // namespace warpix
