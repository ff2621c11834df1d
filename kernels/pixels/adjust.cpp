#include "kernels/pixels/adjust.hpp"

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/adjust.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/pixel_access-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

#include "kernels/pixels/adjust_formulas.inl"

void adjustRows(const AdjustKernel& kernel, int begin, int end) {
  makeRows<AdjustFormula>(kernel, begin, end);
}

/// A byte shuffle looks up 16 entries, and gives 0 for an index from 128 on. So each half of the table is
/// held as the XORs of its neighbouring sixteens, and those up to a byte's own add up to its entry.
void mapByteRows(const AdjustKernel& kernel, const uint8_t* table, int begin, int end) {
  const hn::ScalableTag<uint8_t> bytes;
  const hn::RebindToSigned<decltype(bytes)> signedBytes;
  HWY_ALIGN uint8_t steps[256];
  for (int level = 0; level < 256; ++level)
    steps[level] = table[level] ^ (level % 128 < 16 ? 0 : table[level - 16]);
  const uint8_t* from = kernel.source.row(begin);
  uint8_t* to = kernel.target.row(begin);
  const size_t count = kernel.source.stride * (end - begin);
  size_t i = 0;
  for (; i + hn::Lanes(bytes) <= count; i += hn::Lanes(bytes)) {
    auto entries = hn::Zero(bytes);
    for (int half = 0; half < 256; half += 128) {
      auto index =
          hn::BitCast(signedBytes, hn::Xor(hn::LoadU(bytes, from + i), hn::Set(bytes, uint8_t(half))));
      WARPIX_UNROLL
      for (int first = half; first < half + 128; first += 16) {
        // Only x86 takes an index modulo 16 by itself.
        const auto within = HWY_ARCH_X86 ? index : hn::And(index, hn::Set(signedBytes, int8_t(0x8F)));
        entries = hn::Xor(entries, hn::TableLookupBytesOr0(hn::LoadDup128(bytes, steps + first),
                                                           hn::BitCast(bytes, within)));
        index = hn::SaturatedSub(index, hn::Set(signedBytes, 16));
      }
    }
    hn::StoreU(entries, bytes, to + i);
  }
  for (; i < count; ++i) to[i] = table[from[i]];
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(adjustRows);
HWY_EXPORT(mapByteRows);

void launch(const AdjustKernel& kernel, ThreadPool& threads) {
  if (kernel.mapsBytes()) {
    uint8_t table[256];
    for (int level = 0; level < 256; ++level) table[level] = adjustedByte(kernel, level);
    return threads.forRowBands(kernel.source.shape, [&](int begin, int end) {
      HWY_DYNAMIC_DISPATCH(mapByteRows)(kernel, table, begin, end);
    });
  }
  AdjustKernel flat = kernel;
  if (kernel.treatsSamplesAlike()) {
    flat.source = asOneChannel(kernel.source);
    flat.target = asOneChannel(kernel.target);
  }
  threads.forRowBands(kernel.source.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(adjustRows)(flat, begin, end);
  });
}

}  // namespace warpix
#endif
