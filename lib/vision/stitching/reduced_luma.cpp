#include "vision/stitching/reduced_luma.hpp"

#include <algorithm>
#include <numeric>

#include "kernels/filters/fusion.hpp"

namespace warpix::stitching {
namespace {

/// Adds a row's samples to `sums`. Runs of a fixed length become vector instructions.
template <class T>
void addSamples(const T* __restrict samples, float* __restrict sums, size_t count) {
  constexpr size_t kRun = 16;
  size_t i = 0;
  for (; i + kRun <= count; i += kRun) {
    for (size_t k = 0; k < kRun; ++k) sums[i + k] += float(samples[i + k]);
  }
  for (; i < count; ++i) sums[i] += float(samples[i]);
}

}  // namespace

Plane reducedLuma(const Image& image, const Box& box, int step) {
  const ImageView part = partOf(image, box);
  const Empties empties = Empties::of(part.shape, true);
  const int channels = image.channels(), colours = part.shape.colourChannels();
  Plane luma(Image({box.width / step, box.height / step, 1, SampleType::F32}));
  const float scale = 1 / (whiteOf(image.type()) * float(step) * float(step) * float(colours));
  std::vector<float> sums(size_t(luma.width()) * step * channels);
  for (int y = 0; y < luma.height(); ++y) {
    std::ranges::fill(sums, 0.0F);
    for (int row = y * step; row < (y + 1) * step; ++row) {
      withSampleType(image.type(), [&]<class T>(T) {
        const T* samples = part.row<T>(row);
        if (!empties.possible()) return addSamples(samples, sums.data(), sums.size());
        for (size_t i = 0; i < sums.size(); ++i) {
          const float sample = empties.isAlpha(i) ? 0.0F : float(samples[i]);
          sums[i] += empties.marks(samples, i) || std::isinf(sample) ? NAN : sample;
        }
      });
    }
    const int run = step * channels;
    float* out = luma[y];
    for (int x = 0; x < luma.width(); ++x) {
      const float* first = sums.data() + size_t(x) * run;
      out[x] = scale * std::accumulate(first + 1, first + run, *first);
    }
  }
  return luma;
}

int stepFor(Size size, double pixels) {
  const double step = std::ceil(std::sqrt(double(size.width) * size.height / pixels));
  return std::min({int(step), size.width, size.height});
}

}  // namespace warpix::stitching
