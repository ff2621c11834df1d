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

  WARPIX_HD void exchange(const WindowSums& entering, const WindowSums& leaving) {
    count += entering.count - leaving.count;
    sum += entering.sum - leaving.sum;
    squares += entering.squares - leaving.squares;
  }
};

/// The source is grey, with or without alpha, and is mirrored about its edge pixels. The target is 8-bit, and
/// 0 for a sample that does not count. The window slides down the columns, and then along the rows of their
/// sums.
struct SauvolaKernel {
  static constexpr const char* kName = "sauvola";

  ImageView source;
  ImageView target;
  int radius;
  double k;
  /// R, the deviation at which the threshold is the mean.
  double range;
  bool inverts;
  /// For a GPU, one for each pixel.
  WindowSums* columns;

  /// Sliding starts anew after this many steps, which bounds the cost of a step and lets threads share a
  /// line.
  WARPIX_HD int stretch() const { return maxOf(128, 4 * radius); }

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

  /// Takes a window over one stretch of a line. `move(entering, leaving)` gets places on the line, of which
  /// the second is -1 while the window fills, and `take(place)` is called when it is centred there.
  template <class Move, class Take>
  WARPIX_HD void slide(int part, int length, const Move& move, const Take& take) const {
    const int begin = part * stretch();
    const auto mirrored = [&](int place) { return borderIndex(place, length, Border::Reflect101); };
    for (int place = begin - radius; place < begin + radius; ++place) move(mirrored(place), -1);
    for (int place = begin; place < minOf(begin + stretch(), length); ++place) {
      move(mirrored(place + radius), place == begin ? -1 : mirrored(place - radius - 1));
      take(place);
    }
  }

  /// `take(x, sums)` for one stretch of a row of column sums.
  template <class Take>
  WARPIX_HD void slideAlong(const WindowSums* row, int part, const Take& take) const {
    WindowSums window;
    slide(
        part, source.shape.width,
        [&](int entering, int leaving) {
          window.exchange(row[entering], leaving < 0 ? WindowSums() : row[leaving]);
        },
        [&](int x) { take(x, window); });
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
