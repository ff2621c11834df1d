#include "vision/geometry/warp.hpp"

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "device/batch.hpp"
#include "kernels/warp/lens.hpp"
#include "vision/filters/bands.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/separable_warp.hpp"
#include "vision/geometry/warp_positions.hpp"

namespace warpix {
namespace {

/// The map from the canvas to the source, with a positive depth on the side that it shows.
Matrix3 inverseFacingFront(const Matrix3& matrix, Size source, Size canvas) {
  const Matrix3 normal = matrix.normalized();
  const std::optional<Matrix3> inverse = normal.inverse();
  if (!inverse) throw Error("the matrix is singular or not finite");
  if (normal.isAffine()) return inverse->normalized();
  return inverse->dividedBy(normal.depthAt(frontOf({canvas, normal}, source)) < 0 ? -1 : 1);
}

/// Rounding the steps to 32 fraction bits adds an error that grows with the canvas. Fixed point serves
/// while that is far below a level of the image's depth, and while no position can overflow. It also serves
/// where neither it nor doubles round at all, as for shifts by half a pixel.
bool fitsFixedPoint(const Matrix3& inverse, const ImageShape& canvas) {
  const int64_t maxSideSum = canvas.type == SampleType::U8 ? 1 << 20 : 1 << 15;
  const auto reach = [&](int row) {
    return std::abs(inverse[row]) * canvas.width + std::abs(inverse[row + 1]) * canvas.height +
           std::abs(inverse[row + 2]);
  };
  const auto hasFewBits = [](double value) { return value * 0x1p32 == std::floor(value * 0x1p32); };
  const bool exact = reach(0) + reach(3) < 0x1p20 && std::ranges::all_of(inverse.values, hasFewBits);
  return inverse.isAffine() && (exact || int64_t(canvas.width) + canvas.height <= maxSideSum) &&
         reach(0) + reach(3) < 0x1p29;
}

int antialiasingLimit(const Matrix3& inverse, const ImageShape& source, const ImageShape& canvas,
                      Border border) {
  constexpr int kMaxSamples = 1024;
  // Under a constant border only pixels that show the image take many samples, so its area bounds the work
  // unless the map shears steeply. Other borders show something everywhere, and the limit has to.
  const double areaRatio = std::max(1.0, double(source.pixels()) / double(canvas.pixels()));
  const int limit = border == Border::Constant
                        ? kMaxSamples
                        : int(std::min<double>(kMaxSamples, 16 * std::sqrt(areaRatio)));
  if (!inverse.isAffine()) return limit;
  return std::max(samplesAlong(inverse[0], inverse[3], limit), samplesAlong(inverse[1], inverse[4], limit));
}

/// Complete but for the target's memory.
WarpKernel kernelFor(const WarpJob& job) {
  const Image& image = *job.image;
  const Sampling& sampling = job.sampling;
  const ImageShape canvas = image.shape().resized(job.size.width, job.size.height);
  const bool labels = canvas.kind == ChannelKind::Labels;
  Matrix3 inverse = inverseFacingFront(job.matrix, {image.width(), image.height()}, job.size);
  WarpKernel kernel{.source = image.view(), .target = {.shape = canvas}};
  kernel.border = sampling.border;
  const bool flat = job.lens == nullptr;
  if (sampling.antialias && !labels && flat)
    kernel.maxSamplesPerAxis = antialiasingLimit(inverse, image.shape(), canvas, sampling.border);
  const bool pointSamples = kernel.maxSamplesPerAxis == 1;
  kernel.interpolation = labels || (flat && pointSamples && copiesPixels(job.matrix))
                             ? Interpolation::Nearest
                             : sampling.interpolation;
  if (flat && kernel.interpolation == Interpolation::Nearest) inverse = Matrix3::shift(0.5, 0.5) * inverse;

  std::copy(inverse.values.begin(), inverse.values.end(), kernel.inverse);
  kernel.fixedPoint = flat && pointSamples && fitsFixedPoint(inverse, canvas);
  for (int i = 0; kernel.fixedPoint && i < 6; ++i) kernel.fixed[i] = std::llround(inverse[i] * 0x1p32);
  for (int c = 0; c < std::min(image.channels(), 4); ++c) {
    // Blending gives back any fill but an infinite one or a negative zero, and whole tiles rely on that.
    if (std::isinf(sampling.fill.at(c)) && !NoData::of(canvas).marks(sampling.fill.at(c)))
      throw Error("the fill is infinite");
    kernel.fill[c] = withSampleType(
        image.type(), [&]<class T>(T) { return float(toSample<T>(sampling.fill.at(c) + 0.0F)); });
  }
  return kernel;
}

/// The job's map, on another image.
Image warpLike(Stream& stream, const WarpJob& job, const Image& image, const Sampling& sampling) {
  const WarpJob other{&image, job.matrix, job.size, sampling, job.lens};
  return std::move(warp(stream, {&other, 1}).front());
}

Image warpAroundGaps(Stream& stream, const WarpJob& job) {
  const ImageShape& shape = job.image->shape();
  Sampling ofValues = job.sampling;
  Sampling ofWeights = job.sampling;
  for (int c = 0; c < shape.channels; ++c) {
    const bool gap = NoData::of(shape).marks(job.sampling.fill.at(c));
    if (gap) ofValues.fill.at(c) = 0;
    ofWeights.fill.at(c) = gap ? 0 : 1;
  }
  WeightedImage weighted = WeightedImage::of(stream, *job.image);
  weighted.values = warpLike(stream, job, weighted.values, ofValues);
  weighted.weights = warpLike(stream, job, weighted.weights, ofWeights);
  return weighted.resampled(stream, shape.resized(job.size.width, job.size.height));
}

Image warpBands(Stream& stream, const WarpJob& job, bool blends) {
  return filterChannelGroups(stream, *job.image, job.size, [&](const Image& group, int first) {
    Sampling own = blends ? job.sampling : Sampling{Interpolation::Nearest, job.sampling.border};
    std::copy_n(job.sampling.fill.begin() + first, group.channels(), own.fill.begin());
    return warpLike(stream, job, group, own);
  });
}

}  // namespace

WarpKernel nearestWarpKernel(const Matrix3& matrix, Size source, Size canvas) {
  const Matrix3 inverse = Matrix3::shift(0.5, 0.5) * inverseFacingFront(matrix, source, canvas);
  WarpKernel kernel{.fixedPoint = fitsFixedPoint(inverse, {canvas.width, canvas.height})};
  std::copy(inverse.values.begin(), inverse.values.end(), kernel.inverse);
  for (int i = 0; kernel.fixedPoint && i < 6; ++i) kernel.fixed[i] = std::llround(inverse[i] * 0x1p32);
  return kernel;
}

bool copiesPixels(const Matrix3& matrix) {
  const std::optional<Matrix3> inverse = matrix.normalized().inverse();
  const auto whole = [](double value) { return value == std::floor(value); };
  return inverse && inverse->isAffine() && std::all_of(inverse->values.begin(), inverse->values.end(), whole);
}

std::vector<Image> warp(Stream& stream, std::span<const WarpJob> jobs) {
  std::vector<Image> results;
  std::vector<WarpKernel> kernels;
  std::vector<LensKernel> lensKernels;
  for (const WarpJob& job : jobs) {
    const ImageShape& shape = job.image->shape();
    WarpKernel kernel = kernelFor(job);
    const bool blends = kernel.interpolation != Interpolation::Nearest || kernel.maxSamplesPerAxis > 1;
    if (blends && mayHaveGaps(shape)) {
      results.push_back(warpAroundGaps(stream, job));
    } else if (shape.channels > 4 || (blends && hasBands(shape))) {
      results.push_back(warpBands(stream, job, blends));
    } else if (gainsBySeparating(kernel)) {
      results.push_back(warpSeparably(stream, *job.image, kernel));
    } else {
      kernel.target = results.emplace_back(stream.image(kernel.target.shape)).view();
      job.lens != nullptr ? lensKernels.push_back({kernel, *job.lens}) : kernels.push_back(kernel);
    }
  }
  runBatch(stream, kernels);
  runBatch(stream, lensKernels);
  return results;
}

Image warp(Stream& stream, const Image& image, const Matrix3& matrix, Size size, const Sampling& sampling) {
  const WarpJob job{&image, matrix, size, sampling};
  return std::move(warp(stream, {&job, 1}).front());
}

double warpCpuSeconds(const ImageShape& input, Size size, const Sampling& sampling) {
  const double pixels = double(size.width) * size.height;
  const double perPixel = 0.4e-9 * int(sampling.interpolation) * input.channels;
  const double visits = sampling.antialias ? 10 * std::max(pixels, double(input.pixels())) : pixels;
  return perPixel * visits + bandCpuSeconds(input, size);
}

}  // namespace warpix
