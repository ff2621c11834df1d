#include "vision/geometry/tile_blender.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstring>
#include <limits>

#include "kernels/common/sample.hpp"

namespace warpix {

void TileBlender::add(Image tile, int left, int top) {
  finishRowsAbove(std::min(top, image_.height()));
  tiles_.push_back({std::move(tile), left, top});
}

Image TileBlender::finish() {
  finishRowsAbove(image_.height());
  return std::move(image_);
}

template <class Visit>
void TileBlender::forTilePixels(int row, const Visit& visit) const {
  for (const auto& [tile, left, top] : tiles_) {
    if (row < top || row - top >= tile.height()) continue;
    const int end = std::min(tile.width(), image_.width() - left);
    for (int x = std::max(0, -left); x < end; ++x) visit(tile, x, row - top, size_t(left) + x);
  }
}

uint64_t TileBlender::copyNearest(int row) {
  constexpr int64_t kUncovered = std::numeric_limits<int64_t>::max();
  const size_t pixelBytes = shape().pixelBytes();
  withSampleType(image_.type(), [&]<class T>(T) {
    std::fill_n(image_.row<T>(row), shape().rowBytes() / sizeof(T),
                toSample<T>(shape().hasNoData ? shape().noData() : 0));
  });
  std::vector<int64_t> nearest(image_.width(), kUncovered);
  uint8_t* const target = image_.row(row);
  forTilePixels(row, [&](const Image& tile, int x, int y, size_t column) {
    const int64_t twiceAcross = 2 * int64_t(x) + 1 - tile.width();
    const int64_t twiceDown = 2 * int64_t(y) + 1 - tile.height();
    const int64_t distance = twiceAcross * twiceAcross + twiceDown * twiceDown;
    if (distance >= nearest[column]) return;
    nearest[column] = distance;
    std::memcpy(target + column * pixelBytes, tile.row(y) + x * pixelBytes, pixelBytes);
  });
  return std::ranges::count(nearest, kUncovered);
}

template <class T>
void TileBlender::blend(int row) {
  const ImageShape whole = shape();
  const size_t channels = whole.channels;
  const size_t weightedByAlpha = whole.hasAlpha() ? channels - 1 : 0;
  // Sums start at -0, to which adding any number gives that number.
  std::vector<double> sums(whole.width * channels, -0.0);
  std::vector<double> weights(sums.size());
  forTilePixels(row, [&](const Image& tile, int x, int y, size_t column) {
    const T* pixel = tile.row<T>(y) + x * channels;
    const double inset =
        (std::min(x, tile.width() - 1 - x) + 0.5) * (std::min(y, tile.height() - 1 - y) + 0.5);
    for (size_t c = 0; c < channels; ++c) {
      const double value = pixel[c];
      const double weight = c < weightedByAlpha ? inset * pixel[channels - 1] : inset;
      if (!(weight > 0) || std::isnan(value) || (whole.hasNoData && value == whole.noData())) continue;
      sums[column * channels + c] += weight * value;
      weights[column * channels + c] += weight;
    }
  });
  T* const target = image_.row<T>(row);
  for (size_t i = 0; i < sums.size(); ++i) {
    if (weights[i] > 0) target[i] = toSample<T>(float(sums[i] / weights[i]));
  }
}

void TileBlender::finishRowsAbove(int end) {
  if (end <= finishedRows_) return;
  std::atomic<uint64_t> uncovered = 0;
  threads_.forRowBands(shape().resized(image_.width(), end - finishedRows_), [&](int first, int last) {
    for (int row = finishedRows_ + first; row < finishedRows_ + last; ++row) {
      uncovered += copyNearest(row);
      if (shape().kind != ChannelKind::Labels)
        withSampleType(image_.type(), [&]<class T>(T) { blend<T>(row); });
    }
  });
  uncovered_ += uncovered;
  finishedRows_ = end;
  std::erase_if(tiles_, [&](const Placed& tile) { return tile.top + int64_t(tile.image.height()) <= end; });
}

}  // namespace warpix
