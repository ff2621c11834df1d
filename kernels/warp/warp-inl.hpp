// Finding and loading the taps of a row of samples, for the warp and its antialiased form.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_WARP_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_WARP_INL
#undef WARPIX_WARP_INL
#else
#define WARPIX_WARP_INL
#endif

#include "kernels/common/simd-inl.hpp"
#include "kernels/warp/warp_tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

#include "kernels/warp/warp_formulas.inl"

constexpr int kTileWidth = WarpTile::kMaxWidth;

/// For one row of a tile: each sample's first tap in a block, and its fractions of kPositionBits bits.
/// Entries past the row's end, up to a whole vector, repeat the last sample.
struct RowTaps {
  alignas(64) int32_t offset[kTileWidth];
  alignas(64) int32_t fractionX[kTileWidth];
  alignas(64) int32_t fractionY[kTileWidth];
};

/// Writes `count` pixels of one sample each, rounded up to whole vectors.
using RowSampler = void (*)(Block block, const RowTaps& taps, int count, uint8_t* pixels);

/// A tile with antialiasing. `footprint` holds all of its samples' taps, and `whole`, if given, holds that.
void averageTile(const WarpKernel& kernel, const WarpTile& tile, const Footprint& footprint,
                 const std::optional<Block>& whole, RowSampler sampler);

/// Positions by doubles, as the column and row of each sample's first tap within a footprint.
class ProjectedRows {
 public:
  /// A footprint's sides must be shorter.
  static constexpr int64_t kSideLimit = 1 << 20;

  ProjectedRows(const WarpKernel& kernel, const Footprint& footprint) {
    const int before = tapsBefore(int(kernel.interpolation));
    std::copy_n(kernel.inverse, 9, inverse_);
    biasX_ = 0x1p52 - (footprint.left + before) * 0x1p32;
    biasY_ = 0x1p52 - (footprint.top + before) * 0x1p32;
  }

  /// Calls `visit(i, columns, rows)` for each vector of the `count` samples from (x + shift, y) on, and sets
  /// their fractions.
  template <class Visitor>
  HWY_INLINE void locate(int x, double shift, double y, int count, RowTaps& HWY_RESTRICT taps,
                         Visitor visit) const {
    const hn::ScalableTag<double> doubles;
    const auto steps = hn::Iota(doubles, x);
    const auto last = hn::Set(doubles, x + count - 1);
    for (int i = 0; i < count; i += kLanes) {
      // The bias leaves the position in the low 52 bits of a double, with 32 of them for the fraction.
      Ints bitsX[2];
      Ints bitsY[2];
      WARPIX_UNROLL
      for (int half = 0; half < 2; ++half) {
        const auto centres = hn::Min(steps + (i + half * 0.5 * kLanes), last);
        const auto point = HWY_NAMESPACE::project(inverse_, centres + shift, hn::Set(doubles, y));
        bitsX[half] = hn::BitCast(kInts, hn::Floor(point.x * 0x1p32) + biasX_);
        bitsY[half] = hn::BitCast(kInts, hn::Floor(point.y * 0x1p32) + biasY_);
      }
      hn::Store(fractions(bitsX), kInts, taps.fractionX + i);
      hn::Store(fractions(bitsY), kInts, taps.fractionY + i);
      visit(i, wholes(bitsX), wholes(bitsY));
    }
  }

  /// For a block that starts at the footprint's corner.
  HWY_INLINE void locate(int x, double shift, double y, int count, const Block block, RowTaps& taps) const {
    locate(x, shift, y, count, taps, [&](int i, Ints columns, Ints rows) HWY_ATTR {
      hn::Store(rows * block.stride + columns * block.pixelBytes, kInts, taps.offset + i);
    });
  }

 private:
  static HWY_INLINE Ints wholes(const Ints (&bits)[2]) {
    return hn::ConcatOdd(kInts, bits[1], bits[0]) & int32_t(kSideLimit - 1);
  }
  static HWY_INLINE Ints fractions(const Ints (&bits)[2]) {
    return (hn::ConcatEven(kInts, bits[1], bits[0]) >> (32 - kPositionBits)) & ((1 << kPositionBits) - 1);
  }

  double inverse_[9];
  double biasX_;
  double biasY_;
};

/// 16 bytes from every fourth offset.
template <class D>
HWY_INLINE hn::Vec<D> loadQuads(D words, const uint8_t* first, const int32_t* offsets) {
  if constexpr (hn::MaxLanes(D()) == 4) {
    return hn::BitCast(words, hn::LoadU(hn::Repartition<uint8_t, D>(), first + *offsets));
  } else {
    const hn::Half<D> half;
    return hn::Combine(words, loadQuads(half, first, offsets + hn::MaxLanes(half)),
                       loadQuads(half, first, offsets));
  }
}

/// The Window of warp_formulas.inl, for a vector of pixels: each row of taps as it lies in memory.
/// Wide loads and a transposition beat gather instructions, by far where those are microcoded.
template <class T, int C, int N>
class GatheredWindow {
 public:
  HWY_INLINE GatheredWindow(const Block& block, const int32_t* offsets) {
    const hn::ScalableTag<int64_t> pairs;
    WARPIX_UNROLL
    for (int row = 0; row < N; ++row) {
      WARPIX_UNROLL
      for (int word = 0; word < kWords; word += 4) {
        const uint8_t* first = block.pixels + row * block.stride + 4 * word;
        Ints quads[4];
        WARPIX_UNROLL
        for (int i = 0; i < 4; ++i) quads[i] = loadQuads(kInts, first, offsets + i);
        WARPIX_UNROLL
        for (int half = 0; half < 2; ++half) {
          const auto joined = [&](Ints a, Ints b) HWY_ATTR {
            return hn::BitCast(
                pairs, half == 0 ? hn::InterleaveLower(kInts, a, b) : hn::InterleaveUpper(kInts, a, b));
          };
          const auto near = joined(quads[0], quads[1]);
          const auto far = joined(quads[2], quads[3]);
          words_[row][word + 2 * half] = hn::BitCast(kInts, hn::InterleaveLower(pairs, near, far));
          words_[row][word + 2 * half + 1] = hn::BitCast(kInts, hn::InterleaveUpper(pairs, near, far));
        }
      }
    }
  }

  HWY_INLINE Floats value(int column, int row, int c) const {
    const int byte = (column * C + c) * int(sizeof(T));
    const Ints word = words_[row][byte / 4];
    if constexpr (std::is_same_v<T, float>) return hn::BitCast(kFloats, word);
    return hn::ConvertTo(kFloats, (word >> (byte % 4 * 8)) & int32_t(whiteOf(kSampleTypeOf<T>)));
  }

  HWY_INLINE Ints dot(int column, int row, int c, Ints weights, Ints sum) const {
    const int first = column * C + c;
    const int second = first + C;
    const Ints pairs = first / 4 == second / 4 ? pick(row, first / 4, first % 4, second % 4)
                                               : hn::Or(pick(row, first / 4, first % 4, kNoByte),
                                                        pick(row, second / 4, kNoByte, second % 4));
    const hn::ScalableTag<int16_t> shorts;
    Ints odd = hn::Zero(kInts);
    const Ints even = hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(shorts, pairs),
                                                    hn::BitCast(shorts, weights), hn::Zero(kInts), odd);
    return sum + hn::RearrangeToOddPlusEven(even, odd);
  }

 private:
  static constexpr int kWords = roundUpTo<int>(N * C * sizeof(T), 16) / 4;
  static constexpr uint32_t kNoByte = 0x80;

  /// Two bytes of a word, as the halves of each lane.
  HWY_INLINE Ints pick(int row, int word, uint32_t low, uint32_t high) const {
    const uint32_t lane = low | kNoByte << 8 | high << 16 | kNoByte << 24;
    alignas(16) const uint32_t bytes[4] = {lane, lane + 0x040004, lane + 0x080008, lane + 0x0C000C};
    const hn::ScalableTag<uint32_t> words;
    return hn::TableLookupBytesOr0(words_[row][word], hn::BitCast(kInts, hn::LoadDup128(words, bytes)));
  }

  Ints words_[N][kWords];
};

HWY_INLINE Floats fractionsAt(const int32_t* bits) {
  return hn::ConvertTo(kFloats, hn::Load(kInts, bits)) * (1.0F / (1 << kPositionBits));
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
