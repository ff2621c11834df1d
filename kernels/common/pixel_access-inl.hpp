// The vector form of pixel_access.hpp. Like simd-inl.hpp, it is read once per instruction set.
#if defined(WARPIX_PIXEL_ACCESS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WARPIX_PIXEL_ACCESS_INL
#undef WARPIX_PIXEL_ACCESS_INL
#else
#define WARPIX_PIXEL_ACCESS_INL
#endif

#include "kernels/common/load-inl.hpp"
#include "kernels/common/pixel_access.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

/// kLanes neighbouring pixels.
struct PixelRun {
  using Real = Floats;

  int x;
  int y;

  static HWY_INLINE Floats all(float value) { return hn::Set(kFloats, value); }
  template <class Function>
  static HWY_INLINE Floats each(Floats values, const Function& function) {
    HWY_ALIGN float lanes[kLanes];
    hn::Store(values, kFloats, lanes);
    WARPIX_NO_UNROLL
    for (float& lane : lanes) lane = function(lane);
    return hn::Load(kFloats, lanes);
  }

  HWY_INLINE Floats load(const ImageView& image, int channel) const {
    const SampleType type = image.shape.type;
    const Floats samples = type == SampleType::U8    ? loadSamples<uint8_t>(image, channel)
                           : type == SampleType::U16 ? loadSamples<uint16_t>(image, channel)
                                                     : loadSamples<float>(image, channel);
    if (!mayHaveGaps(image.shape)) return samples;
    return choose(samples == all(image.shape.noData()), all(NAN), samples);
  }

  HWY_INLINE void store(const ImageView& image, int channel, Floats values) const {
    if (mayHaveGaps(image.shape)) {
      HWY_ALIGN float lanes[kLanes];
      hn::Store(values, kFloats, lanes);
      WARPIX_NO_UNROLL
      for (int i = 0; i < kLanes; ++i) OnePixel{x + i, y}.store(image, channel, lanes[i]);
    } else if (image.shape.type == SampleType::U8) {
      storeSamples<uint8_t>(image, channel, values);
    } else if (image.shape.type == SampleType::U16) {
      storeSamples<uint16_t>(image, channel, values);
    } else {
      storeSamples<float>(image, channel, values);
    }
  }

 private:
  template <class T>
  HWY_INLINE Floats loadSamples(const ImageView& image, int channel) const {
    const int channels = image.shape.channels;
    const T* first = image.row<T>(y) + size_t(x) * channels + channel;
    if (channels == 1) return loadAs(kFloats, first);
    // A narrower sample is the low part of a word, whose rest is within the buffer's slack.
    const Ints words = hn::GatherOffset(kInts, reinterpret_cast<const int32_t*>(first),
                                        hn::Iota(kInts, 0) * int32_t(channels * sizeof(T)));
    if constexpr (std::is_same_v<T, float>) {
      return hn::BitCast(kFloats, words);
    } else {
      return hn::ConvertTo(kFloats, words & int32_t(whiteOf(kSampleTypeOf<T>)));
    }
  }

  template <class T>
  HWY_INLINE void storeSamples(const ImageView& image, int channel, Floats values) const {
    const size_t channels = image.shape.channels;
    T* first = image.row<T>(y) + x * channels + channel;
    HWY_ALIGN T lanes[kLanes];
    T* to = channels == 1 ? first : lanes;
    if constexpr (std::is_same_v<T, float>) {
      hn::StoreU(hn::BitCast(kFloats, toSampleBits<T>(values)), kFloats, to);
    } else {
      const hn::Rebind<T, decltype(kInts)> narrow;
      hn::StoreU(hn::DemoteTo(narrow, toSampleBits<T>(values)), narrow, to);
    }
    if (channels == 1) return;
    for (int i = 0; i < kLanes; ++i) first[i * channels] = lanes[i];
  }
};

/// Calls `visit` with runs, and then single pixels, that cover a row.
template <class Visit>
HWY_INLINE void forPixelsOfRow(int width, int y, const Visit& visit) {
  int x = 0;
  for (; x + kLanes <= width; x += kLanes) visit(PixelRun{x, y});
  for (; x < width; ++x) visit(OnePixel{x, y});
}

/// The kernel is a copy, so that the compiler knows that no store changes it.
template <class Formula, class Kernel>
void makeRows(const Kernel kernel, int begin, int end) {
  for (int y = begin; y < end; ++y)
    forPixelsOfRow(kernel.target.shape.width, y,
                   [&](auto pixels) HWY_ATTR { Formula::make(kernel, pixels); });
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
