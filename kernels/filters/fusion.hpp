// The formulas of focus stacking and exposure fusion. In planes, white is 1 and empty samples are NaN.
#pragma once

#include "kernels/filters/empties.hpp"
#include "kernels/filters/fusion_pyramid.hpp"

namespace warpix::fusion {

template <class T>
struct Frame {
  ImageView view;
  Empties empties;

  /// Infinities count as empty, since they would spread over a whole pyramid.
  WARPIX_HD float operator()(int x, int y, int channel) const {
    const T* pixel = view.row<T>(y) + size_t(x) * view.shape.channels;
    const float sample = pixel[channel];
    if constexpr (std::is_same_v<T, float>) {
      return empties.marks(pixel, channel) || std::isinf(sample) ? NAN : sample;
    } else {
      // Empties::marks without branches, so that loops vectorise. Nothing equals NaN.
      const float gap = empties.noData.present ? empties.noData.value : NAN;
      const float transparent = empties.pixelSamples != 0 ? 0 : NAN;
      const float last = pixel[view.shape.channels - 1];
      return choose(last == transparent, NAN,
                    choose(sample == gap, NAN, sample * (1 / whiteOf(kSampleTypeOf<T>))));
    }
  }
};

/// One channel as a plane. Under `kRaises`, the plane keeps what is greater.
template <class T, bool kRaises>
struct TakeChannel {
  static constexpr const char* kName = "fusion channel";

  Frame<T> frame;
  int channel;
  Plane plane;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float value = frame(x, y, channel);
    plane(x, y) = kRaises ? maxOf(plane(x, y), value) : value;
  }
};

/// Luma and the distance from grey, or without `kRgb` the mean of the channels and 0.
template <class T, bool kRgb>
struct TakeGrey {
  static constexpr const char* kName = "fusion grey";

  Frame<T> frame;
  Plane grey;
  Plane saturation;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    if constexpr (kRgb) {
      const float red = frame(x, y, 0);
      const float green = frame(x, y, 1);
      const float blue = frame(x, y, 2);
      const float mean = (red + green + blue) * (1.0F / 3);
      saturation(x, y) = std::sqrt((red - mean) * (red - mean) + (green - mean) * (green - mean) +
                                   (blue - mean) * (blue - mean));
      grey(x, y) = luma(red, green, blue);
    } else {
      const int colours = frame.view.shape.colourChannels();
      float sum = 0;
      for (int c = 0; c < colours; ++c) sum += frame(x, y, c);
      saturation(x, y) = 0;
      grey(x, y) = sum / float(colours);
    }
  }
};

/// Writes a plane into one channel of an image.
template <class T>
struct PutChannel {
  static constexpr const char* kName = "fusion result";

  Plane plane;
  ImageView target;
  int channel;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float value = plane(x, y) * whiteOf(kSampleTypeOf<T>);
    target.row<T>(y)[size_t(x) * target.shape.channels + channel] =
        std::isnan(value) ? emptySample<T>(target.shape)
                          : NoData::of(target.shape).avoidedBy(toSample<T>(value));
  }
};

/// Mertens's weight, as contrast times saturation. It is added to `totals`, or under `kShare` divided by
/// them, which replaces the saturation.
template <bool kShare>
struct WeighExposure {
  static constexpr const char* kName = "exposure weights";
  /// Lets contrast decide between pixels that have no colour.
  static constexpr float kLeastSaturation = 1e-4F;
  /// OpenCV's. Frames that are all flat get equal shares.
  static constexpr float kLeastWeight = 1e-12F;
  /// Not 0, because the pixel's other bands may be there.
  static constexpr float kEmptyWeight = 1e-20F;
  static constexpr float kMostWeight = 1e12F;

  Plane grey;
  Plane saturation;
  Plane totals;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float product = grey.contrast<kInside>(x, y) * (saturation(x, y) + kLeastSaturation);
    const float limited = clampTo(product, 0.0F, kMostWeight) + kLeastWeight;
    const float weight = choose(std::isnan(grey(x, y)), kEmptyWeight, limited);
    if constexpr (kShare) {
      saturation(x, y) = weight / totals(x, y);
    } else {
      totals(x, y) += weight;
    }
  }
};

/// A plane's contrast, which under `kAdds` is added to what the target holds.
template <bool kAdds>
struct MeasureContrast {
  static constexpr const char* kName = "focus contrast";

  Plane grey;
  Plane target;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float contrast = grey.contrast<kInside>(x, y);
    target(x, y) = kAdds ? target(x, y) + contrast : contrast;
  }
};

/// Copies a frame's samples into `kept` where it is sharper than `best`, or `kept` is empty. Alpha becomes
/// the greatest.
template <class T>
struct KeepSharper {
  static constexpr const char* kName = "focus choice";

  Frame<T> frame;
  ImageView kept;
  Plane best;

  WARPIX_HD void operator()(int x, int y, float sharpness) const {
    const Empties& empties = frame.empties;
    const bool sharper = sharpness > best(x, y);
    if (!sharper && !empties.possible()) return;
    const int channels = kept.shape.channels;
    const T* in = frame.view.template row<T>(y) + size_t(x) * channels;
    T* out = kept.row<T>(y) + size_t(x) * channels;
    bool present = false;
    if (empties.pixelSamples != 0) {
      if (empties.marks(in, 0)) return;
      const bool fills = empties.marks(out, 0);
      const int alpha = channels - 1;
      for (int c = 0; c < alpha && (sharper || fills); ++c) out[c] = in[c];
      out[alpha] = fills ? in[alpha] : maxOf(out[alpha], in[alpha]);
      present = true;
    } else {
      for (int c = 0; c < channels; ++c) {
        if (empties.marks(in, c)) continue;
        if (sharper || empties.marks(out, c)) out[c] = in[c];
        present = true;
      }
    }
    if (sharper && present) best(x, y) = sharpness;
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name types.
#define WARPIX_LAUNCH_FORMULA(Queue, ...) template void launch(const GridKernel<__VA_ARGS__>&, Queue);
#define WARPIX_LAUNCH_FOR_SAMPLES(Queue, T)           \
  WARPIX_LAUNCH_FORMULA(Queue, TakeChannel<T, false>) \
  WARPIX_LAUNCH_FORMULA(Queue, TakeChannel<T, true>)  \
  WARPIX_LAUNCH_FORMULA(Queue, TakeGrey<T, false>)    \
  WARPIX_LAUNCH_FORMULA(Queue, TakeGrey<T, true>)     \
  WARPIX_LAUNCH_FORMULA(Queue, PutChannel<T>)         \
  WARPIX_LAUNCH_FORMULA(Queue, Expand<KeepSharper<T>>)
#define WARPIX_LAUNCH_FOR_VARIANT(Queue, kVariant)          \
  WARPIX_LAUNCH_FORMULA(Queue, Reduce<kVariant>)            \
  WARPIX_LAUNCH_FORMULA(Queue, Expand<AddDetail<kVariant>>) \
  WARPIX_LAUNCH_FORMULA(Queue, Expand<Collapse<kVariant>>)  \
  WARPIX_LAUNCH_FORMULA(Queue, WeighExposure<kVariant>)     \
  WARPIX_LAUNCH_FORMULA(Queue, MeasureContrast<kVariant>)
/// Instantiates a back end's launch() for every formula.
#define WARPIX_LAUNCH_FUSION_FORMULAS(Queue) \
  WARPIX_LAUNCH_FOR_SAMPLES(Queue, uint8_t)  \
  WARPIX_LAUNCH_FOR_SAMPLES(Queue, uint16_t) \
  WARPIX_LAUNCH_FOR_SAMPLES(Queue, float)    \
  WARPIX_LAUNCH_FOR_VARIANT(Queue, false)    \
  WARPIX_LAUNCH_FOR_VARIANT(Queue, true)     \
  WARPIX_LAUNCH_FORMULA(Queue, Expand<MixLevels>)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace warpix::fusion
