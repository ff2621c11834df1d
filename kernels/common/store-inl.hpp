// Storing a row of computed values as samples.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_STORE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_STORE_INL
#undef WARPIX_STORE_INL
#else
#define WARPIX_STORE_INL
#endif

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// Stores toSample<To>(value * scale + offset) for exactly `count` values.
template <class To>
void storeRescaled(const float* values, int count, float scale, float offset, To* samples) {
  int i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Ints bits = toSampleBits<To>(hn::LoadU(kFloats, values + i) * scale + offset);
    if constexpr (std::is_same_v<To, float>) {
      hn::StoreU(hn::BitCast(kFloats, bits), kFloats, samples + i);
    } else {
      const hn::Rebind<To, decltype(kInts)> narrow;
      hn::StoreU(hn::DemoteTo(narrow, bits), narrow, samples + i);
    }
  }
  for (; i < count; ++i) samples[i] = toSample<To>(values[i] * scale + offset);
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
