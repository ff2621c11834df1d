// A batch gives each image the bytes that it gets alone.
#include "core/error.hpp"
#include "kernels/common/hash.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/derivatives.hpp"
#include "vision/geometry/resize.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix::test {
namespace {

WARPIX_DEVICE_SUITE(Batches);

/// A repeatable choice below `count`, for one property of one image.
int pick(int image, int property, int count) { return int(hashOf(image, property) % count); }

/// Two of every three images are alike but for their sizes, so that they fill more than one launch's table.
/// The others take every depth and channel count, and every option.
constexpr int kImages = 330;
bool isUsual(int image) { return image % 3 != 0; }

Image testImage(int i) {
  if (isUsual(i)) return noiseImage({1 + pick(i, 0, 80), 1 + pick(i, 1, 40), 3}, i);
  return noiseImage({1 + pick(i, 0, 200), 1 + pick(i, 1, 90), 1 + i / 3 % 4, kAllSampleTypes[i / 12 % 3]}, i);
}

/// `jobOf(image, i)` makes a job, and `run(stream, jobs)` runs a vector of them. The whole batch runs on
/// `stream`, and is compared with batches of one on a CPU thread.
template <class JobOf, class Run>
void expectSameAsAlone(Stream& stream, JobOf jobOf, Run run) {
  std::vector<Image> onDevice(kImages);
  std::vector<decltype(jobOf(Image(), 0))> jobs;
  for (int i = 0; i < kImages; ++i) {
    onDevice[i] = stream.copyToDevice(testImage(i));
    jobs.push_back(jobOf(onDevice[i], i));
  }
  std::vector<Image> results = run(stream, jobs);
  ASSERT_EQ(results.size(), jobs.size());
  ThreadPool oneThread(1);
  Stream cpu(oneThread);
  for (int i = 0; i < kImages; ++i) {
    const Image image = testImage(i);
    const std::vector<Image> alone = run(cpu, std::vector{jobOf(image, i)});
    ASSERT_TRUE(sameBytes(stream.toHost(std::move(results[i])), alone.front())) << "image " << i;
  }
  jobs.clear();
  EXPECT_TRUE(run(stream, jobs).empty());
}

TEST_P(Batches, Warp) {
  const auto jobOf = [](const Image& image, int i) {
    WarpJob job{&image, Matrix3::rotation(i), {1 + pick(i, 2, 100), 1 + pick(i, 3, 70)}};
    if (isUsual(i)) return job;
    const double scale = std::array{1.3, 0.4, 0.1}[pick(i, 4, 3)];
    job.matrix = job.matrix * Matrix3::scale(scale, scale);
    job.matrix.values[6] = std::array{0.0, 0.0, 0.001, -0.02}[pick(i, 5, 4)];
    job.sampling = {
        Interpolation(1 << pick(i, 6, 3)), Border(pick(i, 7, 5)), {1, 0, 1, 1}, pick(i, 8, 3) == 0};
    if (job.sampling.antialias) job.size = {19, 11};
    return job;
  };
  expectSameAsAlone(stream(), jobOf, [](Stream& on, const auto& jobs) { return warp(on, jobs); });
}

TEST_P(Batches, Resize) {
  const auto jobOf = [](const Image& image, int i) -> ResizeJob {
    if (isUsual(i)) return {&image, {24, 1 + pick(i, 2, 30)}};
    const Size sizes[] = {{image.width(), image.height()}, {1, 1}, {24, 13}, {24, 13}, {310, 17}};
    return {&image, sizes[pick(i, 2, 5)], ResizeFilter(pick(i, 3, 4))};
  };
  expectSameAsAlone(stream(), jobOf, [](Stream& on, const auto& jobs) { return resize(on, jobs); });
}

TEST_P(Batches, Convert) {
  const auto jobOf = [](const Image& image, int i) {
    const SampleType type = isUsual(i) ? SampleType::U16 : kAllSampleTypes[pick(i, 2, 3)];
    if (image.shape().hasAlpha() && pick(i, 3, 2) == 0) return ConvertJob::flatten(image, {1, 0, 0.5});
    return pick(i, 4, 2) == 0 ? ConvertJob::luma(image, type) : ConvertJob::range(image, -i, 300, type);
  };
  expectSameAsAlone(stream(), jobOf, [](Stream& on, const auto& jobs) { return convert(on, jobs); });
}

TEST_P(Batches, ConvertDepth) {
  expectSameAsAlone(
      stream(), [](const Image& image, int) { return &image; },
      [](Stream& on, const auto& images) { return convertDepth(on, images, SampleType::U16); });
}

TEST_P(Batches, Sobel) {
  const auto jobOf = [](const Image& image, int i) {
    const std::optional<Picture> pictures[] = {
        {}, Picture{Interval{-100, 900}}, Picture{{}, SampleType::U16}};
    SobelJob job{&image, {SobelComponent(pick(i, 2, 5))}, pictures[pick(i, 3, 3)]};
    if (isUsual(i)) return job;
    job.options.filter = SobelFilter(pick(i, 4, 4));
    job.options.border = Border(pick(i, 5, 5));
    job.options.channels = FilteredChannels(pick(i, 6, 3));
    return job;
  };
  expectSameAsAlone(stream(), jobOf, [](Stream& on, const auto& jobs) { return sobel(on, jobs); });
}

TEST_P(Batches, OneBadJobFailsTheCall) {
  const Image image = stream().copyToDevice(testImage(1));
  const WarpJob jobs[] = {{&image, Matrix3(), {5, 5}}, {&image, Matrix3::scale(0, 1), {5, 5}}};
  EXPECT_THROW(warp(stream(), jobs), Error);
}

}  // namespace
}  // namespace warpix::test
