#include "vision/geometry/skew.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/elementary.hpp"
#include "vision/estimation/pixel_refinement.hpp"
#include "vision/filters/convert.hpp"
#include "vision/geometry/resize.hpp"
#include "vision/registration/plane.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr int kLongestPageSide = 1800;
/// The search over all angles uses a reduced page, and its strongest marks.
constexpr int kLongestCoarseSide = 700;
/// Ink differs from its surroundings by this share of the page's brightness.
constexpr float kLeastInkContrast = 0.03F;
constexpr int kStrokeRadius = 4;
constexpr int kFadePixels = 16;
/// A profile has so many bins to a pixel, which keeps the pixel grid from showing in it.
constexpr int kBinsPerPixel = 4;
constexpr size_t kCoarseMarks = 30000;
/// Lines make the profile this many times as sharp as the median angle does.
constexpr double kLeastSharpening = 5;
/// The lines of two columns need not meet, so the angle is refined on this many strips apart.
constexpr int kStrips = 6;

/// A pixel that stands out from its surroundings, from the page's centre.
struct InkMark {
  float x;
  float y;
  float weight;
};

/// The greatest of `sign` times the plane within a square around each pixel, times `sign`.
Plane dilatedBy(const Plane& plane, float sign) {
  const int right = plane.width() - 1, bottom = plane.height() - 1;
  const auto greatest = [](const auto& at) {
    float value = at(0);
    for (int i = 1; i <= kStrokeRadius; ++i) value = std::max({value, at(-i), at(i)});
    return value;
  };
  const Plane rows = Plane::of(plane.size(), [&](int x, int y) {
    return greatest([&](int i) { return sign * plane[y][clampTo(x + i, 0, right)]; });
  });
  return Plane::of(plane.size(), [&](int x, int y) {
    return sign * greatest([&](int i) { return rows[clampTo(y + i, 0, bottom)][x]; });
  });
}

/// Ink is what a morphological closing fills in, so the edge of a dark area, such as the scanner's bed, is
/// none. Weights are shares of the page's brightness.
std::vector<InkMark> inkMarksOf(const Plane& luma) {
  const Plane ink = dilatedBy(dilatedBy(luma, 1), -1) - luma;
  const float brightness = std::max(std::abs(luma.quantile(0.99)), std::abs(luma.quantile(0.01)));
  const float least = kLeastInkContrast * brightness;
  const Point centre = luma.size().centre();
  std::vector<InkMark> marks;
  for (int y = 0; y < luma.height(); ++y) {
    for (int x = 0; x < luma.width(); ++x) {
      if (!(ink[y][x] > least)) continue;
      // Fading out keeps the image's own edge from showing as a line.
      const int inset = std::min({x, y, luma.width() - 1 - x, luma.height() - 1 - y, kFadePixels});
      marks.push_back({float(x - centre.x), float(y - centre.y),
                       ink[y][x] / (brightness + 1e-30F) * float(inset) / kFadePixels});
    }
  }
  return marks;
}

/// The sum of the squared steps of the ink's projection profile, along the lines that a turn by `degrees`
/// levels. `reach` bounds the marks' distance from the centre.
double sharpnessOf(std::span<const InkMark> marks, int reach, double degrees) {
  const auto [sine, cosine] = sinCosDegrees(degrees);
  const auto byX = float(-sine * kBinsPerPixel), byY = float(cosine * kBinsPerPixel);
  std::vector<float> bins(size_t(2 * reach + 12) * kBinsPerPixel);
  const float middle = float(bins.size()) / 2;
  for (const InkMark& mark : marks) {
    const float place = byX * mark.x + byY * mark.y + middle;
    const auto bin = size_t(int(place));
    const float upper = (place - float(bin)) * mark.weight;
    bins[bin] += mark.weight - upper;
    bins[bin + 1] += upper;
  }
  // Three box filters make a bell of about one pixel.
  for (int pass = 0; pass < 3; ++pass) {
    for (size_t i = 0; i + kBinsPerPixel < bins.size(); ++i)
      bins[i] += bins[i + 1] + bins[i + 2] + bins[i + 3];
  }
  double sum = 0;
  for (size_t i = 0; i + kBinsPerPixel < bins.size(); ++i) {
    const double step = bins[i + kBinsPerPixel] - bins[i];
    sum += step * step;
  }
  return sum;
}

int reachOfPage(const Plane& luma) { return (luma.width() + luma.height() + 1) / 2; }

/// Within 90 degrees, if any stands out.
std::optional<double> roughAngleOf(Plane luma) {
  constexpr int kSteps = 360;
  while (std::max(luma.width(), luma.height()) > kLongestCoarseSide) luma = luma.smoothed().decimated();
  std::vector<InkMark> marks = inkMarksOf(luma);
  std::ranges::stable_sort(marks, std::greater(), &InkMark::weight);
  marks.resize(std::min(marks.size(), kCoarseMarks));
  std::vector<double> values(kSteps);
  const auto angleAt = [](double step) { return step * 180 / kSteps - 90; };
  for (int i = 0; i < kSteps; ++i) values[i] = sharpnessOf(marks, reachOfPage(luma), angleAt(i));
  const double angle = angleAt(double(std::ranges::max_element(values) - values.begin()));
  // An oblong page or a directed texture differs between the axes, which their sum evens out.
  for (int i = 0; i < kSteps / 2; ++i) values[i] += values[i + kSteps / 2];
  values.resize(kSteps / 2);
  std::ranges::sort(values);
  return values.back() > kLeastSharpening * values[values.size() / 2] ? std::optional(angle) : std::nullopt;
}

double refinedAngleOf(const Plane& luma, double angle) {
  const int reach = reachOfPage(luma);
  const auto [sine, cosine] = sinCosDegrees(angle);
  std::array<std::vector<InkMark>, kStrips> strips;
  const double length = std::abs(cosine) * luma.width() + std::abs(sine) * luma.height();
  // Detail near the pixel pitch would draw a small angle towards 0.
  for (const InkMark& mark : inkMarksOf(luma.smoothed()))
    strips[clampTo(int(((cosine * mark.x + sine * mark.y) / length + 0.5) * kStrips), 0, kStrips - 1)]
        .push_back(mark);
  constexpr int kStepsEachWay = 8;
  for (const double step : {0.5, 0.06}) {
    std::array<double, 2 * kStepsEachWay + 1> values{};
    for (int i = 0; i < int(values.size()); ++i) {
      for (const std::vector<InkMark>& strip : strips)
        values[i] += sharpnessOf(strip, reach, angle + (i - kStepsEachWay) * step);
    }
    // The top of a parabola through the best three.
    const auto best = int(std::max_element(values.begin() + 1, values.end() - 1) - values.begin());
    const double bend = 2 * values[best] - values[best - 1] - values[best + 1];
    const double offset =
        bend > 0 ? clampTo((values[best + 1] - values[best - 1]) / (2 * bend), -1.0, 1.0) : 0;
    angle += (best - kStepsEachWay + offset) * step;
  }
  return angle;
}

}  // namespace

std::optional<double> levellingAngle(Stream& stream, const Image& page, double pixelAspect) {
  const float white = whiteOf(page.type());
  Image luma = page.shape().hasAlpha()
                   ? toLuma(stream, flattenAlpha(stream, page, {white, white, white}), SampleType::F32)
                   : toLuma(stream, page, SampleType::F32);
  if (pixelAspect != 1) {
    const auto side = [](int pixels, double shrinking) {
      return std::max(1, int(std::lround(pixels / std::max(shrinking, 1.0))));
    };
    luma = resize(stream, luma, {side(luma.width(), pixelAspect), side(luma.height(), 1 / pixelAspect)},
                  ResizeFilter::Linear);
  }
  while (std::max(luma.width(), luma.height()) > kLongestPageSide) luma = binomialOf(stream, luma, 2);
  Plane plane(stream.toHost(std::move(luma)));
  plane.fillGaps();
  const std::optional<double> rough = roughAngleOf(plane.copy());
  if (!rough) return std::nullopt;
  const double angle = refinedAngleOf(plane, *rough);
  // A level page is then copied, and not resampled.
  return std::round(50 * (angle - 90 * std::round(angle / 90))) / 50 + 0.0;
}

}  // namespace warpix
