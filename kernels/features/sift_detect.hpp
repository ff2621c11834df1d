// SIFT's detector: extrema of differences of Gaussians, located to a fraction of a pixel and of a layer.
// Lowe, "Distinctive image features from scale-invariant keypoints", IJCV 2004, sections 3 and 4.
#pragma once

#include "kernels/common/elementary.hpp"
#include "kernels/features/keypoint_candidate.hpp"
#include "kernels/features/pyramid.hpp"

namespace warpix {

/// Extrema are sought in layers 1 to kSiftLayers of an octave. Layer i is Gaussian i + 1 less Gaussian i.
constexpr int kSiftLayers = 3;
/// Those that are stored. The last, which takes the widest blur, is needed only around the few extrema of the
/// top layer, and is made there.
constexpr int kSiftGaussians = kSiftLayers + 2;
constexpr int kSiftLastRadius = 10;
/// The blur of an octave's first Gaussian, in its own pixels. This and the 3 layers are Lowe's values.
constexpr float kSiftSigma = 1.6F;
/// No extremum lies within this many pixels of an octave's edge.
constexpr int kSiftMargin = 4;
/// A larger ratio of principal curvatures marks an edge (Lowe's r = 10).
constexpr float kSiftEdgeRatio = 10;

/// Adds the candidates of one octave.
struct SiftDetectKernel {
  static constexpr const char* kName = "sift detect";
  /// A GPU marks the samples of such a tile that may be extrema, in so many words, and then refines them.
  static constexpr int kTileWidth = 120;
  static constexpr int kTileHeight = 32;
  static constexpr int kTileWords = 128 * kSiftLayers;

  /// u16, all with the shape and stride of `octave.image`.
  const uint16_t* gaussians[kSiftGaussians] = {};
  PyramidLevel octave;
  /// KeypointCandidate::level of layer 1.
  int firstLevel = 0;
  CandidateList list;
  /// The contrast threshold of a refined extremum, where white is 65535. At most a third of that.
  float leastHeight = 0;
  /// As those of a BlurLevelKernel.
  float lastWeights[kSiftLastRadius + 1] = {};
  /// Working memory of a GPU, with markWords().
  uint32_t* marks = nullptr;

  size_t markWords() const {
    const ImageShape& shape = octave.image.shape;
    return size_t(kTileWords) * divideRoundingUp(shape.width, kTileWidth) *
           divideRoundingUp(shape.height, kTileHeight);
  }
  /// Only samples above this are refined. 0.8 is a chosen value.
  WARPIX_HD int sampleThreshold() const { return int(0.8F * leastHeight); }
  WARPIX_HD ptrdiff_t pitch() const { return ptrdiff_t(octave.image.stride / sizeof(uint16_t)); }
  /// `index` is y * pitch() + x.
  WARPIX_HD int difference(int layer, ptrdiff_t index) const {
    return gaussians[layer + 1][index] - gaussians[layer][index];
  }
};

void launch(const SiftDetectKernel& kernel, ThreadPool& threads);
void launch(Batch<SiftDetectKernel> batch, CudaStream stream);

/// A sample on its way to a peak.
struct SiftSample {
  int x;
  int y;
  int layer;
  int steps;
};

/// The 3x3 differences around a sample's place in one layer, in row order.
struct SiftSquare {
  int values[9];
};

/// Of a layer up to kSiftLayers.
WARPIX_HD SiftSquare siftSquare(const SiftDetectKernel& kernel, const SiftSample& sample, int layer) {
  SiftSquare square;
  WARPIX_UNROLL
  for (int i = 0; i < 9; ++i)
    square.values[i] =
        kernel.difference(layer, (sample.y + i / 3 - 1) * kernel.pitch() + sample.x + i % 3 - 1);
  return square;
}

/// The square above the top layer comes from a window of this side in the last stored Gaussian.
constexpr int kSiftLastWindow = 2 * kSiftLastRadius + 3;

/// Where a row or column of that window lies. An octave is large enough for one reflection.
WARPIX_HD int siftWindowIndex(int centre, int offset, int size) {
  const int index = centre + offset - kSiftLastWindow / 2;
  return minOf(index < 0 ? -index : index, 2 * size - 2 - index);
}

/// One value of that square, from a row of the window's blurred columns and the sample of the stored
/// Gaussian.
WARPIX_HD int lastSiftDifference(const SiftDetectKernel& kernel, const float* columns, int x, int stored) {
  return toSample<uint16_t>(blurredAt<kSiftLastRadius>(kernel.lastWeights, columns + kSiftLastRadius + x)) -
         stored;
}

/// Whether `value` is beyond the square of the layer `ds` above its own. The first in memory wins a tie.
WARPIX_HD bool isExtremeAmong(int value, const SiftSquare& square, int ds) {
  const int sign = value < 0 ? -1 : 1;
  bool highest = true;
  WARPIX_UNROLL
  for (int i = 0; i < 9; ++i)
    highest &=
        9 * ds + i < 4 ? sign * value > sign * square.values[i] : sign * value >= sign * square.values[i];
  return highest;
}

/// Whether a sample that passes the threshold is an extremum of its own layer and the one below.
WARPIX_HD bool mayBeSiftExtremum(const SiftDetectKernel& kernel, const SiftSample& sample) {
  const SiftSquare own = siftSquare(kernel, sample, sample.layer);
  return isExtremeAmong(own.values[4], own, 0) &&
         isExtremeAmong(own.values[4], siftSquare(kernel, sample, sample.layer - 1), -1);
}

/// The peak of the quadratic that fits the differences around a sample (Brown and Lowe 2002).
struct SiftPeak {
  /// From the sample. Not finite where there is no peak.
  float dx;
  float dy;
  float ds;
  float height;
  bool onEdge;
};

/// From the squares below, in and above a sample's layer.
WARPIX_HD SiftPeak siftPeakNear(const SiftSquare (&squares)[3]) {
  const auto at = [&](int dx, int dy, int ds) { return squares[1 + ds].values[4 + 3 * dy + dx]; };
  const int centre = at(0, 0, 0);
  const float gx = 0.5F * float(at(1, 0, 0) - at(-1, 0, 0));
  const float gy = 0.5F * float(at(0, 1, 0) - at(0, -1, 0));
  const float gs = 0.5F * float(at(0, 0, 1) - at(0, 0, -1));
  const auto xx = float(at(1, 0, 0) + at(-1, 0, 0) - 2 * centre);
  const auto yy = float(at(0, 1, 0) + at(0, -1, 0) - 2 * centre);
  const auto ss = float(at(0, 0, 1) + at(0, 0, -1) - 2 * centre);
  const float xy = 0.25F * float(at(1, 1, 0) - at(-1, 1, 0) - at(1, -1, 0) + at(-1, -1, 0));
  const float xs = 0.25F * float(at(1, 0, 1) - at(-1, 0, 1) - at(1, 0, -1) + at(-1, 0, -1));
  const float ys = 0.25F * float(at(0, 1, 1) - at(0, -1, 1) - at(0, 1, -1) + at(0, -1, -1));

  // The cofactors of the symmetric Hessian.
  const float cxx = yy * ss - ys * ys;
  const float cyy = xx * ss - xs * xs;
  const float css = xx * yy - xy * xy;
  const float cxy = xs * ys - xy * ss;
  const float cxs = xy * ys - xs * yy;
  const float cys = xy * xs - xx * ys;
  const float factor = -1.0F / (xx * cxx + xy * cxy + xs * cxs);
  const float dx = (cxx * gx + cxy * gy + cxs * gs) * factor;
  const float dy = (cxy * gx + cyy * gy + cys * gs) * factor;
  const float ds = (cxs * gx + cys * gy + css * gs) * factor;
  const float height = std::fabs(float(centre) + 0.5F * (gx * dx + gy * dy + gs * ds));
  const bool onEdge =
      (xx + yy) * (xx + yy) * kSiftEdgeRatio >= (kSiftEdgeRatio + 1) * (kSiftEdgeRatio + 1) * css;
  return {dx, dy, ds, height, onEdge};
}

/// Moves an extremum towards the sample nearest its peak, and says whether it is to take another step. Once
/// there, it is added unless it has low contrast or lies on an edge. Two extrema may end at one sample, and
/// then add equal candidates. The first step completes the test of mayBeSiftExtremum.
WARPIX_HD bool stepSiftSample(const SiftDetectKernel& kernel, SiftSample& sample, const SiftSquare& above) {
  constexpr int kMaxSteps = 5;  // As in OpenCV.
  // Over a half, so that a peak between two samples does not send the search to and fro.
  constexpr float kNear = 0.6F;
  constexpr float kFar = 4;
  auto& [x, y, layer, steps] = sample;
  const SiftSquare squares[] = {siftSquare(kernel, sample, layer - 1), siftSquare(kernel, sample, layer),
                                above};
  if (steps == 0 && !isExtremeAmong(squares[1].values[4], above, 1)) return false;
  const SiftPeak peak = siftPeakNear(squares);
  const bool inReach = std::fabs(peak.dx) < kFar && std::fabs(peak.dy) < kFar && std::fabs(peak.ds) < kFar;
  if (!inReach) return false;
  const auto stepFor = [](float offset) { return offset > kNear ? 1 : offset < -kNear ? -1 : 0; };
  if (stepFor(peak.dx) == 0 && stepFor(peak.dy) == 0 && stepFor(peak.ds) == 0) {
    if (peak.height < kernel.leastHeight || peak.onEdge) return false;
    const float sigma = kSiftSigma * exponential((float(layer) + peak.ds) * float(kLn2 / kSiftLayers));
    kernel.list.add({peak.height / 65535, kernel.octave.toInput(float(x) + peak.dx),
                     kernel.octave.toInput(float(y) + peak.dy), 2 * sigma * kernel.octave.step,
                     kernel.firstLevel + layer - 1});
    return false;
  }
  x += stepFor(peak.dx);
  y += stepFor(peak.dy);
  layer += stepFor(peak.ds);
  const ImageShape& shape = kernel.octave.image.shape;
  return ++steps < kMaxSteps && layer >= 1 && layer <= kSiftLayers && x >= kSiftMargin &&
         x < shape.width - kSiftMargin && y >= kSiftMargin && y < shape.height - kSiftMargin;
}

}  // namespace warpix
