#include "vision/stars/sky.hpp"

#include <algorithm>
#include <cmath>

namespace warpix {
namespace {

/// The longest side of a tile.
constexpr int kSkyTile = 32;
/// A pixel is hot if, across or down, it stands above both neighbours by this many times their own rise, plus
/// this many standard deviations of the noise. A Gaussian star of sigma 0.5 reaches 6.4. Chosen values.
constexpr float kHotRise = 7;
constexpr float kHotNoise = 4;

float medianOfSamples(std::vector<float>& values) {
  const auto middle = values.begin() + ptrdiff_t(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// `at` has two neighbours on each side, `step` floats apart.
bool isHot(const float* at, ptrdiff_t step, float noise) {
  const float rise = std::max(std::fabs(at[-step] - at[-2 * step]), std::fabs(at[step] - at[2 * step]));
  return *at - std::max(at[-step], at[step]) > kHotRise * rise + kHotNoise * noise;
}

}  // namespace

Sky::Axis::Axis(int length) : tiles(divideRoundingUp(length, kSkyTile)), places(length) {
  for (int tile = 0; tile < tiles; ++tile) {
    for (int pixel = startOf(tile); pixel < startOf(tile + 1); ++pixel) {
      // Beyond the outer centres, the line through the last two goes on.
      const double along = (pixel + 0.5) * tiles / length - 0.5;
      const int before = std::max(std::min(int(along), tiles - 2), 0);
      places[pixel] = {tile, before, std::min(before + 1, tiles - 1), float(along - before)};
    }
  }
}

Sky::Sky(ThreadPool& threads, const Image& image)
    : columns_(image.width()), rows_(image.height()), tiles_(size_t(columns_.tiles) * rows_.tiles) {
  threads.forEach(rows_.tiles, [&](size_t row) {
    const int top = rows_.startOf(int(row)), bottom = rows_.startOf(int(row) + 1);
    std::vector<float> values, steps;
    for (int column = 0; column < columns_.tiles; ++column) {
      const int left = columns_.startOf(column), right = columns_.startOf(column + 1);
      values.clear();
      steps.clear();
      // Noise is measured by second differences, which no slope of the sky affects, over a distance at which
      // neither smoothing nor compression ties samples together.
      constexpr int kApart = 5;
      for (int y = top; y < bottom; ++y) {
        const float* samples = image.row<float>(y);
        // A quarter of the pixels, from all columns alike.
        for (int x = left + (2 * y + y / 2) % 4; x < right; x += 4) {
          if (std::isfinite(samples[x])) values.push_back(samples[x]);
          if (x < kApart || x + kApart >= image.width()) continue;
          const float step = std::fabs(samples[x - kApart] - 2 * samples[x] + samples[x + kApart]);
          if (std::isfinite(step)) steps.push_back(step);
        }
      }
      // The median of that for Gaussian noise is 0.6745 sqrt(6) standard deviations.
      if (!steps.empty() && !values.empty())
        tiles_[row * columns_.tiles + column] = {medianOfSamples(values), medianOfSamples(steps) / 1.652F};
    }
  });
}

std::vector<float> Sky::levelsAt(int y) const {
  const Axis::Place& place = rows_.places[y];
  std::vector<float> levels(columns_.tiles);
  for (int column = 0; column < columns_.tiles; ++column) {
    const float above = tileAt(column, place.before).level;
    levels[column] = above + place.share * (tileAt(column, place.after).level - above);
  }
  return levels;
}

Image Sky::subtractedFrom(ThreadPool& threads, const Image& image) const {
  Image result({image.width(), image.height(), 1, SampleType::F32});
  const auto stride = ptrdiff_t(image.shape().stride() / sizeof(float));
  threads.forRowBands(image.shape(), [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const bool innerRow = y >= 2 && y + 2 < image.height();
      const std::vector<float> levels = levelsAt(y);
      float* target = result.row<float>(y);
      for (int x = 0; x < image.width(); ++x) {
        const float* at = image.row<float>(y) + x;
        const float noise = noiseAt(x, y);
        float value = *at;
        if (x >= 2 && x + 2 < image.width() && isHot(at, 1, noise))
          value = (at[-1] + at[1]) / 2;
        else if (innerRow && isHot(at, stride, noise))
          value = (at[-stride] + at[stride]) / 2;
        const Axis::Place& place = columns_.places[x];
        value -= levels[place.before] + place.share * (levels[place.after] - levels[place.before]);
        target[x] = std::isfinite(value) ? value : 0;
      }
    }
  });
  return result;
}

}  // namespace warpix
