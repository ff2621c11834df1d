// Pixels held in whole machine words, as the staged warp reads and blends them.
#pragma once

#include "kernels/filters/runs.cuh"
#include "kernels/warp/warp.hpp"

namespace warpix {

/// A pixel's bytes rounded up to a power of two.
WARPIX_HD constexpr int texelBytes(int pixelBytes) {
  return pixelBytes % 3 == 0 ? pixelBytes / 3 * 4 : pixelBytes;
}

/// Three channels are padded to four; the padding may hold anything.
template <class T, int C>
struct alignas(texelBytes(sizeof(T) * C)) Texel {
  static constexpr int kBytes = texelBytes(sizeof(T) * C);
  using Word = std::conditional_t<kBytes == 1, uint8_t, std::conditional_t<kBytes == 2, uint16_t, uint32_t>>;

  Word words[kBytes / sizeof(Word)];

  __device__ static Texel of(const T* samples) {
    Texel texel{};
#pragma unroll
    for (int c = 0; c < C; ++c) {
      if constexpr (std::is_same_v<T, float>) {
        texel.words[c] = bitCast<uint32_t>(samples[c]);
      } else {
        texel.words[c * sizeof(T) / 4] |= Word(uint32_t(samples[c]) << (c * sizeof(T) % 4 * 8));
      }
    }
    return texel;
  }

  __device__ T operator[](int c) const {
    if constexpr (std::is_same_v<T, float>) {
      return bitCast<float>(words[c]);
    } else {
      return T(words[c * sizeof(T) / 4] >> (c * sizeof(T) % 4 * 8));
    }
  }

  /// Integers become floats by a byte permutation and a subtraction, which is faster than a conversion.
  __device__ float value(int c) const {
    if constexpr (std::is_same_v<T, float>) {
      return (*this)[c];
    } else {
      const unsigned selector = sizeof(T) == 1 ? 0x7440 + c : c % 2 == 0 ? 0x7410 : 0x7432;
      return __uint_as_float(__byte_perm(words[c * sizeof(T) / 4], 0x4B000000, selector)) - 0x1p23F;
    }
  }

  __device__ void storeTo(T* samples) const {
#pragma unroll
    for (int c = 0; c < C; ++c) samples[c] = (*this)[c];
  }
};

/// The Window of warp_formulas.inl, for one pixel.
template <class T, int C, int N>
struct TexelWindow {
  Texel<T, C> taps[N][N];

  __device__ float value(int column, int row, int c) const { return taps[row][column].value(c); }

  __device__ int dot(int column, int row, int c, int weights, int sum) const {
    // One permutation pairs up two channels. The compiler shares it between them.
    const unsigned pairs =
        __byte_perm(taps[row][column].words[0], taps[row][column + 1].words[0], c < 2 ? 0x5140 : 0x7362);
    if (c % 2 == 0) {
      asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(pairs));
    } else {
      asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(pairs));
    }
    return sum;
  }
};

template <class T, int C>
__device__ Texel<T, C> texelOfValues(const float* values) {
  T samples[C];
#pragma unroll
  for (int c = 0; c < C; ++c) samples[c] = toSampleDirectly<T>(values[c]);
  return Texel<T, C>::of(samples);
}

template <class T, int C>
__device__ Texel<T, C> fillTexel(const WarpKernel& kernel) {
  return texelOfValues<T, C>(kernel.fill);
}

template <class T, int C>
__device__ Texel<T, C> texelWithBorder(const WarpKernel& kernel, int x, int y) {
  const ImageShape& shape = kernel.source.shape;
  const int column = borderIndex(x, shape.width, kernel.border);
  const int row = borderIndex(y, shape.height, kernel.border);
  if (column < 0 || row < 0) return fillTexel<T, C>(kernel);
  return Texel<T, C>::of(kernel.source.row<T>(row) + size_t(column) * C);
}

template <class T, int C, int N>
__device__ Texel<T, C> blend(const TexelWindow<T, C, N>& window, Position position) {
  if constexpr (N == 1) {
    return window.taps[0][0];
  } else if constexpr (blendsIntegers(kSampleTypeOf<T>, C)) {
    int levels[C];
    blendIntegers<N>(window, weightOf(position.x), weightOf(position.y), levels);
    uint32_t word = 0;
#pragma unroll
    for (int c = 0; c < C; ++c) word += uint32_t(N == 2 ? levels[c] : clampTo(levels[c], 0, 255)) << (8 * c);
    return {{typename Texel<T, C>::Word(word)}};
  } else {
    float values[C];
    blendFloats<N>(window, fractionOf(position.x), fractionOf(position.y), values);
    return texelOfValues<T, C>(values);
  }
}

}  // namespace warpix
