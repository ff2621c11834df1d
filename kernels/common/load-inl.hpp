// Loading samples of any type as real numbers. Like simd-inl.hpp, it is read once per instruction set.
#if defined(WARPIX_LOAD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_LOAD_INL
#undef WARPIX_LOAD_INL
#else
#define WARPIX_LOAD_INL
#endif

#include "kernels/common/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// A vector of floats from samples of any type, or of doubles from floats, at any alignment.
template <class D, class T>
HWY_INLINE hn::Vec<D> loadAs(D reals, const T* samples) {
  const auto stored = hn::LoadU(hn::Rebind<T, D>(), samples);
  if constexpr (std::is_same_v<T, hn::TFromD<D>>) {
    return stored;
  } else if constexpr (std::is_same_v<T, float>) {
    return hn::PromoteTo(reals, stored);
  } else {
    return hn::ConvertTo(reals, hn::PromoteTo(hn::RebindToSigned<D>(), stored));
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
