// Wide loads and stores for a thread that works on a run of adjacent samples.
#pragma once

#include "kernels/filters/derivatives.hpp"

namespace warpix {

/// A run is made of whole groups of this many samples, and starts at a multiple of it.
constexpr int kGroupSamples = 4;

/// The four samples at an aligned address. Integers become floats by a byte permutation and a subtraction,
/// which have several times the throughput of a conversion.
template <class T>
__device__ __forceinline__ void loadGroup(const T* samples, float* values) {
  const auto widened = [](uint32_t word, uint32_t selector) {
    return __uint_as_float(__byte_perm(word, 0x4B000000, selector)) - 0x1p23F;
  };
  float4 group;
  if constexpr (sizeof(T) == 1) {
    const uint32_t word = *reinterpret_cast<const uint32_t*>(samples);
    group = {widened(word, 0x7440), widened(word, 0x7441), widened(word, 0x7442), widened(word, 0x7443)};
  } else if constexpr (sizeof(T) == 2) {
    const auto [low, high] = *reinterpret_cast<const uint2*>(samples);
    group = {widened(low, 0x7410), widened(low, 0x7432), widened(high, 0x7410), widened(high, 0x7432)};
  } else {
    group = *reinterpret_cast<const float4*>(samples);
  }
  values[0] = group.x;
  values[1] = group.y;
  values[2] = group.z;
  values[3] = group.w;
}

/// kSamples samples as floats, in registers. With kMargins it can be indexed a group beyond either end.
template <int kSamples, bool kMargins>
struct Run {
  static constexpr int kMargin = kMargins ? kGroupSamples : 0;

  float values[kSamples + 2 * kMargin];

  template <class T>
  __device__ __forceinline__ explicit Run(const T* samples) {
#pragma unroll
    for (int i = 0; i < kSamples + 2 * kMargin; i += kGroupSamples)
      loadGroup(samples + i - kMargin, values + i);
  }

  __device__ __forceinline__ const float& operator[](int index) const { return values[kMargin + index]; }
};

/// toSample<To>, in one instruction for integers: the GPU's conversion saturates and takes NaN to 0 by
/// itself.
template <class To>
__device__ __forceinline__ To toSampleDirectly(float value) {
  if constexpr (std::is_same_v<To, float>) {
    return toSample<float>(value);
  } else {
    uint32_t sample;
    if constexpr (sizeof(To) == 1) {
      asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(sample) : "f"(value + 0.5F));
    } else {
      asm("cvt.rzi.u16.f32 %0, %1;" : "=r"(sample) : "f"(value + 0.5F));
    }
    return To(sample);
  }
}

/// Stores up to 16 bytes at once, from `sample` on, which is a multiple of kCount and lies within the row.
/// The rest may lie in the row's padding.
template <class To, int kCount>
__device__ __forceinline__ void storeGroupAs(const ScaledTarget& target, int y, size_t sample,
                                             const float* values) {
  struct alignas(kCount * sizeof(To)) Group {
    To samples[kCount];
  } group;
#pragma unroll
  for (int i = 0; i < kCount; ++i)
    group.samples[i] = toSampleDirectly<To>(values[i] * target.scale + target.offset);
  *reinterpret_cast<Group*>(target.view.row<To>(y) + sample) = group;
}

/// The same at the target's own depth.
template <int kCount>
__device__ __forceinline__ void storeGroup(const ScaledTarget& target, int y, size_t sample,
                                           const float* values) {
  if (target.view.shape.type == SampleType::F32) {
    storeGroupAs<float, kCount>(target, y, sample, values);
  } else if (target.view.shape.type == SampleType::U8) {
    storeGroupAs<uint8_t, kCount>(target, y, sample, values);
  } else {
    storeGroupAs<uint16_t, kCount>(target, y, sample, values);
  }
}

}  // namespace warpix
