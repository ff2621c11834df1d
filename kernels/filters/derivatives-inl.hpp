// The formulas of kernels/filters/derivatives.hpp for Highway vectors.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_DERIVATIVES_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_DERIVATIVES_INL
#undef WARPIX_DERIVATIVES_INL
#else
#define WARPIX_DERIVATIVES_INL
#endif

#include "kernels/common/simd-inl.hpp"
#include "kernels/filters/derivatives.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

HWY_INLINE Floats rootOf(Floats value) { return hn::Sqrt(value); }

HWY_INLINE Floats pickConstant(hn::Mask<hn::ScalableTag<float>> condition, float ifTrue, float otherwise) {
  return hn::IfThenElse(condition, hn::Set(kFloats, ifTrue), hn::Set(kFloats, otherwise));
}

#include "kernels/filters/derivative_formulas.inl"

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
