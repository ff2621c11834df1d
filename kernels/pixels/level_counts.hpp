// The kernel that counts samples in up to 65,536 bins, for percentiles, means and Otsu's threshold.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/filters/statistics.hpp"

namespace warpix {

/// Floats as integers of the same order. It is its own inverse.
WARPIX_HD int32_t orderedBits(int32_t bits) { return bits ^ (bits >> 31 & INT32_MAX); }

/// Counts the finite colour samples that are no gaps and not transparent.
struct LevelCountKernel {
  static constexpr const char* kName = "count levels";
  static constexpr int kMostBins = 1 << 16;

  /// For floats. An integer has a bin for each level.
  enum class Bin : uint8_t {
    Linear,    ///< (sample - low) * scale, rounded down, or the bin at that end.
    HighBits,  ///< Of a float's orderedBits(), from 0 on.
    LowBits,   ///< Of the floats whose HighBits are `highBits`.
  };

  ImageView source;
  Bin bin = Bin::Linear;
  int bins = kMostBins;
  /// 1, or 3 for a row of bins for each of R, G and B.
  int rows = 1;
  float low = 0;
  float scale = 1;
  int highBits = 0;
  /// The kernel adds to them.
  uint64_t* counts = nullptr;

  WARPIX_HD int size() const { return rows * bins; }

  /// Calls `count(index)` for each sample of a pixel that counts.
  template <class T, class Count>
  WARPIX_HD void countPixel(const T* pixel, const Count& count) const {
    const int colours = source.shape.colourChannels();
    if (colours != source.shape.channels && !(pixel[colours] > 0)) return;
    for (int c = 0; c < colours; ++c) {
      const T sample = pixel[c];
      if (!isFiniteSample(sample) || NoData::of(source.shape).marks(float(sample))) continue;
      const int first = rows == 1 ? 0 : c * bins;
      if constexpr (std::is_same_v<T, float>) {
        const int32_t bits = orderedBits(bitCast<int32_t>(sample));
        const int high = (bits >> 16) + kMostBins / 2;
        if (bin == Bin::Linear) count(first + int(clampTo((sample - low) * scale, 0.0F, float(bins - 1))));
        if (bin == Bin::HighBits) count(first + high);
        if (bin == Bin::LowBits && high == highBits) count(first + (bits & 0xFFFF));
      } else {
        count(first + sample);
      }
    }
  }
};

void launch(const LevelCountKernel& kernel, ThreadPool& threads);
void launch(Batch<LevelCountKernel> batch, CudaStream stream);

}  // namespace warpix
