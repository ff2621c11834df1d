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
    const T* row = view.row<T>(y);
    const size_t index = size_t(x) * view.shape.channels + channel;
    const float value = float(row[index]) * (1 / whiteOf(kSampleTypeOf<T>));
    return (empties.possible() && empties.marks(row, index)) || std::isinf(value) ? NAN : value;
  }
};

/// One channel as a plane. Alpha only raises what the plane holds.
template <class T>
struct TakeChannel {
  static constexpr const char* kName = "fusion channel";

  Frame<T> frame;
  int channel;
  Plane plane;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float value = frame(x, y, channel);
    plane(x, y) = frame.empties.isAlpha(channel) ? maxOf(plane(x, y), value) : value;
  }
};

/// Luma, or the mean of other channels than RGB. `saturation`, if it has data, gets the distance of RGB from
/// grey, and 0 for other channels.
template <class T>
struct TakeGrey {
  static constexpr const char* kName = "fusion grey";

  Frame<T> frame;
  int colours;
  Plane grey;
  Plane saturation;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    float squares = 0;
    if (colours == 3) {
      const float red = frame(x, y, 0);
      const float green = frame(x, y, 1);
      const float blue = frame(x, y, 2);
      const float mean = (red + green + blue) * (1.0F / 3);
      squares = (red - mean) * (red - mean) + (green - mean) * (green - mean) + (blue - mean) * (blue - mean);
      grey(x, y) = luma(red, green, blue);
    } else {
      float sum = 0;
      for (int c = 0; c < colours; ++c) sum += frame(x, y, c);
      grey(x, y) = sum / float(colours);
    }
    if (saturation.view.data != nullptr) saturation(x, y) = std::sqrt(squares);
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
#define WARPIX_LAUNCH_FORMULA(Formula, Queue) template void launch(const GridKernel<Formula>&, Queue);
#define WARPIX_LAUNCH_FOR_SAMPLES(T, Queue)    \
  WARPIX_LAUNCH_FORMULA(TakeChannel<T>, Queue) \
  WARPIX_LAUNCH_FORMULA(TakeGrey<T>, Queue)    \
  WARPIX_LAUNCH_FORMULA(PutChannel<T>, Queue)  \
  WARPIX_LAUNCH_FORMULA(Expand<KeepSharper<T>>, Queue)
#define WARPIX_LAUNCH_FOR_VARIANT(kVariant, Queue)          \
  WARPIX_LAUNCH_FORMULA(Reduce<kVariant>, Queue)            \
  WARPIX_LAUNCH_FORMULA(Expand<AddDetail<kVariant>>, Queue) \
  WARPIX_LAUNCH_FORMULA(Expand<Collapse<kVariant>>, Queue)  \
  WARPIX_LAUNCH_FORMULA(WeighExposure<kVariant>, Queue)     \
  WARPIX_LAUNCH_FORMULA(MeasureContrast<kVariant>, Queue)
/// Instantiates a back end's launch() for every formula.
#define WARPIX_LAUNCH_FUSION_FORMULAS(Queue) \
  WARPIX_LAUNCH_FOR_SAMPLES(uint8_t, Queue)  \
  WARPIX_LAUNCH_FOR_SAMPLES(uint16_t, Queue) \
  WARPIX_LAUNCH_FOR_SAMPLES(float, Queue)    \
  WARPIX_LAUNCH_FOR_VARIANT(false, Queue)    \
  WARPIX_LAUNCH_FOR_VARIANT(true, Queue)     \
  WARPIX_LAUNCH_FORMULA(Expand<MixLevels>, Queue)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace warpix::fusion
