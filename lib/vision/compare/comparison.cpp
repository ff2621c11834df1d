#include "vision/compare/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "device/downloads.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/compare/ssim.hpp"

namespace warpix {
namespace {

void checkComparable(const Image& first, const Image& second) {
  if (!haveSameSamples(first.shape(), second.shape()))
    throw Error("cannot compare {} with {}", describe(first.shape()), describe(second.shape()));
}

/// The image, or if it is on the device, its `copy` on the host.
const Image& bandsOnHost(Stream& stream, const Image& image, Image& copy) {
  if (image.onHost()) return image;
  copy = Image(image.shape());
  stream.download(copy.row(0), image.row(0), image.shape().storageBytes());
  return copy;
}

template <class T>
Difference differenceOfBandRow(const Image& first, const Image& second, int y, float tolerance) {
  Difference found;
  if (std::memcmp(first.row(y), second.row(y), first.shape().rowBytes()) == 0) return found;
  const T* a = first.row<T>(y);
  const T* b = second.row<T>(y);
  for (int x = 0; x < first.width(); ++x) {
    float furthest = 0;
    for (int c = 0; c < first.channels(); ++c) {
      const float distance = sampleDistance(*a++, *b++);
      found.squares += double(distance) * distance;
      furthest = std::max(furthest, distance);
    }
    found.largest = std::max(found.largest, furthest);
    if (furthest > tolerance) found.add({1, {x, y, x, y}});
  }
  return found;
}

Difference differenceOfBands(ThreadPool& threads, const Image& first, const Image& second, float tolerance) {
  std::vector<Difference> rows(first.height());
  threads.forRowBands(first.shape(), [&](int begin, int end) {
    withSampleType(first.type(), [&]<class T>(T) {
      for (int y = begin; y < end; ++y) rows[y] = differenceOfBandRow<T>(first, second, y, tolerance);
    });
  });
  Difference total;
  for (const Difference& row : rows) total.add(row);
  return total;
}

/// In kSsimLossUnits. `ignored` may have no data.
uint64_t ssimLossOf(Stream& stream, const Image& first, const Image& second, const Image& ignored) {
  const Buffer loss = stream.array<uint64_t>(1);
  stream.zero(loss.data(), loss.size());
  stream.run(SsimKernel{first.view(), second.view(), ignored.view(), loss.data<uint64_t>()});
  return stream.download(loss.data<uint64_t>(), 1).front();
}

uint64_t ssimLossOfBands(ThreadPool& threads, const Image& first, const Image& second,
                         const IgnoredArea& ignored) {
  Stream cpu(threads);
  uint64_t loss = 0;
  for (int band = 0; band < first.channels(); band += kMostInterleaved) {
    const int count = std::min(kMostInterleaved, first.channels() - band);
    loss += ssimLossOf(cpu, copyBands(first, band, count), copyBands(second, band, count),
                       ignored.empty() ? Image() : copyBands(ignored.mask(), band, count));
  }
  return loss;
}

template <class T>
void reconcileGapsOf(Image& first, Image& second, IgnoredArea& ignored) {
  const auto gapTest = [](const ImageShape& own, const ImageShape& other) {
    return [value = (own.hasNoData ? own : other).noData()](T sample) {
      return float(sample) == value || (std::isnan(value) && std::isnan(float(sample)));
    };
  };
  const auto gapFacing = [](T value) {
    using Limits = std::numeric_limits<T>;
    return Limits::has_quiet_NaN ? Limits::quiet_NaN() : value > Limits::max() / 2 ? T(0) : Limits::max();
  };
  const auto isFirstGap = gapTest(first.shape(), second.shape());
  const auto isSecondGap = gapTest(second.shape(), first.shape());
  for (int y = 0; y < first.height(); ++y) {
    T* a = first.row<T>(y);
    T* b = second.row<T>(y);
    for (int x = 0; x < first.width(); ++x) {
      int shared = 0;
      for (int c = 0; c < first.channels(); ++c, ++a, ++b) {
        const bool inFirst = isFirstGap(*a), inSecond = isSecondGap(*b);
        if (inFirst) *a = gapFacing(inSecond ? std::numeric_limits<T>::max() : *b);
        if (inSecond) *b = inFirst ? *a : gapFacing(*a);
        shared += inFirst && inSecond;
      }
      if (shared == first.channels()) ignored.add(x, y);
    }
  }
}

}  // namespace

bool haveSameSamples(const ImageShape& first, const ImageShape& second) {
  return first.width == second.width && first.height == second.height && first.channels == second.channels &&
         first.type == second.type && first.labelType == second.labelType;
}

Image copyBands(const Image& image, int first, int count) {
  Image part({image.width(), image.height(), count, image.type()});
  withSampleType(image.type(), [&]<class T>(T) {
    const int present = std::min(count, image.channels() - first);
    for (int y = 0; y < image.height(); ++y) {
      const T* from = image.row<T>(y) + first;
      T* to = part.row<T>(y);
      for (int x = 0; x < image.width(); ++x, from += image.channels()) {
        for (int c = 0; c < count; ++c) *to++ = c < present ? from[c] : T(0);
      }
    }
  });
  return part;
}

IgnoredArea::IgnoredArea(const ImageShape& shape, const std::vector<PixelBounds>& boxes)
    : shape_{shape.width, shape.height, shape.channels, SampleType::U8} {
  for (const PixelBounds& box : boxes) {
    const PixelBounds cut = {std::max(box.left, 0), std::max(box.top, 0),
                             std::min(box.right, shape.width - 1), std::min(box.bottom, shape.height - 1)};
    if (cut.left <= cut.right && cut.top <= cut.bottom) cover(boxes_.emplace_back(cut));
  }
}

void IgnoredArea::add(int x, int y) { cover({x, y, x, y}); }

void IgnoredArea::cover(const PixelBounds& box) {
  if (empty()) {
    mask_ = Image(shape_);
    std::memset(mask_.row(0), 0, shape_.storageBytes());
  }
  const size_t channels = shape_.channels;
  for (int y = box.top; y <= box.bottom; ++y)
    std::memset(mask_.row(y) + box.left * channels, 1, (box.right - box.left + 1) * channels);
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

void reconcileGaps(Image& first, Image& second, IgnoredArea& ignored) {
  if (!first.shape().hasNoData && !second.shape().hasNoData) return;
  checkComparable(first, second);
  withSampleType(first.type(), [&]<class T>(T) { reconcileGapsOf<T>(first, second, ignored); });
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
  const float limit = sampleTolerance(tolerance, first.type());
  if (first.channels() > kMostInterleaved) {
    Image copies[2];
    return differenceOfBands(stream.threads(), bandsOnHost(stream, first, copies[0]),
                             bandsOnHost(stream, second, copies[1]), limit);
  }
  const DifferenceKernel kernel{first.view(), second.view(), limit};
  Difference total;
  for (const Difference& tile :
       runForResults(stream, kernel, &DifferenceKernel::tiles, kernel.parts(stream.onGpu())))
    total.add(tile);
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
  Image copies[2];
  const uint64_t loss = first.channels() > kMostInterleaved
                            ? ssimLossOfBands(stream.threads(), bandsOnHost(stream, first, copies[0]),
                                              bandsOnHost(stream, second, copies[1]), ignored)
                            : ssimLossOf(stream, first, second,
                                         ignored.empty() ? Image() : stream.copyToDevice(ignored.mask()));
  return {double(loss) / kSsimLossUnits, windows};
}

double comparisonCpuSeconds(const ImageShape& shape, bool withSimilarity) {
  // Without SSIM the CPU takes no longer than an upload would. The seconds per sample are rough estimates.
  return withSimilarity && shape.channels <= kMostInterleaved
             ? double(shape.pixels()) * shape.channels * (shape.type == SampleType::F32 ? 4e-9 : 2e-9)
             : 0;
}

}  // namespace warpix
