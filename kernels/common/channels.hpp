// The kernels that rearrange channels and gaps, so that other kernels need to know of neither.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/no_data.hpp"

namespace warpix {

/// Copies `count` channels between images of one size and depth. If the target has alpha, that becomes the
/// source's alpha, or without one opaque except where all channels are gaps.
struct CopyChannelsKernel {
  static constexpr const char* kName = "copy channels";

  ImageView source;
  ImageView target;
  int count;
  /// The first channel on either side.
  int from = 0;
  int to = 0;
  /// Between the source's channels. 0 repeats the first.
  int step = 1;
  /// If not null, a byte for each row, which becomes 1 if the row has alpha that is not opaque.
  uint8_t* translucentRows = nullptr;

  template <class T>
  WARPIX_HD void makePixel(int x, int y) const {
    const int channels = source.shape.channels;
    const T* in = source.row<T>(y) + size_t(x) * channels;
    T* out = target.row<T>(y) + size_t(x) * target.shape.channels;
    for (int c = 0; c < count; ++c) out[to + c] = in[from + c * step];
    const T white = T(whiteOf(kSampleTypeOf<T>));
    if (translucentRows != nullptr && !(in[channels - 1] >= white)) translucentRows[y] = 1;
    if (!target.shape.hasAlpha()) return;
    bool gap = true;
    for (int c = 0; c < channels && gap; ++c) gap = NoData::of(source.shape).marks(float(in[c]));
    out[target.shape.channels - 1] = source.shape.hasAlpha() ? in[channels - 1] : gap ? T(0) : white;
  }
};

/// Converts samples between images of one size and of any depths, apart from the source's gaps.
struct GapKernel {
  static constexpr const char* kName = "gaps";

  ImageView source;
  /// Samples that are no gap keep clear of its no-data value.
  ImageView target;
  /// What gaps become.
  float gap = 0;
  /// The others become value * scale, or 1 under `counts`.
  float scale = 1;
  bool counts = false;
  /// If it has data, floats that values are divided by. Less than `leastWeight` makes a gap.
  ImageView weights;
  float leastWeight = 0;
  /// If it has data, its gaps count too.
  ImageView earlier;

  template <class T>
  WARPIX_HD void makePixel(int x, int y) const {
    const size_t channels = source.shape.channels;
    for (size_t i = x * channels; i < (x + size_t(1)) * channels; ++i) {
      float value = valueAt(source, y, i);
      bool isGap = NoData::of(source.shape).marks(value) ||
                   (earlier.data != nullptr && NoData::of(earlier.shape).marks(valueAt(earlier, y, i)));
      if (weights.data != nullptr) {
        const float weight = weights.row<float>(y)[i];
        isGap = isGap || !(weight >= leastWeight);
        value /= weight;
      }
      target.row<T>(y)[i] = isGap
                                ? toSample<T>(gap)
                                : NoData::of(target.shape).avoidedBy(toSample<T>(counts ? 1 : value * scale));
    }
  }

  static WARPIX_HD float valueAt(const ImageView& image, int y, size_t sample) {
    if (image.shape.type == SampleType::U8) return image.row<uint8_t>(y)[sample];
    if (image.shape.type == SampleType::U16) return image.row<uint16_t>(y)[sample];
    return image.row<float>(y)[sample];
  }
};

void launch(const CopyChannelsKernel& kernel, ThreadPool& threads);
void launch(Batch<CopyChannelsKernel> batch, CudaStream stream);
void launch(const GapKernel& kernel, ThreadPool& threads);
void launch(Batch<GapKernel> batch, CudaStream stream);

}  // namespace warpix
