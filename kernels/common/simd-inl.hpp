// Lets a formula that is a template over its number type run on Highway vectors as it does on scalars.
// Include it after <hwy/highway.h>; like that header, it is read once per instruction set.
#if defined(WARPIX_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_SIMD_INL
#undef WARPIX_SIMD_INL
#else
#define WARPIX_SIMD_INL
#endif

#include <hwy/highway.h>

#include "kernels/common/sample.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<int32_t> kInts;
constexpr int kLanes = int(hn::MaxLanes(kFloats));
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;

// Arithmetic between a vector and a scalar of its lane type. None of it fuses.
#define WARPIX_MIXED_OPERATOR(op)                                   \
  template <class V>                                                \
  HWY_INLINE V operator op(V vector, typename V::PrivateT scalar) { \
    return vector op hn::Set(hn::DFromV<V>(), scalar);              \
  }                                                                 \
  template <class V>                                                \
  HWY_INLINE V operator op(typename V::PrivateT scalar, V vector) { \
    return hn::Set(hn::DFromV<V>(), scalar) op vector;              \
  }
WARPIX_MIXED_OPERATOR(+)
WARPIX_MIXED_OPERATOR(-)
WARPIX_MIXED_OPERATOR(*)
WARPIX_MIXED_OPERATOR(/)
WARPIX_MIXED_OPERATOR(&)
#undef WARPIX_MIXED_OPERATOR

template <class V, class = typename V::PrivateT>
HWY_INLINE V operator>>(V vector, int bits) {
  return hn::ShiftRightSame(vector, bits);
}

template <class V, class = typename V::PrivateT>
HWY_INLINE V operator<<(V vector, int bits) {
  return hn::ShiftLeftSame(vector, bits);
}

template <class V>
HWY_INLINE auto operator>(V vector, typename V::PrivateT scalar) {
  return hn::Gt(vector, hn::Set(hn::DFromV<V>(), scalar));
}

using warpix::choose;

template <class V>
HWY_INLINE V choose(hn::Mask<hn::DFromV<V>> condition, V ifTrue, V ifFalse) {
  return hn::IfThenElse(condition, ifTrue, ifFalse);
}

/// toSample<T> for each lane: the integer's value, or the float's bits.
template <class T>
HWY_INLINE Ints toSampleBits(Floats value) {
  if constexpr (std::is_same_v<T, float>) {
    const Floats nan = hn::BitCast(kFloats, hn::Set(kInts, int32_t(kCanonicalNanBits)));
    return hn::BitCast(kInts, hn::IfThenElse(hn::IsNaN(value), nan, value));
  } else {
    const Floats raised = value + 0.5F;
    const Floats positive = hn::IfThenElseZero(raised > 0.0F, raised);
    return hn::ConvertTo(kInts, hn::Min(positive, hn::Set(kFloats, whiteOf(kSampleTypeOf<T>))));
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
