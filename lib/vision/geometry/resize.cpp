#include "vision/geometry/resize.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "device/batch.hpp"
#include "kernels/resize/resize.hpp"
#include "vision/filters/bands.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {
namespace {

Size sourceSizeOf(const ResizeJob& job) { return {job.image->width(), job.image->height()}; }

bool copiesSamples(const ResizeJob& job) {
  return job.filter == ResizeFilter::Nearest || sourceSizeOf(job) == job.size ||
         job.image->shape().kind == ChannelKind::Labels;
}

/// Whether the resize kernel takes the job as it is.
bool suitsKernel(const ResizeJob& job) {
  return !copiesSamples(job) && job.image->channels() <= 4 && !mayHaveGaps(job.image->shape());
}

Image resizeInParts(Stream& stream, const ResizeJob& job) {
  const auto resized = [&](const Image& part, int = 0) { return resize(stream, part, job.size, job.filter); };
  const ImageShape& shape = job.image->shape();
  if (!mayHaveGaps(shape)) return filterChannelGroups(stream, *job.image, job.size, resized);
  WeightedImage weighted = WeightedImage::of(stream, *job.image);
  for (Image* part : {&weighted.values, &weighted.weights}) *part = resized(*part);
  return weighted.resampled(stream, shape.resized(job.size.width, job.size.height));
}

WarpJob nearestWarpOf(const ResizeJob& job) {
  const Size from = sourceSizeOf(job);
  const Size to = job.size;
  // A centre on the edge between two pixels takes the second. Any other centre lies at least twice this
  // shift from an edge, so the shift settles only the ties. On 8-bit sides of over 40,000, the rounding of
  // positions may exceed it, and a tie then takes either pixel.
  const Matrix3 tieBreak = from == to ? Matrix3() : Matrix3::shift(-0.25 / to.width, -0.25 / to.height);
  return {job.image, resizeMatrix(from, to) * tieBreak, to, {Interpolation::Nearest, Border::Replicate}};
}

/// The filter weights of a batch, computed on the stream's device in one buffer. Equal axes share a table.
class WeightTables {
 public:
  WeightTables(Stream& stream, std::span<const ResizeJob> jobs) {
    for (const ResizeJob& job : jobs) {
      if (!suitsKernel(job)) continue;
      tables_.try_emplace(acrossKey(job));
      tables_.try_emplace(downKey(job));
    }
    if (tables_.empty()) return;
    std::vector<ResizeWeightsKernel> kernels;
    size_t spanCount = 0;
    size_t weightCount = 0;
    for (const auto& [key, taps] : tables_) {
      const auto axis = std::make_from_tuple<AxisFilter>(key);
      kernels.push_back({axis});
      spanCount += axis.to;
      weightCount += size_t(axis.to) * axis.maxTaps;
    }
    memory_ = stream.array<uint8_t>(spanCount * sizeof(TapSpan) + weightCount * sizeof(float));
    auto* spans = memory_.data<TapSpan>();
    auto* weights = reinterpret_cast<float*>(spans + spanCount);
    for (auto& [axis, taps] : kernels) {
      tables_.at({axis.from, axis.to, axis.filter}) = taps = {spans, weights, axis.maxTaps};
      spans += axis.to;
      weights = taps.weightsOf(axis.to);
    }
    runBatch(stream, kernels);
  }

  AxisTaps across(const ResizeJob& job) const { return tables_.at(acrossKey(job)); }
  AxisTaps down(const ResizeJob& job) const { return tables_.at(downKey(job)); }

 private:
  /// The arguments of an AxisFilter.
  using Key = std::tuple<int, int, ResizeFilter>;

  static Key acrossKey(const ResizeJob& job) { return {job.image->width(), job.size.width, job.filter}; }
  static Key downKey(const ResizeJob& job) { return {job.image->height(), job.size.height, job.filter}; }

  std::map<Key, AxisTaps> tables_;
  Buffer memory_;
};

}  // namespace

Matrix3 resizeMatrix(Size from, Size to) {
  const double x = double(to.width) / from.width;
  const double y = double(to.height) / from.height;
  return {{x, 0, (x - 1) / 2, 0, y, (y - 1) / 2, 0, 0, 1}};
}

std::vector<Image> resize(Stream& stream, std::span<const ResizeJob> jobs) {
  std::vector<WarpJob> copyJobs;
  for (const ResizeJob& job : jobs) {
    if (copiesSamples(job)) copyJobs.push_back(nearestWarpOf(job));
  }
  std::vector<Image> copies = warp(stream, copyJobs);
  auto nextCopy = copies.begin();

  const WeightTables tables(stream, jobs);
  std::vector<Image> results;
  std::vector<ResizeKernel> kernels;
  for (const ResizeJob& job : jobs) {
    if (!suitsKernel(job)) {
      results.push_back(copiesSamples(job) ? std::move(*nextCopy++) : resizeInParts(stream, job));
      continue;
    }
    results.push_back(stream.image(job.image->shape().resized(job.size.width, job.size.height)));
    kernels.push_back({job.image->view(), results.back().view(), tables.across(job), tables.down(job)});
  }
  runBatch(stream, kernels);
  return results;
}

Image resize(Stream& stream, const Image& image, Size size, ResizeFilter filter) {
  const ResizeJob job{&image, size, filter};
  return std::move(resize(stream, {&job, 1}).front());
}

uint64_t resizeScratchBytes(const ImageShape& from, Size to) {
  // Up to eight weights for each pixel of a side, twice over, and four rows of sums.
  const uint64_t sides = uint64_t(std::max(from.width, to.width)) + std::max(from.height, to.height);
  return 64 * sides + 4 * ImageShape{from.width, 1, from.channels, SampleType::F32}.stride() +
         bandScratchBytes(from, to);
}

double resizeCpuSeconds(const ImageShape& from, Size to, ResizeFilter filter) {
  const double pixels = double(std::max(from.width, to.width)) * std::max(from.height, to.height);
  return 0.3e-9 * radiusOf(filter) * pixels * from.channels + bandCpuSeconds(from, to);
}

}  // namespace warpix
