#include "vision/compare/comparison.hpp"

#include <algorithm>
#include <limits>

#include "core/error.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/compare/ssim.hpp"

namespace warpix {
namespace {

void checkComparable(const Image& first, const Image& second) {
  if (first.shape() != second.shape() || first.channels() > 4)
    throw Error("cannot compare {} with {}", describe(first.shape()), describe(second.shape()));
}

}  // namespace

IgnoredArea::IgnoredArea(const ImageShape& shape, const std::vector<PixelBounds>& boxes) {
  for (const PixelBounds& box : boxes) {
    const PixelBounds cut = {std::max(box.left, 0), std::max(box.top, 0),
                             std::min(box.right, shape.width - 1), std::min(box.bottom, shape.height - 1)};
    if (cut.left <= cut.right && cut.top <= cut.bottom) boxes_.push_back(cut);
  }
  if (empty()) return;
  mask_ = Image({shape.width, shape.height, shape.channels, SampleType::U8});
  std::memset(mask_.row(0), 0, mask_.shape().storageBytes());
  const size_t channels = shape.channels;
  for (const PixelBounds& box : boxes_) {
    for (int y = box.top; y <= box.bottom; ++y)
      std::memset(mask_.row(y) + box.left * channels, 1, (box.right - box.left + 1) * channels);
  }
}

uint64_t IgnoredArea::count(int margin) const {
  uint64_t pixels = 0;
  for (int y = margin; y < mask_.height() - margin; ++y) {
    const uint8_t* row = mask_.row(y);
    for (int x = margin; x < mask_.width() - margin; ++x) pixels += row[size_t(x) * mask_.channels()];
  }
  return pixels;
}

Image IgnoredArea::hideIn(const Image& actual, const Image& golden) const {
  checkComparable(actual, golden);
  Image hidden(actual.shape());
  std::memcpy(hidden.row(0), actual.row(0), actual.shape().storageBytes());
  const size_t pixelBytes = actual.shape().pixelBytes();
  for (const PixelBounds& box : boxes_) {
    for (int y = box.top; y <= box.bottom; ++y) {
      std::memcpy(hidden.row(y) + box.left * pixelBytes, golden.row(y) + box.left * pixelBytes,
                  (box.right - box.left + 1) * pixelBytes);
    }
  }
  return hidden;
}

float sampleTolerance(double tolerance, SampleType type) {
  if (!(tolerance >= 0)) throw Error("a tolerance must be 0 or more");
  // The tolerance stays below the distance of a NaN. For integers it is rounded down first, so that narrowing
  // to float cannot raise it to the next level.
  return float(std::min<double>(type == SampleType::F32 ? tolerance : std::floor(tolerance),
                                std::nextafter(kInfiniteDistance, 0.0F)));
}

Difference measureDifference(Stream& stream, const Image& first, const Image& second, double tolerance) {
  checkComparable(first, second);
  DifferenceKernel kernel{first.view(), second.view(), sampleTolerance(tolerance, first.type())};
  const size_t count = kernel.tileColumns() * kernel.tileRows();
  const Buffer tiles = stream.array<Difference>(count);
  kernel.tiles = tiles.data<Difference>();
  stream.run(kernel);
  Difference total;
  for (const Difference& tile : stream.download(kernel.tiles, count)) total.add(tile);
  return total;
}

double peakSignalToNoise(double meanSquare) {
  if (meanSquare == 0) return std::numeric_limits<double>::infinity();
  return 10 * logarithm(1 / meanSquare) / logarithm(10);
}

std::optional<double> Similarity::mean() const {
  if (windows == 0) return std::nullopt;
  return 1 - loss / double(windows);
}

uint64_t ssimWindows(const ImageShape& shape, const IgnoredArea& ignored) {
  if (std::min(shape.width, shape.height) < kSsimWindow) return 0;
  const uint64_t centres = uint64_t(shape.width - 2 * kSsimRadius) * (shape.height - 2 * kSsimRadius);
  return (centres - ignored.count(kSsimRadius)) * shape.channels;
}

Similarity measureSimilarity(Stream& stream, const Image& first, const Image& second,
                             const IgnoredArea& ignored) {
  checkComparable(first, second);
  const uint64_t windows = ssimWindows(first.shape(), ignored);
  if (windows == 0) return {};
  const Image mask = ignored.empty() ? Image() : stream.copyToDevice(ignored.mask());
  const Buffer loss = stream.array<uint64_t>(1);
  stream.zero(loss.data(), loss.size());
  stream.run(SsimKernel{first.view(), second.view(), mask.view(), loss.data<uint64_t>()});
  return {double(stream.download(loss.data<uint64_t>(), 1).front()) / kSsimLossUnits, windows};
}

double comparisonCpuSeconds(const ImageShape& shape, bool withSimilarity) {
  // Without SSIM the CPU takes no longer than an upload would. The seconds per sample are rough estimates.
  return withSimilarity
             ? double(shape.pixels()) * shape.channels * (shape.type == SampleType::F32 ? 4e-9 : 2e-9)
             : 0;
}

}  // namespace warpix
