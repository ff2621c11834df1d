// The formulas that lay warped images into a piece of a mosaic. Their planes are those of fusion.hpp.
#pragma once

#include "kernels/filters/fusion.hpp"

namespace warpix::fusion {

/// The factor that undoes vignetting, as a polynomial in the square of the distance from an image's centre,
/// which is 1 in the corners.
struct Vignetting {
  static constexpr int kTerms = 3;

  float terms[kTerms] = {};

  WARPIX_HD float at(float square) const {
    return 1 + square * (terms[0] + square * (terms[1] + square * terms[2]));
  }
};

/// An image's priority falls from 1 at its centre towards its edges, and is 0 outside.
struct PlaceImage {
  static constexpr const char* kName = "mosaic priorities";
  /// Keeps the edge itself above 0.
  static constexpr float kLeastPriority = 1e-9F;

  /// From the grid to the image, whose outer edges are at -1 and 1.
  float toImage[9];
  /// The share of the width in the square of the diagonal.
  float wideness;
  Vignetting vignetting;
  Plane priority;
  Plane brightening;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const auto row = [&](int i) {
      return toImage[i] * float(x) + (toImage[i + 1] * float(y) + toImage[i + 2]);
    };
    const float scale = 1 / maxOf(row(6), 1e-20F);
    const float u = std::fabs(row(0) * scale), v = std::fabs(row(3) * scale);
    priority(x, y) = choose(maxOf(u, v) <= 1, (1 - u) * (1 - v) + kLeastPriority, 0.0F);
    brightening(x, y) = vignetting.at(minOf(1.0F, wideness * u * u + (1 - wideness) * v * v));
  }
};

/// Takes the priority from pixels that are empty in every channel, and nearly all of it from those that are
/// not opaque.
template <class T>
struct YieldGaps {
  static constexpr const char* kName = "mosaic gaps";

  Frame<T> frame;
  Plane priority;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const ImageShape& shape = frame.view.shape;
    bool present = false;
    for (int c = 0; c < shape.colourChannels(); ++c) present = present || !std::isnan(frame(x, y, c));
    const float alpha = shape.hasAlpha() ? frame(x, y, shape.channels - 1) : 1;
    priority(x, y) *= !present ? 0 : alpha > 0.999F ? 1 : 1e-6F;
  }
};

/// A level under a gain. With a `shoulder` of 1 and not 0, the gain fades out towards white, which stays
/// white.
template <class Real>
WARPIX_HD Real amplified(Real level, Real gain, Real shoulder) {
  return gain * level / (1 + shoulder * (gain - 1) * level);
}

/// One channel of a warped image as a plane, with its exposure evened out.
template <class T>
struct EvenChannel {
  static constexpr const char* kName = "mosaic exposure";

  Frame<T> frame;
  int channel;
  float gain;
  float shoulder;
  Plane brightening;
  Plane plane;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    plane(x, y) = amplified(frame(x, y, channel), gain * brightening(x, y), shoulder);
  }
};

/// Replaces the picture where the image has a higher priority than `claims`. Under `kFeathers` it joins a
/// running mean, whose weights are the priorities.
template <bool kFeathers>
struct LayChannel {
  static constexpr const char* kName = "mosaic channel";

  Plane image;
  Plane priority;
  Plane claims;
  Plane picture;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float own = priority(x, y), others = claims(x, y), old = picture(x, y), value = image(x, y);
    if constexpr (kFeathers) {
      picture(x, y) = choose(own > 0, old + own / (own + others) * (value - old), old);
    } else {
      picture(x, y) = choose(own > others, value, old);
    }
  }
};

/// Follows LayChannel for all channels.
struct RaiseClaims {
  static constexpr const char* kName = "mosaic claims";

  bool feathers;
  Plane priority;
  Plane claims;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    claims(x, y) = choose(feathers, claims(x, y) + priority(x, y), maxOf(claims(x, y), priority(x, y)));
  }
};

/// 1 where the picture shows this image, and otherwise 0. Those claims turn negative, so that a later image
/// of equal priority does not share them.
struct MarkOwned {
  static constexpr const char* kName = "mosaic owners";

  Plane priority;
  Plane claims;
  Plane owned;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float claim = claims(x, y);
    const float share = choose(claim > 0, choose(priority(x, y) == claim, 1.0F, 0.0F), 0.0F);
    owned(x, y) = share;
    claims(x, y) = claim * (1 - 2 * share);
  }
};

/// Takes the picture from the image, which becomes 0 where either is missing.
struct SubtractPicture {
  static constexpr const char* kName = "mosaic difference";

  Plane image;
  Plane priority;
  Plane picture;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float value = image(x, y) - picture(x, y);
    image(x, y) = choose(priority(x, y) > 0, choose(std::fabs(value) < 1e30F, value, 0.0F), 0.0F);
  }
};

/// Writes `offset` and the sum of two planes into one channel of an image, and `fill` where nothing has a
/// claim.
template <class T>
struct PutMosaic {
  static constexpr const char* kName = "mosaic result";
  static constexpr float kWhite = whiteOf(kSampleTypeOf<T>);

  Plane picture;
  Plane correction;
  Plane claims;
  ImageView target;
  int channel;
  float offset;
  /// Values that a sample holds: also for a gap, and for what would be mistaken for one.
  float fill;
  float gap;
  float besideGap;

  template <bool kInside>
  WARPIX_HD void at(int x, int y) const {
    const float value = (picture(x, y) + correction(x, y) + offset) * kWhite;
    // The choices are among floats, so that the loop vectorises.
    const float level = std::is_same_v<T, float> ? value : float(int(clampTo(value + 0.5F, 0.0F, kWhite)));
    const float covered = choose(std::isnan(value), gap, choose(level == gap, besideGap, level));
    target.row<T>(y)[size_t(x) * target.shape.channels + channel] =
        T(choose(claims(x, y) == 0, fill, covered));
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments name types.
#define WARPIX_LAUNCH_MOSAIC_FOR_SAMPLES(Queue, T) \
  WARPIX_LAUNCH_FORMULA(Queue, YieldGaps<T>)       \
  WARPIX_LAUNCH_FORMULA(Queue, EvenChannel<T>)     \
  WARPIX_LAUNCH_FORMULA(Queue, PutMosaic<T>)
/// Instantiates a back end's launch() for these formulas.
#define WARPIX_LAUNCH_MOSAIC_FORMULAS(Queue)        \
  WARPIX_LAUNCH_MOSAIC_FOR_SAMPLES(Queue, uint8_t)  \
  WARPIX_LAUNCH_MOSAIC_FOR_SAMPLES(Queue, uint16_t) \
  WARPIX_LAUNCH_MOSAIC_FOR_SAMPLES(Queue, float)    \
  WARPIX_LAUNCH_FORMULA(Queue, PlaceImage)          \
  WARPIX_LAUNCH_FORMULA(Queue, LayChannel<false>)   \
  WARPIX_LAUNCH_FORMULA(Queue, LayChannel<true>)    \
  WARPIX_LAUNCH_FORMULA(Queue, SubtractPicture)     \
  WARPIX_LAUNCH_FORMULA(Queue, RaiseClaims)         \
  WARPIX_LAUNCH_FORMULA(Queue, MarkOwned)
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace warpix::fusion
