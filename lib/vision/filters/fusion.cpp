#include "vision/filters/fusion.hpp"

#include <algorithm>
#include <bit>
#include <vector>

#include "core/error.hpp"
#include "kernels/filters/fusion.hpp"
#include "vision/filters/bands.hpp"

namespace warpix::fusion {
namespace {

/// Planes from the finest on.
using Pyramid = std::vector<Image>;

ImageShape planeShape(const ImageShape& shape) {
  return {shape.width, shape.height, 1, SampleType::F32, ChannelKind::Numbers};
}

ImageShape halved(const ImageShape& shape) {
  return shape.resized((shape.width + 1) / 2, (shape.height + 1) / 2);
}

Plane planeOf(const Image& image) { return {image.view()}; }

/// Calls `visit` with std::true_type or std::false_type.
template <class Visitor>
void withFlag(bool flag, const Visitor& visit) {
  flag ? visit(std::true_type()) : visit(std::false_type());
}

/// The steps on planes, for frames of one shape.
class PlaneSteps {
 public:
  PlaneSteps(Stream& stream, const ImageShape& frames)
      : stream_(stream), frames_(frames), empties_(Empties::of(frames, true)) {
    refuseWideLabels(frames);
  }

  bool hasGaps() const { return empties_.possible(); }

  Image plane() const { return stream_.image(planeShape(frames_)); }

  Image zeros(const ImageShape& size) const {
    Image plane = stream_.image(planeShape(size));
    stream_.zero(plane.row(0), plane.shape().storageBytes());
    return plane;
  }

  template <class Formula>
  void run(const Image& grid, const Formula& formula) const {
    stream_.run(GridKernel<Formula>{planeShape(grid.shape()), formula});
  }

  /// Calls `visit` with the Frame of an image's sample type.
  template <class Visitor>
  void withFrame(const Image& image, const Visitor& visit) const {
    withSampleType(frames_.type, [&]<class T>(T) { visit(Frame<T>{image.view(), empties_}); });
  }

  Image grey(const Image& image, const Image& saturation) const {
    Image grey = plane();
    withFrame(image, [&]<class T>(const Frame<T>& frame) {
      withFlag(frames_.colourChannels() == 3, [&]<class Rgb>(Rgb) {
        run(grey, TakeGrey<T, Rgb::value>{frame, planeOf(grey), planeOf(saturation)});
      });
    });
    return grey;
  }

  template <bool kRaises>
  void takeChannel(const Image& image, int channel, const Image& plane) const {
    withFrame(image, [&]<class T>(const Frame<T>& frame) {
      run(plane, TakeChannel<T, kRaises>{frame, channel, planeOf(plane)});
    });
  }

  Image reduced(const Image& fine, bool gaps) const {
    Image coarse = stream_.image(halved(fine.shape()));
    withFlag(gaps, [&]<class Gaps>(Gaps) {
      run(coarse, Reduce<Gaps::value>{planeOf(fine), planeOf(coarse)});
    });
    return coarse;
  }

  Pyramid pyramid(Image finest, int levels, bool gaps) const {
    Pyramid pyramid(levels);
    pyramid[0] = std::move(finest);
    for (int level = 1; level < levels; ++level) pyramid[level] = reduced(pyramid[level - 1], gaps);
    return pyramid;
  }

  /// Hands `coarse`, at the size of `fine`, to `use`.
  template <class Use>
  void expand(const Image& coarse, const Image& fine, const Use& use) const {
    stream_.run(GridKernel<Expand<Use>>{coarse.shape().resized(coarse.width(), fine.height()),
                                        {planeOf(coarse), fine.width(), use}});
  }

 private:
  Stream& stream_;
  ImageShape frames_;
  Empties empties_;
};

/// How sharp a frame is around each pixel, at half its size. Contrast is measured at two scales, since noise
/// can drown the finest. It is averaged over a window with a narrow peak, which follows changes of depth, and
/// a long tail. Without the tail, a flat area beside an edge would come from the frame whose blur reaches
/// furthest into it, as a halo.
Image sharpnessOf(const PlaneSteps& steps, const Image& frame) {
  // The window sums Gaussians of about 3 to 200 pixels, each with half the weight of the one before. The
  // first level is left out: it would be narrower than the blur that it has to outvote.
  constexpr int kLevels = 8;
  const bool gaps = steps.hasGaps();
  Image contrast = steps.plane();  // The saturation that it takes first is not needed.
  const Pyramid grey = steps.pyramid(steps.grey(frame, contrast), 2, gaps);
  steps.run(contrast, MeasureContrast<false>{planeOf(grey[0]), planeOf(contrast)});
  contrast = steps.reduced(contrast, gaps);
  steps.run(contrast, MeasureContrast<true>{planeOf(grey[1]), planeOf(contrast)});
  Pyramid levels = steps.pyramid(std::move(contrast), kLevels, gaps);
  for (int level = kLevels - 2; level >= 0; --level)
    steps.expand(levels[level + 1], levels[level], MixLevels{planeOf(levels[level]), level == 0 ? 1 : 0.5F});
  return std::move(levels[0]);
}

/// The weighted sum of the Laplacian pyramids of one channel.
class ChannelBlend {
 public:
  ChannelBlend(const PlaneSteps& steps, ImageShape size, int levels)
      : steps_(steps), sums_(levels), totals_(levels) {
    for (int level = 0; level < levels; ++level, size = halved(size)) {
      sums_[level] = steps.zeros(size);
      if (steps.hasGaps()) totals_[level] = steps.zeros(size);
    }
    beyond_ = steps.zeros(size);
  }

  void add(Image plane, const Pyramid& weights) {
    const Pyramid levels = steps_.pyramid(std::move(plane), int(sums_.size()), steps_.hasGaps());
    expandDown(levels, [&]<class Gaps>(Gaps, size_t level) {
      return AddDetail<Gaps::value>{planeOf(levels[level]), planeOf(weights[level]), planeOf(sums_[level]),
                                    planeOf(totals_[level])};
    });
  }

  /// Call it once.
  const Image& collapse() {
    expandDown(sums_, [&]<class Gaps>(Gaps, size_t level) {
      return Collapse<Gaps::value>{planeOf(sums_[level]), planeOf(totals_[level])};
    });
    return sums_[0];
  }

 private:
  /// From the coarsest level on, expands the one above it for `useAt(gaps, level)`.
  template <class UseAt>
  void expandDown(const Pyramid& levels, const UseAt& useAt) const {
    withFlag(steps_.hasGaps(), [&](auto gaps) {
      for (size_t level = levels.size(); level-- > 0;)
        steps_.expand(level + 1 < levels.size() ? levels[level + 1] : beyond_, levels[level],
                      useAt(gaps, level));
    });
  }

  PlaneSteps steps_;
  Pyramid sums_;
  Pyramid totals_;
  /// Zeros above the coarsest level, which makes that one like the others.
  Image beyond_;
};

/// Adds a frame's weights to `totals`, or under `kShare` returns its share of them.
template <bool kShare>
Image weighExposure(const PlaneSteps& steps, const Image& frame, const Image& totals) {
  Image weights = steps.plane();
  const Image grey = steps.grey(frame, weights);
  steps.run(grey, WeighExposure<kShare>{planeOf(grey), planeOf(weights), planeOf(totals)});
  return weights;
}

}  // namespace
}  // namespace warpix::fusion

namespace warpix {

void FocusStack::add(Image&& frame) {
  const fusion::PlaneSteps steps(stream_, frame.shape());
  const bool first = kept_.width() == 0;
  if (!first && frame.shape() != kept_.shape())
    throw Error("it is {}, not {}", describe(frame.shape()), describe(kept_.shape()));
  if (first) sharpness_ = steps.zeros(frame.shape());
  const Image sharpness = fusion::sharpnessOf(steps, frame);
  steps.withFrame(frame, [&]<class T>(const fusion::Frame<T>& samples) {
    steps.expand(sharpness, frame,
                 fusion::KeepSharper<T>{samples, (first ? frame : kept_).view(), {sharpness_.view()}});
  });
  if (first) kept_ = std::move(frame);
}

Image fuseExposures(Stream& stream, const StoredFrames& frames, SampleType depth) {
  const ImageShape& shape = frames.shape;
  const fusion::PlaneSteps steps(stream, shape);
  const auto load = [&](int index) {
    Image frame(shape);
    frames.read(index, 0, shape.storageBytes(), frame.row(0));
    return stream.toDevice(std::move(frame));
  };

  const int colours = shape.colourChannels();
  const Image totals = steps.zeros(shape);
  const Image alpha = shape.hasAlpha() ? steps.zeros(shape) : Image();
  for (int index = 0; index < frames.count; ++index) {
    const Image frame = load(index);
    fusion::weighExposure<false>(steps, frame, totals);
    if (shape.hasAlpha()) steps.takeChannel<true>(frame, colours, alpha);
  }

  const int levels = int(std::bit_width(unsigned(std::min(shape.width, shape.height))));
  std::vector<fusion::ChannelBlend> blends;
  blends.reserve(colours);
  for (int c = 0; c < colours; ++c) blends.emplace_back(steps, shape, levels);
  for (int index = 0; index < frames.count; ++index) {
    const Image frame = load(index);
    const fusion::Pyramid weights =
        steps.pyramid(fusion::weighExposure<true>(steps, frame, totals), levels, false);
    for (int c = 0; c < colours; ++c) {
      Image plane = steps.plane();
      steps.takeChannel<false>(frame, c, plane);
      blends[c].add(std::move(plane), weights);
    }
  }

  Image result = stream.image(withDepth(shape, depth));
  for (int c = 0; c < shape.channels; ++c) {
    const Image& plane = c < colours ? blends[c].collapse() : alpha;
    withSampleType(depth, [&]<class T>(T) {
      steps.run(plane, fusion::PutChannel<T>{{plane.view()}, result.view(), c});
    });
  }
  return result;
}

}  // namespace warpix
