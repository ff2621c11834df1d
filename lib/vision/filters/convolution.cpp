#include "vision/filters/convolution.hpp"

#include <algorithm>
#include <iterator>
#include <numeric>

#include "core/error.hpp"
#include "device/batch.hpp"
#include "kernels/common/elementary.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {

Convolution::Convolution(const std::vector<double>& weights, size_t width, bool normalize)
    : width_(int(width)) {
  if (weights.empty() || width == 0 || weights.size() % width != 0)
    throw Error("a kernel has one or more rows of equal length");
  if (std::max(width, weights.size() / width) > kMaxSide)
    throw Error("the kernel is {}x{}; a side is at most {}", width, weights.size() / width, kMaxSide);
  double sum = 0;
  double absoluteSum = 0;
  for (const double weight : weights) {
    if (!(std::abs(weight) <= 1e20)) throw Error("a weight is from -1e20 to 1e20, not {}", weight);
    rows_.push_back(float(weight));
    sum += weight;
    absoluteSum += std::abs(weight);
  }
  if (normalize) {
    divisor_ = float(sum);
    if (std::abs(sum) <= 1e-7 * absoluteSum || !std::isnormal(divisor_))
      throw Error("the weights sum to 0, so they cannot be normalized");
  }
  separate(weights);
}

void Convolution::separate(const std::vector<double>& weights) {
  // Dividing by the smallest weight keeps the factors of most whole-numbered kernels whole, and sums exact.
  const auto size = [](double weight) { return weight == 0 ? INFINITY : std::abs(weight); };
  const auto smaller = [&](double a, double b) { return size(a) < size(b); };
  const size_t pivot = std::min_element(weights.begin(), weights.end(), smaller) - weights.begin();
  if (weights[pivot] == 0) return;
  const double* row = &weights[pivot - pivot % width_];
  std::vector<double> column;
  for (size_t i = pivot % width_; i < weights.size(); i += width_)
    column.push_back(weights[i] / weights[pivot]);
  for (size_t i = 0; i < weights.size(); ++i) {
    const double factor = column[i / width_];
    const double error = std::abs(factor * row[i % width_] - weights[i]);
    if (error > 0x1p-22 * std::abs(weights[i]) || std::abs(factor) > 1e20) return;
  }
  column_.assign(column.begin(), column.end());
  rows_.assign(row, row + width_);
}

Convolution Convolution::gaussian(double sigma) {
  const auto radius = int(std::lround(kGaussianReach * sigma));
  std::vector<double> bell;
  for (int k = -radius; k <= radius; ++k) bell.push_back(exponential(-0.5 * (k / sigma) * (k / sigma)));
  const double sum = std::accumulate(bell.begin(), bell.end(), 0.0);
  for (double& weight : bell) weight /= sum;
  return {1, std::vector<float>(bell.begin(), bell.end())};
}

Convolution Convolution::box(int side) { return {float(side * side), std::vector<float>(side, 1)}; }

double Convolution::cpuSeconds(const ImageShape& shape) const {
  return 0.05e-9 * double(column_.size() + rows_.size() + 8) * double(shape.pixels()) * shape.channels;
}

bool Convolution::keepsUnits() const {
  // Weights are typed to a few digits, such as 0.111 for a ninth.
  constexpr double kTolerance = 0.005;
  const auto sumOf = [](const std::vector<float>& weights) {
    return std::accumulate(weights.begin(), weights.end(), 0.0);
  };
  return std::abs(sumOf(column_) * sumOf(rows_) / divisor_ - 1) <= kTolerance;
}

std::optional<float> Convolution::positiveSum() const {
  double sum = 1 / double(divisor_);
  for (const std::vector<float>* weights : {&column_, &rows_}) {
    const auto [least, greatest] = std::ranges::minmax(*weights);
    if (least < 0 && greatest > 0) return std::nullopt;
    sum *= std::accumulate(weights->begin(), weights->end(), 0.0);
  }
  return sum > 0 ? std::optional(float(sum)) : std::nullopt;
}

Image Convolution::apply(Stream& stream, const Image& image, Border border,
                         std::optional<SampleType> depth) const {
  const ImageShape shape = withDepth(image.shape(), depth.value_or(image.type()));
  const bool gaps = mayHaveGaps(shape);
  if (!gaps && shape.type == image.type()) return applyToSamples(stream, image, border);
  const float scale = whiteOf(shape.type) / whiteOf(image.type());
  const std::optional<float> sum = positiveSum();
  if (gaps && sum) {
    WeightedImage weighted = WeightedImage::of(stream, image);
    for (Image* part : {&weighted.values, &weighted.weights}) *part = applyToSamples(stream, *part, border);
    return weighted.filtered(stream, shape, scale * *sum, image);
  }
  const Image sums = applyToSamples(stream, floatsWithNanGaps(stream, image), border);
  return convertAroundGaps(stream, sums, shape, scale, &image);
}

std::vector<Image> Convolution::apply(Stream& stream, const std::vector<const Image*>& images, Border border,
                                      SampleType leastDepth) const {
  const auto isPlain = [&](const Image* image) {
    return !mayHaveGaps(image->shape()) && image->channels() <= 4 && image->type() >= leastDepth;
  };
  std::vector<const Image*> plain;
  std::ranges::copy_if(images, std::back_inserter(plain), isPlain);
  std::vector<Image> together = applyToSamples(stream, plain, border), results;
  results.reserve(images.size());
  auto next = together.begin();
  for (const Image* image : images)
    results.push_back(isPlain(image) ? std::move(*next++)
                                     : apply(stream, *image, border, std::max(image->type(), leastDepth)));
  return results;
}

Image Convolution::applyToSamples(Stream& stream, const Image& image, Border border) const {
  if (image.channels() > 4) {
    return filterChannelGroups(stream, image, {image.width(), image.height()}, [&](const Image& group, int) {
      return applyToSamples(stream, group, border);
    });
  }
  return std::move(applyToSamples(stream, std::vector{&image}, border).front());
}

std::vector<Image> Convolution::applyToSamples(Stream& stream, const std::vector<const Image*>& images,
                                               Border border) const {
  if (images.empty()) return {};
  ConvolveKernel kernel{.border = border,
                        .terms = int(rows_.size()) / width_,
                        .column = column_.data(),
                        .columnTaps = int(column_.size()),
                        .rows = rows_.data(),
                        .rowTaps = width_,
                        .divisor = divisor_};
  Buffer uploaded;
  if (stream.onGpu() && kernel.needsWeightsOnGpu()) {
    std::vector<float> weights = column_;
    weights.insert(weights.end(), rows_.begin(), rows_.end());
    uploaded = stream.upload<float>(weights);
    kernel.column = uploaded.data<float>();
    kernel.rows = kernel.column + column_.size();
  }
  std::vector<Image> results;
  std::vector<ConvolveKernel> kernels;
  kernels.reserve(images.size());
  for (const Image* image : images) {
    kernel.source = image->view();
    kernel.target = results.emplace_back(stream.image(image->shape())).view();
    kernels.push_back(kernel);
  }
  runBatch(stream, kernels);
  return results;
}

}  // namespace warpix
