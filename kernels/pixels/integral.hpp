// The kernel that makes an integral image, or summed-area table (Crow 1984).
#pragma once

#include "kernels/common/no_data.hpp"

namespace warpix {

template <class T>
using IntegralSum = std::conditional_t<std::is_same_v<T, float>, double, int64_t>;

/// Sums each channel down the columns and then along the rows. Floats are added in just that order.
struct IntegralKernel {
  static constexpr const char* kName = "integral";
  static constexpr int kBandRows = 8;
  static constexpr int kGroups = 32;

  ImageView source;
  /// An IntegralSum for each sample, with no padding.
  void* sums;
  /// For a GPU: scratchRows() rows.
  int64_t* scratch;

  WARPIX_HD size_t rowSamples() const { return size_t(source.shape.width) * source.shape.channels; }
  template <class T>
  WARPIX_HD IntegralSum<T>* row(int y) const {
    return static_cast<IntegralSum<T>*>(sums) + y * rowSamples();
  }

  /// A GPU cuts integer images into bands of rows, and those into kGroups groups.
  WARPIX_HD int bands() const { return divideRoundingUp(source.shape.height, kBandRows); }
  WARPIX_HD int bandsPerGroup() const { return divideRoundingUp(bands(), kGroups); }
  WARPIX_HD int scratchRows() const { return bands() + divideRoundingUp(bands(), bandsPerGroup()); }
};

void launch(const IntegralKernel& kernel, ThreadPool& threads);
void launch(const IntegralKernel& kernel, CudaStream stream);

/// Gaps and NaN count as 0.
template <class T>
class Summand {
 public:
  WARPIX_HD explicit Summand(const ImageShape& shape) {
    const float gap = shape.noData();
    const bool holds = std::is_same_v<T, float> || float(toSample<T>(gap)) == gap;
    gap_ = mayHaveGaps(shape) && holds ? toSample<T>(gap) : 0;
  }

  WARPIX_HD T operator()(T sample) const {
    return sample == gap_ || (std::is_same_v<T, float> && std::isnan(float(sample))) ? 0 : sample;
  }

 private:
  T gap_;
};

/// Infinities of both signs add up to NaN.
template <class Sum>
WARPIX_HD Sum storedSum(Sum sum) {
  if constexpr (std::is_same_v<Sum, double>) {
    if (std::isnan(sum)) return bitCast<double>(uint64_t(0x7FF8) << 48);
  }
  return sum;
}

}  // namespace warpix
