// One pixel of a warp, for any map and border. The tiled loops of both back ends give the same bytes.
// Channels are taken one at a time, which keeps this rarely needed code small.
#pragma once

#include "kernels/common/sample.hpp"
#include "kernels/warp/warp.hpp"

namespace warpix {

/// The Window of warp_formulas.inl, read straight from the source. Its channel 0 is `colour`, and 1 is alpha.
template <class T, int N>
struct SourceWindow {
  const WarpKernel* kernel;
  /// From borderIndex.
  int columns[N];
  int rows[N];
  int colour = 0;

  /// Beyond the horizon, where nothing is `visible`, every tap is the fill.
  WARPIX_HD SourceWindow(const WarpKernel& warp, Position position, bool visible) : kernel(&warp) {
    const ImageShape& shape = warp.source.shape;
    for (int i = 0; i < N; ++i) {
      columns[i] = borderIndex(position.column() - tapsBefore(N) + i, shape.width, warp.border);
      rows[i] = visible ? borderIndex(position.row() - tapsBefore(N) + i, shape.height, warp.border) : -1;
    }
  }

  WARPIX_HD T tap(int column, int row, int c) const {
    const int channels = kernel->source.shape.channels;
    const int channel = c == 0 ? colour : channels - 1;
    if ((columns[column] | rows[row]) < 0) return T(kernel->fill[channel]);
    return kernel->source.row<T>(rows[row])[size_t(columns[column]) * channels + channel];
  }

  WARPIX_HD float value(int column, int row, int c) const { return float(tap(column, row, c)); }

  WARPIX_HD int dot(int column, int row, int c, int weights, int sum) const {
    return sum + int16_t(weights) * tap(column, row, c) + (weights >> 16) * tap(column + 1, row, c);
  }
};

/// How many samples cover a step of (dx, dy) in the source with none more than a pixel from the next.
WARPIX_HD int samplesAlong(double dx, double dy, int most) {
  return int(clampTo(std::ceil(std::sqrt(dx * dx + dy * dy) - 1e-6), 1.0, double(most)));
}

struct SampleGrid {
  int columns = 1;
  int rows = 1;

  bool operator==(const SampleGrid&) const = default;
};

/// How far sample `index` of `count` along an axis lies from its pixel's centre.
WARPIX_HD double sampleShift(int index, int count) { return (index + 0.5) / count - 0.5; }

/// Whether every tap of a pixel lies beyond one edge of the source. `row` is the map's for that axis. In
/// homogeneous coordinates this is linear, so it also holds at the horizon, where a footprint is endless.
WARPIX_HD bool liesBeyondEdge(const WarpKernel& kernel, const double* row, double at, double depth,
                              int size) {
  const double edge = clampTo(at, -3.0, size + 2.0);
  const double* m = kernel.inverse;
  return edge != at && std::fabs(at - edge) * depth >
                           0.51 * (std::fabs(row[0] - edge * m[6]) + std::fabs(row[1] - edge * m[7]));
}

/// The samples that antialiasing spreads over the pixel whose centre lies at `point`.
WARPIX_HD SampleGrid sampleGridAt(const WarpKernel& kernel, const Projected<double>& point) {
  if (kernel.maxSamplesPerAxis == 1) return {};
  const double* m = kernel.inverse;
  if (kernel.border == Border::Constant &&
      (liesBeyondEdge(kernel, m, point.x, point.depth, kernel.source.shape.width) ||
       liesBeyondEdge(kernel, m + 3, point.y, point.depth, kernel.source.shape.height)))
    return {};
  const double xByX = (m[0] - point.x * m[6]) / point.depth;
  const double xByY = (m[1] - point.x * m[7]) / point.depth;
  const double yByX = (m[3] - point.y * m[6]) / point.depth;
  const double yByY = (m[4] - point.y * m[7]) / point.depth;
  const double reachX = std::fabs(xByX) + std::fabs(xByY) + 2;
  const double reachY = std::fabs(yByX) + std::fabs(yByY) + 2;
  const bool clearOfImage = point.x < -reachX || point.y < -reachY ||
                            point.x > kernel.source.shape.width + reachX ||
                            point.y > kernel.source.shape.height + reachY;
  if (clearOfImage && kernel.border == Border::Constant) return {};
  return {samplesAlong(xByX, yByX, kernel.maxSamplesPerAxis),
          samplesAlong(xByY, yByY, kernel.maxSamplesPerAxis)};
}

/// The mean of a pixel's samples, taken in floats with colour weighted by alpha.
template <class T, int N>
class SampleMean {
 public:
  WARPIX_HD void add(SourceWindow<T, N>& window, Position position) {
    const ImageShape& shape = window.kernel->source.shape;
    const float tx = fractionOf(position.x);
    const float ty = fractionOf(position.y);
    WARPIX_NO_UNROLL
    for (int c = 0; c < shape.channels; ++c) {
      window.colour = c;
      const bool weighted = shape.hasAlpha() && c != shape.channels - 1;
      totals_[c] += blendChannel<N>(window, tx, ty, 0, weighted ? 1 : -1);
    }
  }

  /// `window` is that of the last sample.
  WARPIX_HD void store(SourceWindow<T, N>& window, int samples, T* pixel) const {
    const ImageShape& shape = window.kernel->source.shape;
    const auto alpha = float(totals_[shape.channels - 1] / samples);
    WARPIX_NO_UNROLL
    for (int c = 0; c < shape.channels; ++c) {
      window.colour = c;
      const auto mean = float(totals_[c] / samples);
      const bool weighted = shape.hasAlpha() && c != shape.channels - 1;
      pixel[c] = toSample<T>(weighted ? unpremultiplied<N>(window, 0, mean, alpha) : mean);
    }
  }

 private:
  double totals_[4] = {-0.0, -0.0, -0.0, -0.0};  // Adding to these changes no bit of a single sample.
};

/// A pixel that is one sample and needs no floats. Gives whether it is one.
template <class T, int N>
WARPIX_HD bool storeWithoutFloats(SourceWindow<T, N>& window, Position position, T* pixel) {
  const ImageShape& shape = window.kernel->source.shape;
  if (N != 1 && !blendsIntegers(shape.type, shape.channels)) return false;
  WARPIX_NO_UNROLL
  for (int c = 0; c < shape.channels; ++c) {
    window.colour = c;
    if constexpr (N == 1) {
      pixel[c] = window.tap(0, 0, 0);
    } else if constexpr (sizeof(T) == 1) {
      int level[1];
      blendIntegers<N>(window, weightOf(position.x), weightOf(position.y), level);
      pixel[c] = T(clampTo(level[0], 0, 255));
    }
  }
  return true;
}

template <class T, int N>
WARPIX_HD void warpPixel(const WarpKernel& kernel, int x, int y) {
  const ImageShape& shape = kernel.source.shape;
  T* pixel = kernel.target.row<T>(y) + size_t(x) * shape.channels;
  Projected<double> point{0, 0, 1};
  if (!kernel.fixedPoint) point = project<double>(kernel.inverse, x, y);
  if (!(point.depth > 0)) {
    for (int c = 0; c < shape.channels; ++c) pixel[c] = T(kernel.fill[c]);
    return;
  }
  const SampleGrid grid = sampleGridAt(kernel, point);
  const int samples = grid.columns * grid.rows;
  SampleMean<T, N> mean;
  WARPIX_NO_UNROLL
  for (int i = 0; i < samples; ++i) {
    if (samples > 1) {
      point = project(kernel.inverse, x + sampleShift(i % grid.columns, grid.columns),
                      y + sampleShift(i / grid.columns, grid.rows));
    }
    const Position position = kernel.fixedPoint
                                  ? fixedPosition(kernel, x, y)
                                  : Position{foldedToFixed(point.x, shape.width, kernel.border),
                                             foldedToFixed(point.y, shape.height, kernel.border)};
    SourceWindow<T, N> window(kernel, position, point.depth > 0);
    if (samples == 1 && storeWithoutFloats(window, position, pixel)) return;
    mean.add(window, position);
    if (i == samples - 1) mean.store(window, samples, pixel);
  }
}

}  // namespace warpix
