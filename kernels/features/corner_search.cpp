// The compiler vectorises the loops over a line here, from the scalar formulas.
#include "kernels/features/corner_search.hpp"

#include <algorithm>
#include <atomic>
#include <bit>

#include "kernels/filters/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/features/corner_search.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// A line of tensors as three lines of floats, `pitch` apart.
struct TensorLine {
  float* first;
  ptrdiff_t pitch;

  HWY_INLINE StructureTensor operator[](int x) const {
    return {first[x], first[pitch + x], first[2 * pitch + x]};
  }
  HWY_INLINE void set(int x, const StructureTensor& tensor) const {
    first[x] = tensor.xx;
    first[pitch + x] = tensor.xy;
    first[2 * pitch + x] = tensor.yy;
  }
};

#ifdef __clang__
#define WARPIX_LINES_DO_NOT_OVERLAP _Pragma("clang loop vectorize(assume_safety)")
#else
#define WARPIX_LINES_DO_NOT_OVERLAP _Pragma("GCC ivdep")
#endif

/// Works down a tile, with the last three lines of products and of scores.
class TileSearch {
 public:
  TileSearch(const CornerSearchKernel& kernel, const PlaneTile& tile)
      : kernel_(kernel),
        tile_(tile),
        pixels_(tile, tile.bottom - tile.top + 2 * kHalo),
        tensors_(tile, 3 * 4),
        scores_(tile, 3),
        kept_(tile, 1) {}

  void run() {
    for (int y = tile_.top - kHalo; y < tile_.top + kHalo - 2; ++y) loadLine(y);
    if (kernel_.method != CornerMethod::Fast) {
      multiplyLine(tile_.top - 2);
      multiplyLine(tile_.top - 1);
    }
    for (int y = tile_.top - 1; y <= tile_.bottom; ++y) {
      loadLine(y + kFastRadius);
      scoreLine(y);
      if (y > tile_.top) listLine(y - 1);
    }
    addCorners(kernel_, keys_, strongestBits_);
  }

 private:
  static constexpr int kHalo = CornerSearchKernel::kHalo;

  int lineOf(int y) const { return y - tile_.top + kHalo; }
  TensorLine productsAt(int y) const { return {tensors_[lineOf(y) % 3 * 3], tensors_.pitch()}; }
  float* scoresAt(int y) const { return scores_[lineOf(y) % 3]; }

  void loadLine(int y) {
    loadPlanes(kernel_.image, tile_, y, kHalo, Border::Reflect101, 1, pixels_, lineOf(y));
  }

  void multiplyLine(int y) {
    const float* pixels = pixels_[lineOf(y)];
    const ptrdiff_t pitch = pixels_.pitch();
    const TensorLine products = productsAt(y);
    WARPIX_LINES_DO_NOT_OVERLAP
    for (int x = -2, end = tile_.width + 2; x < end; ++x)
      products.set(x, productsOf(sobelPairAt(pixels + x, pitch)));
  }

  template <CornerMethod kMethod>
  void scoreWindows(int y) {
    multiplyLine(y + 1);
    const TensorLine above = productsAt(y - 1);
    const TensorLine middle = productsAt(y);
    const TensorLine below = productsAt(y + 1);
    const TensorLine columns = {tensors_[9], tensors_.pitch()};
    WARPIX_LINES_DO_NOT_OVERLAP
    for (int x = -2, end = tile_.width + 2; x < end; ++x)
      columns.set(x, sumOfThree(above[x], middle[x], below[x]));
    float* scores = scoresAt(y);
    const float scale = kernel_.scale;
    WARPIX_LINES_DO_NOT_OVERLAP
    for (int x = -1, end = tile_.width + 1; x < end; ++x) {
      scores[x] = scoreOfWindow<kMethod>(sumOfThree(columns[x - 1], columns[x], columns[x + 1]), scale);
    }
  }

  void scoreCircles(int y) {
    const float* pixels = pixels_[lineOf(y)];
    const ptrdiff_t pitch = pixels_.pitch();
    const float threshold = kernel_.fastThreshold;
    const float scale = kernel_.scale;
    float* scores = scoresAt(y);
    const int end = tile_.width + 1;
    WARPIX_LINES_DO_NOT_OVERLAP
    for (int x = -1; x < end; ++x) scores[x] = mayBeFastCorner<8>(pixels + x, pitch, threshold) ? 1.0F : 0.0F;
    for (int first = -1; first < end; first += kLanes) {
      if (hn::AllFalse(kFloats, hn::LoadU(kFloats, scores + first) > 0.0F)) continue;
      WARPIX_LINES_DO_NOT_OVERLAP
      for (int i = 0; i < kLanes; ++i) {
        scores[first + i] = scoreOfResponse(fastScore(pixels + first + i, pitch, threshold), scale);
      }
    }
  }

  /// The scores of the tile's columns and one more on either side.
  void scoreLine(int y) {
    if (kernel_.method == CornerMethod::Harris) scoreWindows<CornerMethod::Harris>(y);
    if (kernel_.method == CornerMethod::ShiTomasi) scoreWindows<CornerMethod::ShiTomasi>(y);
    if (kernel_.method == CornerMethod::Fast) scoreCircles(y);
    const int margin = kernel_.margin();
    const bool rowScores = y >= margin && y < kernel_.image.shape.height - margin;
    const int end = tile_.width + 1;
    const int firstScored = rowScores ? clampTo(margin - tile_.left, -1, end) : end;
    const int endScored = clampTo(kernel_.image.shape.width - margin - tile_.left, -1, end);
    std::fill(scoresAt(y) - 1, scoresAt(y) + firstScored, 0.0F);
    std::fill(scoresAt(y) + endScored, scoresAt(y) + end, 0.0F);
  }

  void listLine(int y) {
    const float* above = scoresAt(y - 1);
    const float* scores = scoresAt(y);
    const float* below = scoresAt(y + 1);
    const int width = tile_.width;
    if (kernel_.scores.data != nullptr) std::copy_n(scores, width, kernel_.scores.row<float>(y) + tile_.left);

    // A score stays in this line while its pixel may yet be listed. Beyond `width` the line is 0.
    float* kept = kept_[0];
    std::copy_n(scores, width, kept);
    if (kernel_.region.data != nullptr) {
      const float* region = kernel_.region.row<float>(y) + tile_.left;
      for (int x = 0; x < width; ++x) kept[x] = choose(region[x] != 0, kept[x], 0.0F);
    }
    uint32_t strongest = strongestBits_;
    for (int x = 0; x < width; ++x) strongest = maxOf(strongest, bitCast<uint32_t>(kept[x]));
    strongestBits_ = strongest;
    if (kernel_.suppress) {
      WARPIX_LINES_DO_NOT_OVERLAP
      for (int x = 0; x < width; ++x)
        kept[x] = choose(isLocalPeak(above + x, scores + x, below + x), kept[x], 0.0F);
    }
    listPositive(kept, y);
  }

  /// Gathers 64 pixels' bits at a time, which leaves few branches to mispredict.
  void listPositive(const float* scores, int y) {
    for (int first = 0; first < tile_.width; first += 64) {
      uint64_t positive = 0;
      for (int i = 0; i < minOf(64, tile_.width - first); i += kLanes) {
        uint8_t bits[8] = {};
        hn::StoreMaskBits(kFloats, hn::Load(kFloats, scores + first + i) > 0.0F, bits);
        positive |= uint64_t(bits[0] | bits[1] << 8) << i;
      }
      for (; positive != 0; positive &= positive - 1) {
        const int x = first + std::countr_zero(positive);
        keys_.push_back(cornerKey(scores[x], tile_.left + x, y, kernel_.image.shape.width));
      }
    }
  }

  const CornerSearchKernel& kernel_;
  PlaneTile tile_;
  PlaneLines pixels_;
  /// Three tensor lines of products, and one of their sums.
  PlaneLines tensors_;
  PlaneLines scores_;
  PlaneLines kept_;
  std::vector<CornerKey> keys_;
  uint32_t strongestBits_ = 0;
};

}  // namespace

void searchTile(const CornerSearchKernel& kernel, const PlaneTile& tile) { TileSearch(kernel, tile).run(); }

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(searchTile);

void addCorners(const CornerSearchKernel& kernel, std::span<const CornerKey> keys, uint32_t strongestBits) {
  const uint32_t first = std::atomic_ref(kernel.tally->found).fetch_add(keys.size());
  std::copy(keys.begin(), keys.end(), kernel.keys + first);
  const std::atomic_ref strongest(kernel.tally->strongestBits);
  for (uint32_t seen = strongest;
       seen < strongestBits && !strongest.compare_exchange_weak(seen, strongestBits);) {
  }
}

void launch(const CornerSearchKernel& kernel, ThreadPool& threads) {
  if (trySearchingBytes(kernel, threads)) return;
  forEachPlaneTile(threads, kernel.image.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(searchTile)(kernel, tile);
  });
}

}  // namespace warpix
#endif
