// The gradient and the two magnitude kernels, which share their differences and their lengths.
#include "kernels/filters/planes.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/filters/gradient.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/filters/derivatives-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {
namespace {

/// Gives the derivatives of a tile's rows, from the top down.
class RowDifferences {
 public:
  RowDifferences(const DifferenceSource& source, const PlaneTile& tile, int channels)
      : source_(source),
        tile_(tile),
        channels_(channels),
        ring_(tile, 3 * channels),
        pages_(tile, 2 * channels),
        factorsX_(tile, 1) {
    for (int x = 0; x < tile.width; ++x) factorsX_[0][x] = source.factorX(tile.left + x);
    load(tile.top - 1);
    load(tile.top);
  }

  /// Fills `axisCount` lines for each channel. `y` is the row after that of the last call.
  void differentiate(int y, int firstAxis, int axisCount, const PlaneLines& results) {
    load(y + 1);
    if (firstAxis + axisCount == 3) {
      loadPlanes(source_.before, tile_, y, 0, Border::Replicate, channels_, pages_, 0);
      loadPlanes(source_.after, tile_, y, 0, Border::Replicate, channels_, pages_, channels_);
    }
    for (int c = 0; c < channels_; ++c) {
      for (int i = 0; i < axisCount; ++i) {
        float* result = results[c * axisCount + i];
        if (firstAxis + i == 0) {
          alongX(ring_[slot(y) + c], result);
        } else if (firstAxis + i == 1) {
          across(ring_[slot(y - 1) + c], ring_[slot(y + 1) + c], source_.factorY(y), result);
        } else {
          across(pages_[c], pages_[channels_ + c], source_.factorZ(), result);
        }
      }
    }
  }

 private:
  int slot(int y) const { return (y + 1) % 3 * channels_; }

  void load(int y) { loadPlanes(source_.page, tile_, y, 1, Border::Replicate, channels_, ring_, slot(y)); }

  void alongX(const float* line, float* result) const {
    const float* factors = factorsX_[0];
    for (int x = 0, width = tile_.width; x < width; x += kLanes) {
      hn::Store(differenceOf(hn::LoadU(kFloats, line + x - 1), hn::LoadU(kFloats, line + x + 1),
                             hn::Load(kFloats, factors + x)),
                kFloats, result + x);
    }
  }

  void across(const float* before, const float* after, float factor, float* result) const {
    for (int x = 0, width = tile_.width; x < width; x += kLanes) {
      hn::Store(differenceOf(hn::Load(kFloats, before + x), hn::Load(kFloats, after + x), factor), kFloats,
                result + x);
    }
  }

  const DifferenceSource& source_;
  PlaneTile tile_;
  int channels_;
  PlaneLines ring_;
  PlaneLines pages_;
  PlaneLines factorsX_;
};

template <int kAxes, int kVectors>
void replaceByLengths(const PlaneLines& lines, int width, bool anyRange) {
  float* first = lines[0];
  const ptrdiff_t pitch = lines.pitch();
  for (int x = 0; x < width; x += kLanes) {
    Floats parts[kAxes * kVectors];
    for (int i = 0; i < kAxes * kVectors; ++i) parts[i] = hn::Load(kFloats, first + i * pitch + x);
    hn::Store(lengthOf<kAxes * kVectors, kVectors>(parts, anyRange), kFloats, first + x);
  }
}

/// The first line becomes the length of the 1 or 3 vectors that the lines hold.
void replaceByLengths(const PlaneLines& lines, int width, int axes, int vectors, SampleType sourceType) {
  const bool anyRange = sourceType == SampleType::F32;
  if (axes == 2 && vectors == 1) return replaceByLengths<2, 1>(lines, width, anyRange);
  if (axes == 2) return replaceByLengths<2, 3>(lines, width, anyRange);
  if (vectors == 1) return replaceByLengths<3, 1>(lines, width, anyRange);
  return replaceByLengths<3, 3>(lines, width, anyRange);
}

}  // namespace

void gradientTile(const GradientKernel& kernel, const PlaneTile& tile) {
  RowDifferences differences(kernel.source, tile, kernel.channels);
  const PlaneLines results(tile, kernel.channels * kernel.axisCount);
  for (int y = tile.top; y < tile.bottom; ++y) {
    differences.differentiate(y, kernel.firstAxis, kernel.axisCount, results);
    storePlanes(kernel.target, tile, y, results);
  }
}

void magnitudeTile(const MagnitudeKernel& kernel, const PlaneTile& tile) {
  const ImageShape& shape = kernel.source.page.shape;
  RowDifferences differences(kernel.source, tile, shape.colourChannels());
  const PlaneLines parts(tile, shape.colourChannels() * kernel.source.axes);
  for (int y = tile.top; y < tile.bottom; ++y) {
    differences.differentiate(y, 0, kernel.source.axes, parts);
    replaceByLengths(parts, tile.width, kernel.source.axes, shape.colourChannels(), shape.type);
    storePlanes(kernel.target, tile, y, parts);
  }
}

void fieldLengthTile(const FieldLengthKernel& kernel, const PlaneTile& tile) {
  const ImageShape& shape = kernel.source.shape;
  const PlaneLines parts(tile, shape.channels);
  for (int y = tile.top; y < tile.bottom; ++y) {
    loadPlanes(kernel.source, tile, y, 0, Border::Replicate, shape.channels, parts, 0);
    replaceByLengths(parts, tile.width, shape.channels, 1, shape.type);
    storePlanes(kernel.target, tile, y, parts);
  }
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(gradientTile);
HWY_EXPORT(magnitudeTile);
HWY_EXPORT(fieldLengthTile);

void launch(const GradientKernel& kernel, ThreadPool& threads) {
  forEachPlaneTile(threads, kernel.target.view.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(gradientTile)(kernel, tile);
  });
}

void launch(const MagnitudeKernel& kernel, ThreadPool& threads) {
  forEachPlaneTile(threads, kernel.target.view.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(magnitudeTile)(kernel, tile);
  });
}

void launch(const FieldLengthKernel& kernel, ThreadPool& threads) {
  forEachPlaneTile(threads, kernel.target.view.shape, [&](const PlaneTile& tile) {
    HWY_DYNAMIC_DISPATCH(fieldLengthTile)(kernel, tile);
  });
}

}  // namespace warpix
#endif
