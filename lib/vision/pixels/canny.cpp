#include "vision/pixels/canny.hpp"

#include <cfloat>

#include "kernels/pixels/canny.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

/// Rounded down, so that just the same floats are above it.
float squareBelow(double threshold) {
  const double square = std::min<double>(threshold * threshold, FLT_MAX);
  return float(square) > square ? std::nextafter(float(square), 0.0F) : float(square);
}

}  // namespace

Plan Canny::plan(const Page& page) const {
  const ImageShape& shape = page.shape;
  refuseWideLabels(shape);
  if (shape.pixels() >= UINT32_MAX) throw Error("canny takes fewer than {} pixels", UINT32_MAX);
  return {.shape = {shape.width, shape.height},
          .scratchBytes = shape.pixels() * sizeof(uint32_t) + bandScratchBytes(shape, {}),
          .cpuSeconds = 1e-9 * double(shape.pixels()) * (1 + shape.channels),
          .keepsUnits = false};
}

std::vector<Image> Canny::run(Stream& stream, ImageBatch batch) const {
  const NanForGaps sources(stream, imagesOf(batch));
  std::vector<Buffer> scratch;
  return runForBatch(stream, batch, [&](size_t i, const ImageView& target) {
    const Buffer& parents =
        scratch.emplace_back(stream.array<uint32_t>(stream.onGpu() ? target.shape.pixels() + 1 : 0));
    return CannyKernel{sources.images[i]->view(), target, squareBelow(low_), squareBelow(high_),
                       parents.data<uint32_t>()};
  });
}

}  // namespace warpix
