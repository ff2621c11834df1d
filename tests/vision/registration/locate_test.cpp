#include "vision/registration/locate.hpp"

#include <deque>

#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/point_pairs.hpp"
#include "tests/support/texture.hpp"
#include "vision/registration/correlation.hpp"

namespace warpix::test {
namespace {

constexpr Size kLocatedSize{160, 120};

/// The part of a scene that `toScene` maps the pixels onto, by OpenCV, with 255 grey levels cut to `levels`.
Image shotOf(const Image& scene, const Matrix3& toScene, double levels = 255) {
  cv::Mat view;
  cv::warpPerspective(asGreyMat(scene), view, cv::Matx33d(toScene.values.data()),
                      {kLocatedSize.width, kLocatedSize.height}, cv::INTER_CUBIC | cv::WARP_INVERSE_MAP);
  return makeImage({view.cols, view.rows},
                   [&](int x, int y, int) { return std::round(view.at<uint8_t>(y, x) * levels / 255); });
}

class Locating : public DeviceTest {
 protected:
  void expectFound(const Image& input, const Image& reference, SearchMethod search, std::string_view foundBy,
                   const Matrix3& truth, double within) {
    const auto locateOn = [&](Stream& device) {
      return locate(device, Shot(input), Shot(reference), {.search = search});
    };
    const Registration found = locateOn(stream());
    ASSERT_TRUE(found.fit.matrix) << found.fit.problem;
    EXPECT_EQ(found.foundBy, foundBy);
    EXPECT_LT(cornerError(*found.fit.matrix, truth, kLocatedSize), within);
    EXPECT_TRUE(found.fit == onBaseline(locateOn).fit);
  }
};
INSTANTIATE_TEST_SUITE_P(, Locating, testing::ValuesIn(deviceNames()),
                         [](const auto& device) { return device.param; });

TEST_P(Locating, ACacheChangesNoResultAtAnyZoom) {
  const Image scene = texturedImage(400, 300, 4);
  const Shot reference(scene);
  const ReferenceCache cache;
  for (const double zoom : {1.0, 2.2, 1.05, 2.1}) {
    const Shot input(shotOf(scene, Matrix3::shift(20, 10) * Matrix3::scale(zoom, zoom)));
    const Fit fit = locate(stream(), input, reference, {}, &cache).fit;
    EXPECT_TRUE(fit.matrix) << fit.problem;
    EXPECT_TRUE(fit == locate(stream(), input, reference, {}).fit) << zoom;
  }
}

TEST_P(Locating, ABatchGivesWhatEachInputGivesAlone) {
  const Image scene = texturedImage(200, 150, 5);
  const Matrix3 tilted{{1.02, 0.03, 14, -0.02, 0.99, 11, 1e-4, -5e-5, 1}};
  // Between those that features settle are a faint one, a blank one, and one that has no pyramid.
  const Image images[] = {shotOf(scene, tilted), shotOf(scene, Matrix3::shift(17.25, 9.5), 10),
                          shotOf(scene, tilted, 0), noiseImage({3, 2}, 1),
                          shotOf(scene, Matrix3::shift(30, 3) * Matrix3::scale(0.6, 0.6))};
  const Shot reference(scene);
  std::deque<Shot> shots;
  std::vector<const Shot*> batch;
  for (const Image& image : images) batch.push_back(&shots.emplace_back(image));
  batch.back()->features(stream(), FeatureMethod::Sift);
  const std::vector<Registration> found = locate(stream(), batch, reference, {});
  ASSERT_EQ(found.size(), batch.size());
  for (size_t i = 0; i < found.size(); ++i) {
    const Registration alone =
        onBaseline([&](Stream& cpu) { return locate(cpu, Shot(images[i]), reference, {}); });
    EXPECT_TRUE(found[i].fit == alone.fit) << i;
    EXPECT_EQ(found[i].foundBy, alone.foundBy);
    EXPECT_EQ(found[i].fit.matrix.has_value(), i != 2 && i != 3) << i;
  }
  EXPECT_LT(cornerError(found[0].fit.matrix.value_or(Matrix3()), tilted, kLocatedSize), 0.1);
}

TEST_P(Locating, FindsAFaintShiftOnPixels) {
  const Image scene = texturedImage(200, 150, 1);
  const Matrix3 truth = Matrix3::shift(17.25, 9.5);
  expectFound(shotOf(scene, truth, 14), shotOf(scene, {}, 14), SearchMethod::Pixels, "pixels", truth, 0.1);
}

TEST_P(Locating, FindsAFaintTurnWithStretchedContrast) {
  const Image scene = texturedImage(160, 120, 2);
  const Matrix3 truth{{-1, 0, 159, 0, -1, 119, 0, 0, 1}};
  expectFound(shotOf(scene, truth, 10), shotOf(scene, {}, 10), SearchMethod::Auto, "stretched", truth, 0.1);
}

TEST_P(Locating, FindsASteepViewWithTilts) {
  const Image scene = texturedImage(480, 240, 3);
  const Image input = [&] {
    cv::Mat narrow;
    cv::resize(asGreyMat(scene), narrow, {160, 240}, 0, 0, cv::INTER_AREA);
    return makeImage({160, 240}, [&](int x, int y, int) { return narrow.at<uint8_t>(y, x); });
  }();
  expectFound(input, scene, SearchMethod::Auto, "tilts", {{3, 0, 1, 0, 1, 0, 0, 0, 1}}, 1);
}

TEST(LocateCases, TinyFlatAndUndefinedImagesHaveNoModel) {
  ThreadPool threads(1);
  Stream stream(threads);
  for (const Size size : {Size{1, 1}, Size{3, 2}, Size{20, 20}, Size{400, 1}, Size{21, 400}}) {
    for (const double value : {0.0, 3e38, double(NAN), HUGE_VAL}) {
      const Shot flat(
          makeImage({size.width, size.height, 1, SampleType::F32}, [&](int, int, int) { return value; }));
      for (const SearchMethod search : {SearchMethod::Auto, SearchMethod::Pixels}) {
        const Registration found = locate(stream, flat, flat, {.search = search});
        EXPECT_FALSE(found.fit.matrix) << size.width << ' ' << value;
        EXPECT_FALSE(found.fit.problem.empty());
      }
    }
  }
}

TEST(LocateCases, CorrelationIsTheSumOfProductsAtEachShift) {
  const Plane moved(noiseImage({11, 7, 1, SampleType::F32}, 1));
  const Plane fixed(noiseImage({13, 5, 1, SampleType::F32}, 2));
  const Plane surface = correlate(moved, fixed, {24, 12}, Correlation::Plain);
  ASSERT_EQ(surface.size(), (Size{32, 16}));
  const auto sumAt = [&](int dx, int dy, int) {
    double sum = 0;
    for (int y = 0; y < moved.height(); ++y) {
      for (int x = 0; x < moved.width(); ++x) {
        const int u = (x + dx) % 32, v = (y + dy) % 16;
        if (u < fixed.width() && v < fixed.height()) sum += moved[y][x] * fixed[v][u];
      }
    }
    return sum;
  };
  EXPECT_TRUE(closeTo(surface.image(), sumAt, 1e-4));
}

}  // namespace
}  // namespace warpix::test
