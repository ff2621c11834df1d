// SIFT's detector: extrema of differences of Gaussians, located to a fraction of a pixel and of a layer.
// Lowe, "Distinctive image features from scale-invariant keypoints", IJCV 2004, sections 3 and 4.
#pragma once

#include <initializer_list>

#include "kernels/common/batch.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/features/keypoint_candidate.hpp"

namespace warpix {

/// Extrema are sought in layers 1 to kSiftLayers of an octave. Layer i is Gaussian i + 1 less Gaussian i.
constexpr int kSiftLayers = 3;
constexpr int kSiftGaussians = kSiftLayers + 3;
/// The blur of an octave's first Gaussian, in its own pixels. This and the 3 layers are Lowe's values.
constexpr float kSiftSigma = 1.6F;
/// No extremum lies within this many pixels of an octave's edge.
constexpr int kSiftMargin = 4;
/// A larger ratio of principal curvatures marks an edge (Lowe's r = 10).
constexpr float kSiftEdgeRatio = 10;

/// Adds the candidates of one octave.
struct SiftDetectKernel {
  static constexpr const char* kName = "sift detect";

  /// u16, all with the shape and stride of `octave.image`.
  const uint16_t* gaussians[kSiftGaussians] = {};
  PyramidLevel octave;
  /// KeypointCandidate::level of layer 1.
  int firstLevel = 0;
  CandidateList list;
  /// The contrast threshold of a refined extremum, where white is 65535. At most a third of that.
  float leastHeight = 0;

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

/// Whether a sample is an extremum among its 26 neighbours. The first in memory wins a tie.
WARPIX_HD bool isSiftExtremum(const SiftDetectKernel& kernel, int layer, ptrdiff_t index) {
  const int value = kernel.difference(layer, index);
  const int sign = value < 0 ? -1 : 1;
  const int height = sign * value;
  if (height <= kernel.sampleThreshold()) return false;
  for (const int ds : {0, -1, 1}) {
    bool highest = true;
    WARPIX_UNROLL
    for (int i = 0; i < 9; ++i) {
      const int other =
          sign * kernel.difference(layer + ds, index + (i / 3 - 1) * kernel.pitch() + i % 3 - 1);
      highest &= 9 * ds + i < 4 ? height > other : height >= other;
    }
    if (!highest) return false;
  }
  return true;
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

WARPIX_HD SiftPeak siftPeakNear(const SiftDetectKernel& kernel, int layer, ptrdiff_t index) {
  const auto at = [&](int dx, int dy, int ds) {
    return kernel.difference(layer + ds, index + dy * kernel.pitch() + dx);
  };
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

/// Moves an extremum to the sample nearest its peak, and adds it unless it has low contrast or lies on an
/// edge. Two extrema may end at one sample, and then add equal candidates.
WARPIX_HD void addSiftCandidate(const SiftDetectKernel& kernel, int x, int y, int layer) {
  constexpr int kMaxSteps = 5;  // As in OpenCV.
  // Over a half, so that a peak between two samples does not send the search to and fro.
  constexpr float kNear = 0.6F;
  constexpr float kFar = 4;
  const ImageShape& shape = kernel.octave.image.shape;
  const auto stepFor = [](float offset) { return offset > kNear ? 1 : offset < -kNear ? -1 : 0; };
  for (int step = 0; step < kMaxSteps; ++step) {
    const SiftPeak peak = siftPeakNear(kernel, layer, y * kernel.pitch() + x);
    const bool inReach = std::fabs(peak.dx) < kFar && std::fabs(peak.dy) < kFar && std::fabs(peak.ds) < kFar;
    if (!inReach) return;
    if (stepFor(peak.dx) == 0 && stepFor(peak.dy) == 0 && stepFor(peak.ds) == 0) {
      if (peak.height < kernel.leastHeight || peak.onEdge) return;
      const float sigma = kSiftSigma * exponential((float(layer) + peak.ds) * float(kLn2 / kSiftLayers));
      return kernel.list.add({peak.height / 65535, kernel.octave.toInput(float(x) + peak.dx),
                              kernel.octave.toInput(float(y) + peak.dy), 2 * sigma * kernel.octave.step,
                              kernel.firstLevel + layer - 1});
    }
    x += stepFor(peak.dx);
    y += stepFor(peak.dy);
    layer += stepFor(peak.ds);
    if (layer < 1 || layer > kSiftLayers || x < kSiftMargin || x >= shape.width - kSiftMargin ||
        y < kSiftMargin || y >= shape.height - kSiftMargin) {
      return;
    }
  }
}

}  // namespace warpix
