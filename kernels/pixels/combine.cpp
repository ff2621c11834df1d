#include "kernels/pixels/combine.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/combine.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/pixel_access-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

#include "kernels/pixels/combine_formulas.inl"

/// The compiler vectorises this.
template <CombineOp kOp, class T>
void combineSamples(const T* HWY_RESTRICT a, const T* HWY_RESTRICT b, size_t count, float weight,
                    T* HWY_RESTRICT to) {
  for (size_t i = 0; i < count; ++i) to[i] = combinedSample<kOp>(a[i], b[i], weight);
}

void combineRows(const CombineKernel& kernel, int begin, int end) {
  if (!kernel.isPlain()) return makeRows<CombineFormula>(kernel, begin, end);
  withSampleType(kernel.target.shape.type, [&]<class T>(T) HWY_ATTR {
    withPlainOp(kernel.op, [&](auto op) HWY_ATTR {
      combineSamples<op()>(kernel.source.row<T>(begin), kernel.other.row<T>(begin),
                           kernel.target.stride / sizeof(T) * (end - begin), kernel.weight,
                           kernel.target.row<T>(begin));
    });
  });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(combineRows);

void launch(const CombineKernel& kernel, ThreadPool& threads) {
  threads.forRowBands(kernel.target.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(combineRows)(kernel, begin, end);
  });
}

}  // namespace warpix
#endif
