// The kernel that finds the least and greatest finite sample of a float image.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// Floats as integers of the same order, which threads can merge in any sequence. All zeros is empty.
struct ValueRange {
  uint32_t invertedLeast = 0;
  uint32_t greatest = 0;

  WARPIX_HD void add(float value) {
    constexpr uint32_t kExponent = 0x7F800000;
    const auto bits = bitCast<uint32_t>(value);
    const uint32_t key = bits ^ (uint32_t(int32_t(bits) >> 31) | kSign);
    const uint32_t ifFinite = 0U - uint32_t((bits & kExponent) != kExponent);
    merge({~key & ifFinite, key & ifFinite});
  }

  WARPIX_HD void merge(const ValueRange& other) {
    invertedLeast = maxOf(invertedLeast, other.invertedLeast);
    greatest = maxOf(greatest, other.greatest);
  }

  bool empty() const { return greatest == 0; }
  float low() const { return valueOf(~invertedLeast); }
  float high() const { return valueOf(greatest); }

 private:
  static constexpr uint32_t kSign = 0x80000000;

  static float valueOf(uint32_t key) { return bitCast<float>((key & kSign) != 0 ? key ^ kSign : ~key); }
};

struct ValueRangeKernel {
  static constexpr const char* kName = "value range";

  ImageView source;
  /// Widened to hold the source's finite samples.
  ValueRange* range;
};

void launch(const ValueRangeKernel& kernel, ThreadPool& threads);
void launch(Batch<ValueRangeKernel> batch, CudaStream stream);

}  // namespace warpix
