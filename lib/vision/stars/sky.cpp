#include "vision/stars/sky.hpp"

#include <algorithm>
#include <cmath>

namespace warpix {
namespace {

/// A pixel is hot if, across or down, it stands above both neighbours by this many times their own rise, plus
/// this many standard deviations of the noise. A Gaussian star of sigma 0.5 reaches 6.4. Chosen values.
constexpr float kHotRise = 7;
constexpr float kHotNoise = 4;

float medianOfSamples(std::vector<float>& values) {
  const auto middle = values.begin() + ptrdiff_t(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// Tiles are spread evenly, so that their centres are too.
int tileStart(int index, int tiles, int length) { return int(int64_t(index) * length / tiles); }

/// `at` has two neighbours on each side, `step` floats apart.
bool isHot(const float* at, ptrdiff_t step, float noise) {
  const float rise = std::max(std::fabs(at[-step] - at[-2 * step]), std::fabs(at[step] - at[2 * step]));
  return *at - std::max(at[-step], at[step]) > kHotRise * rise + kHotNoise * noise;
}

}  // namespace

Sky::Sky(ThreadPool& threads, const Image& image)
    : width_(image.width()),
      height_(image.height()),
      columns_(divideRoundingUp(image.width(), kTile)),
      rows_(divideRoundingUp(image.height(), kTile)),
      tiles_(size_t(columns_) * rows_) {
  threads.forEach(rows_, [&](size_t row) {
    std::vector<float> values, steps;
    for (int column = 0; column < columns_; ++column) {
      const int left = tileStart(column, columns_, width_), right = tileStart(column + 1, columns_, width_);
      const int top = tileStart(int(row), rows_, height_), bottom = tileStart(int(row) + 1, rows_, height_);
      values.clear();
      steps.clear();
      // Noise is measured by second differences, which no slope of the sky affects, over a distance at which
      // neither smoothing nor compression ties samples together.
      constexpr int kApart = 5;
      for (int y = top; y < bottom; ++y) {
        const float* samples = image.row<float>(y);
        for (int x = left + (2 * y + y / 2) % 4; x < right; x += 4) {
          if (std::isfinite(samples[x])) values.push_back(samples[x]);
          if (x < kApart || x + kApart >= image.width()) continue;
          const float step = std::fabs(samples[x - kApart] - 2 * samples[x] + samples[x + kApart]);
          if (std::isfinite(step)) steps.push_back(step);
        }
      }
      // The median of that for Gaussian noise is 0.6745 sqrt(6) standard deviations.
      if (!steps.empty() && !values.empty())
        tiles_[row * columns_ + column] = {medianOfSamples(values), medianOfSamples(steps) / 1.652F};
    }
  });
}

float Sky::levelAt(int x, int y) const {
  // Bilinear between the tiles' centres, and linear beyond the outer ones.
  const auto place = [](int position, int tiles, int length) {
    const float along = (float(position) + 0.5F) * float(tiles) / float(length) - 0.5F;
    const int first = std::max(std::min(int(along), tiles - 2), 0);
    return std::pair{first, tiles > 1 ? along - float(first) : 0};
  };
  const auto [column, across] = place(x, columns_, width_);
  const auto [row, down] = place(y, rows_, height_);
  const auto inRow = [&, left = column, share = across](int index) {
    const Tile* tiles = &tiles_[size_t(index) * columns_ + left];
    return tiles[0].level + share * (tiles[columns_ > 1].level - tiles[0].level);
  };
  return inRow(row) + down * (inRow(row + (rows_ > 1)) - inRow(row));
}

Image Sky::subtractedFrom(ThreadPool& threads, const Image& image) const {
  Image result({image.width(), image.height(), 1, SampleType::F32});
  const auto stride = ptrdiff_t(image.shape().stride() / sizeof(float));
  threads.forRowBands(image.shape(), [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const bool innerRow = y >= 2 && y + 2 < image.height();
      float* target = result.row<float>(y);
      for (int x = 0; x < image.width(); ++x) {
        const float* at = image.row<float>(y) + x;
        const float noise = noiseAt(x, y);
        float value = *at;
        if (x >= 2 && x + 2 < image.width() && isHot(at, 1, noise))
          value = (at[-1] + at[1]) / 2;
        else if (innerRow && isHot(at, stride, noise))
          value = (at[-stride] + at[stride]) / 2;
        value -= levelAt(x, y);
        target[x] = std::isfinite(value) ? value : 0;
      }
    }
  });
  return result;
}

}  // namespace warpix
