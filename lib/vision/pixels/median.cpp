#include "vision/pixels/median.hpp"

#include "kernels/pixels/median.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {

Plan Median::plan(const Page& page) const {
  const ImageShape& shape = page.shape;
  refuseWideLabels(shape);
  if (int64_t(shape.width) * shape.channels > kMaxSide)
    throw Error("--median takes at most {} samples in a row", kMaxSide);
  return {.shape = shape,
          .scratchBytes = bandScratchBytes(shape, page.size()),
          .cpuSeconds = 0.03e-9 * side_ * side_ * double(shape.storageBytes())};
}

std::vector<Image> Median::run(Stream& stream, ImageBatch batch) const {
  const NanForGaps sources(stream, imagesOf(batch));
  std::vector<Image> results;
  std::vector<WindowMedianKernel> kernels;
  kernels.reserve(batch.size());
  for (const Image* source : sources.images)
    kernels.push_back(
        {source->view(), results.emplace_back(stream.image(source->shape())).view(), side_, border_});
  runBatch(stream, kernels);
  for (size_t i = 0; i < batch.size(); ++i) {
    const ImageShape& shape = batch[i].plan->shape;
    if (mayHaveGaps(shape)) results[i] = convertAroundGaps(stream, results[i], shape, 1);
  }
  return results;
}

}  // namespace warpix
