// The kernel that gives each pixel a threshold from its surroundings (Sauvola and Pietikainen 2000).
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/border.hpp"
#include "kernels/filters/statistics.hpp"

namespace warpix {

/// Of the pixels in a window that are finite, no gaps and not transparent.
struct WindowSums {
  double count = 0;
  double sum = 0;
  double squares = 0;

  WARPIX_HD WindowSums operator+(const WindowSums& other) const {
    return {count + other.count, sum + other.sum, squares + other.squares};
  }
};

/// The source is grey, with or without alpha, and is mirrored about its edge pixels. The target is 8-bit, and
/// 0 for a sample that does not count. Windows are summed down the columns, and then along the rows.
struct SauvolaKernel {
  static constexpr const char* kName = "sauvola";

  ImageView source;
  ImageView target;
  int radius;
  double k;
  /// R, the deviation at which the threshold is the mean.
  double range;
  bool inverts;
  /// For a GPU, two for each pixel.
  WindowSums* scratch;

  WARPIX_HD int side() const { return 2 * radius + 1; }
  WARPIX_HD int blocksOf(int length) const { return (length + 2 * radius) / side(); }

  template <int kChannels, class T>
  WARPIX_HD WindowSums sumsOf(const T* row, int x) const {
    const T* pixel = row + ptrdiff_t(x) * kChannels;
    const T sample = pixel[0];
    const bool absent = kChannels == 2 ? !(pixel[kChannels - 1] > 0)
                                       : source.shape.hasNoData & (float(sample) == source.shape.noData());
    const bool counts = isFiniteSample(sample) & !absent;
    const double value = counts ? float(sample) : 0.0F;
    return {counts ? 1.0 : 0.0, value, value * value};
  }

  /// A window is the end of one block of side() places and the start of the next (van Herk 1992). Nothing is
  /// subtracted, so a large float leaves no rounding error in windows that do not hold it. `add(place)`
  /// extends a running sum, which `clear()` empties. For each centre in the block, `keep(centre)` is called
  /// when that sum is the first part of its window, and later `finish(centre)` when it is the rest.
  template <class Clear, class Add, class Keep, class Finish>
  WARPIX_HD void visitBlock(int block, int length, const Clear& clear, const Add& add, const Keep& keep,
                            const Finish& finish) const {
    const int begin = block * side();
    const int end = minOf(begin + side(), length);
    clear();
    for (int centre = begin + 2 * radius; centre >= begin; --centre) {
      add(borderIndex(centre - radius, length, Border::Reflect101));
      if (centre < end) keep(centre);
    }
    clear();
    for (int centre = begin; centre < end; ++centre) {
      if (centre != begin) add(borderIndex(centre + radius, length, Border::Reflect101));
      finish(centre);
    }
  }

  /// Sets `windows[centre * step]` for one block of the line whose values are `at(place)`.
  template <class At>
  WARPIX_HD void sumBlock(int block, int length, const At& at, WindowSums* windows, size_t step) const {
    WindowSums sum;
    visitBlock(
        block, length, [&] { sum = WindowSums(); }, [&](int place) { sum = sum + at(place); },
        [&](int centre) { windows[centre * step] = sum; },
        [&](int centre) { windows[centre * step] = windows[centre * step] + sum; });
  }

  WARPIX_HD uint8_t verdict(const WindowSums& own, const WindowSums& window) const {
    const double mean = window.sum / window.count;
    const double deviation = std::sqrt(maxOf(0.0, window.squares / window.count - mean * mean));
    const bool above = own.sum > mean * (1 + k * (deviation / range - 1));
    return (own.count != 0) & (above != inverts) ? 255 : 0;
  }
};

void launch(const SauvolaKernel& kernel, ThreadPool& threads);
void launch(Batch<SauvolaKernel> batch, CudaStream stream);

}  // namespace warpix
