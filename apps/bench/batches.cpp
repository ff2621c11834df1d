// Batches of the images that data sets are made of, beside the same images one by one. Times are per image.
#include <fmt/format.h>

#include "apps/bench/bench.hpp"
#include "vision/filters/derivatives.hpp"
#include "vision/geometry/canvas.hpp"
#include "vision/geometry/resize.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix::bench {
namespace {

struct Photos {
  const char* name;
  int count;
  Size size;
  /// Each image is this many pixels narrower, and taller, than the last.
  int variation;
};

constexpr Photos kSmall = {"64 small", 64, {500, 375}, 1};
constexpr Photos kFullHd = {"16 of 1080p", 16, {1920, 1080}, 0};
constexpr Photos kLarge = {"2 of 12 MP", 2, {4000, 3000}, 0};

/// `jobOf(image)` makes a job, and `run(stream, jobs)` runs a span of them.
template <class JobOf, class Run>
void timeBatch(Bench& bench, const char* operation, const Photos& photos, JobOf jobOf, Run run) {
  const std::string name = fmt::format("gpu batch {}, {}", operation, photos.name);
  bench.attempt(name, [&] {
    Stream& gpu = *bench.gpu();
    std::vector<Image> images(photos.count);
    std::vector<decltype(jobOf(images[0]))> jobs;
    for (int i = 0; i < photos.count; ++i) {
      const ImageShape shape{photos.size.width - i * photos.variation,
                             photos.size.height + i * photos.variation, 3};
      images[i] = gpu.toDevice(noiseImage(gpu.threads(), shape));
      jobs.push_back(jobOf(images[i]));
    }
    const std::span all(std::as_const(jobs));
    const double together = Bench::time(gpu, [&](int) { run(gpu, all); });
    const double oneByOne = Bench::time(gpu, [&](int) {
      for (size_t i = 0; i < all.size(); ++i) run(gpu, all.subspan(i, 1));
    });
    bench.report({name, together / photos.count, "one by one", oneByOne / photos.count});
  });
}

void timeBatchResize(Bench& bench, const Photos& photos, int width) {
  const auto jobOf = [&](const Image& image) {
    return ResizeJob{&image, {width, image.height() * width / image.width()}};
  };
  timeBatch(bench, "resize", photos, jobOf, [](Stream& gpu, auto jobs) { resize(gpu, jobs); });
}

const Suite kBatchesSuite("batches", [](Bench& bench) {
  timeBatchResize(bench, kSmall, 224);
  timeBatchResize(bench, kLarge, 500);
  const auto rotation = [](const Image& image) {
    const Size size{image.width(), image.height()};
    return WarpJob{&image, aboutCentres(Matrix3::rotation(17), size, size), size};
  };
  const auto edges = [](const Image& image) {
    return SobelJob{&image, {}, Picture{sobelRange({}, image.type())}};
  };
  for (const Photos& photos : {kSmall, kFullHd}) {
    timeBatch(bench, "rotate", photos, rotation, [](Stream& gpu, auto jobs) { warp(gpu, jobs); });
    timeBatch(bench, "sobel", photos, edges, [](Stream& gpu, auto jobs) { sobel(gpu, jobs); });
  }
});

}  // namespace
}  // namespace warpix::bench
