// The kernels that refine a map on pixels. Their images have one channel of floats.
#pragma once

#include "kernels/common/image_view.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/ransac/patch_match.hpp"

namespace warpix {

/// Pixel (x, y) of the target is the 5x5 binomial mean (sigma 1) about (x, y) * step of the source.
struct BinomialKernel {
  static constexpr const char* kName = "binomial";

  ImageView source;
  ImageView target;
  /// 1 or 2.
  int step = 1;
};

void launch(const BinomialKernel& kernel, ThreadPool& threads);
void launch(const BinomialKernel& kernel, CudaStream stream);

WARPIX_HD float binomialMean(float a, float b, float c, float d, float e) {
  return (a + e) * 0.0625F + (b + d) * 0.25F + c * 0.375F;
}

/// The mean down a column, with the edge rows repeated. The mean along the row follows it.
WARPIX_HD float binomialOfColumn(const ImageView& image, int x, int y) {
  const int last = image.shape.height - 1;
  return binomialMean(image.row<float>(maxOf(y - 2, 0))[x], image.row<float>(maxOf(y - 1, 0))[x],
                      image.row<float>(y)[x], image.row<float>(minOf(y + 1, last))[x],
                      image.row<float>(minOf(y + 2, last))[x]);
}

/// Square patches of the reference, in row order, to be compared with what the input shows there.
struct PatchGrid {
  static constexpr int kSide = PatchSums::kSide;
  /// Pixels this near an image's edge depend on the blur's border, and are not used.
  static constexpr int kMargin = 3;

  ImageView reference;
  ImageView input;
  /// The first patch's top-left pixel, the distance between patches, and their numbers.
  int left = 0;
  int top = 0;
  int spacing = kSide;
  int columns = 0;
  int rows = 0;

  WARPIX_HD int count() const { return columns * rows; }
  WARPIX_HD int patchLeft(int patch) const { return left + patch % columns * spacing; }
  WARPIX_HD int patchTop(int patch) const { return top + patch / columns * spacing; }
};

struct PatchRequest {
  PatchGrid grid;
  /// From the reference to the input, positive in depth where the two overlap. All zeros, for a singular map,
  /// make every patch unusable.
  Matrix3 toInput;
  /// For each patch. One that is not wholly inside the input is not usable.
  PatchOutcome* outcomes = nullptr;
};

struct PatchKernel {
  static constexpr const char* kName = "patch sums";

  /// On the device.
  const PatchRequest* requests = nullptr;
  int count = 0;
  /// Positive. No grid has more.
  int mostPatches = 0;
};

void launch(const PatchKernel& kernel, ThreadPool& threads);
void launch(const PatchKernel& kernel, CudaStream stream);

/// The map near one patch, measured from the image of its first pixel, so that floats hold it at any size.
struct PatchMap {
  int wholeX, wholeY;
  float fractionX, fractionY;
  float m[3][2];
};

#include "kernels/ransac/patches_formulas.inl"

/// False if the patch is not wholly inside the input, or is seen too obliquely to compare.
WARPIX_HD bool locatePatch(const PatchRequest& request, int patch, PatchMap& map) {
  const PatchGrid& grid = request.grid;
  const Matrix3& h = request.toInput;
  constexpr float kReach = 16 * PatchGrid::kSide;
  const double left = grid.patchLeft(patch);
  const double top = grid.patchTop(patch);
  const double depth = h[6] * left + h[7] * top + h[8];
  const double x = (h[0] * left + h[1] * top + h[2]) / depth;
  const double y = (h[3] * left + h[4] * top + h[5]) / depth;
  const ImageShape& shape = grid.input.shape;
  if (!(depth > 0 && x > 0 && y > 0 && x < shape.width && y < shape.height)) return false;
  map = {int(x), int(y), float(x - int(x)), float(y - int(y)), {}};
  WARPIX_UNROLL
  for (int i = 0; i < 2; ++i) {
    map.m[0][i] = float((h[i] - x * h[6 + i]) / depth);
    map.m[1][i] = float((h[3 + i] - y * h[6 + i]) / depth);
    map.m[2][i] = float(h[6 + i] / depth);
  }
  if (!((std::fabs(map.m[2][0]) + std::fabs(map.m[2][1])) * PatchGrid::kSide < 0.5F)) return false;
  for (int corner = 0; corner < 4; ++corner) {
    float dx, dy;
    patchOffset(map, float(corner % 2 * (PatchGrid::kSide - 1)),
                float((corner >> 1) * (PatchGrid::kSide - 1)), dx, dy);
    if (!(std::fabs(dx) < kReach && std::fabs(dy) < kReach)) return false;
    const int column = map.wholeX + int(std::floor(dx));
    const int row = map.wholeY + int(std::floor(dy));
    if (minOf(minOf(column, shape.width - 1 - column), minOf(row, shape.height - 1 - row)) <
        PatchGrid::kMargin)
      return false;
  }
  return true;
}

}  // namespace warpix
