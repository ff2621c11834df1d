#include "vision/stars/star_detection.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "kernels/common/elementary.hpp"
#include "vision/estimation/pair_set.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/stars/sky.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
constexpr size_t kMaxStars = 2000;
/// The sigma of the matched filter, in pixels, and the least significance of a peak after it.
constexpr double kFilterSigma = 1.3;
constexpr double kMinSignificance = 5.5;
/// The same above its own surroundings.
constexpr double kMinOwnSignificance = 4;
/// The range of a star's Gaussian sigma, in pixels, and the largest ratio of its length to its width.
constexpr double kNarrowestStar = 0.45;
constexpr double kWidestStar = 9;
constexpr double kMaxElongation = 4;

struct SkyPeak {
  float height;
  int y, x;

  bool operator<(const SkyPeak& other) const {
    return std::tie(other.height, y, x) < std::tie(height, other.y, other.x);
  }
};

/// The maxima of 3x3 pixels that stand out of the noise, highest first.
std::vector<SkyPeak> peaksOf(ThreadPool& threads, const Image& smooth, const Sky& sky, double leastNoise) {
  std::vector<std::vector<SkyPeak>> rows(smooth.height());
  threads.forRowBands(smooth.shape(), [&](int begin, int end) {
    for (int y = std::max(begin, 1); y < std::min(end, smooth.height() - 1); ++y) {
      const float *above = smooth.row<float>(y - 1), *row = smooth.row<float>(y),
                  *below = smooth.row<float>(y + 1);
      for (int x = 1; x + 1 < smooth.width(); ++x) {
        if (row[x] > kMinSignificance * std::max<double>(sky.noiseAt(x, y), leastNoise) &&
            row[x] > std::max({above[x - 1], above[x], above[x + 1], row[x - 1]}) &&
            row[x] >= std::max({row[x + 1], below[x - 1], below[x], below[x + 1]}))
          rows[y].push_back({row[x], y, x});
      }
    }
  });
  std::vector<SkyPeak> peaks;
  for (const std::vector<SkyPeak>& row : rows) peaks.insert(peaks.end(), row.begin(), row.end());
  std::sort(peaks.begin(), peaks.end());
  return peaks;
}

/// Of an image's light under a round Gaussian window, about the window's centre. The others are over `sum`.
struct WindowMoments {
  double sum = 0, x = 0, y = 0, xx = 0, xy = 0, yy = 0;
  /// The third moment, which a lone star does not have.
  Point skew;
};

/// The median of a box of pixels, whose last column and row are included.
double medianOfBox(const Image& image, int left, int top, int right, int bottom) {
  std::vector<float> values;
  for (int y = top; y <= bottom; ++y)
    values.insert(values.end(), image.row<float>(y) + left, image.row<float>(y) + right + 1);
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

/// Above the plane that the window's rim gives, for a nebula is finer than the sky's tiles. Nothing if there
/// is no light, or the image's edge cuts the window.
std::optional<WindowMoments> momentsUnder(const Image& light, Point centre, double sigma, int reach,
                                          const SkyPeak& peak) {
  const double margin = 2.5 * sigma - 0.5;
  if (!(std::min({centre.x, centre.y, light.width() - 1 - centre.x, light.height() - 1 - centre.y}) >=
        margin))
    return std::nullopt;
  const int left = std::max(peak.x - reach, 0), right = std::min(peak.x + reach, light.width() - 1);
  const int top = std::max(peak.y - reach, 0), bottom = std::min(peak.y + reach, light.height() - 1);
  const double rim[] = {
      medianOfBox(light, left, top, left + 1, bottom), medianOfBox(light, right - 1, top, right, bottom),
      medianOfBox(light, left, top, right, top + 1), medianOfBox(light, left, bottom - 1, right, bottom)};
  const Point slope{(rim[1] - rim[0]) / (right - left - 1), (rim[3] - rim[2]) / (bottom - top - 1)};
  const double level = (rim[0] + rim[1] + rim[2] + rim[3]) / 4 + slope.x * (centre.x - (left + right) / 2.0) +
                       slope.y * (centre.y - (top + bottom) / 2.0);

  const auto weightAt = [&](double offset) { return exponential(-offset * offset / (2 * sigma * sigma)); };
  std::vector<double> across(right + 1 - left);
  for (int x = left; x <= right; ++x) across[x - left] = weightAt(x - centre.x);
  WindowMoments m;
  for (int y = top; y <= bottom; ++y) {
    const double dy = y - centre.y;
    const double down = weightAt(dy);
    for (int x = left; x <= right; ++x) {
      const double dx = x - centre.x;
      const double value =
          down * across[x - left] * (light.row<float>(y)[x] - level - slope.x * dx - slope.y * dy);
      const double outer = value * (dx * dx + dy * dy);
      m = {m.sum + value,
           m.x + value * dx,
           m.y + value * dy,
           m.xx + value * dx * dx,
           m.xy + value * dx * dy,
           m.yy + value * dy * dy,
           {m.skew.x + outer * dx, m.skew.y + outer * dy}};
    }
  }
  if (!(m.sum > 0)) return std::nullopt;
  return WindowMoments{m.sum,
                       m.x / m.sum,
                       m.y / m.sum,
                       m.xx / m.sum,
                       m.xy / m.sum,
                       m.yy / m.sum,
                       {m.skew.x / m.sum, m.skew.y / m.sum}};
}

/// Adaptive moments (Bernstein and Jarvis 2002): the window moves and grows until it matches the star, which
/// is the least-squares fit of a Gaussian. Nothing if the peak is not shaped like a star.
std::optional<Star> starAt(const Image& light, const SkyPeak& peak, double smoothNoise) {
  constexpr int kMaxSteps = 30;
  // A narrower window would be drawn to the centres of pixels.
  constexpr double kNarrowestWindow = 1;
  Point centre{double(peak.x), double(peak.y)};
  double sigma = kFilterSigma;
  int reach = 0;
  for (int step = 0; step < kMaxSteps && sigma <= kWidestStar; ++step) {
    // The box only grows, or the steps could cycle.
    reach = std::max(reach, int(3.5 * sigma + 2));
    const std::optional<WindowMoments> moments = momentsUnder(light, centre, sigma, reach, peak);
    if (!moments) break;
    const auto [sum, x, y, xx, xy, yy, skew] = *moments;
    // A Gaussian of variance v under a window of variance w leaves one of variance v w / (v + w).
    const double spread = (xx + yy - x * x - y * y) / 2;
    const double window = sigma * sigma;
    const double gain = std::min(1 / std::max(1 - spread / window, 0.0), 2.0);
    const double variance = spread * gain;
    if (!(spread > 0)) break;
    centre = {centre.x + gain * x, centre.y + gain * y};
    const double previous = std::exchange(sigma, std::max(std::sqrt(variance), kNarrowestWindow));
    if (x * x + y * y > 1e-5 * window || std::fabs(sigma - previous) > 0.01 * sigma) continue;

    const double lopsided = std::sqrt((xx - yy) * (xx - yy) / 4 + xy * xy);
    if (variance < kNarrowestStar * kNarrowestStar ||
        spread + lopsided > kMaxElongation * kMaxElongation * (spread - lopsided) ||
        squaredDistance(centre, {double(peak.x), double(peak.y)}) > 4 * window)
      break;
    // Noise makes peaks too, where a glow that the tiles missed lifts it.
    const double flux = gain * sum;
    const double ownHeight = flux / (2 * kPi * (variance + kFilterSigma * kFilterSigma));
    if (ownHeight < kMinOwnSignificance * smoothNoise) break;
    // A Gaussian filter divides white noise by 2 sqrt(pi) sigma. A neighbour pulls the centre about as far as
    // it skews the star.
    const double moved = gain * window * smoothNoise * kFilterSigma / sum;
    return Star{centre, 2 * kPi * kPi * moved * moved + squaredDistance(skew, {}) / (2 * window * window),
                std::min<double>(peak.height, ownHeight) / smoothNoise, flux, std::sqrt(variance)};
  }
  return std::nullopt;
}

}  // namespace

StarField findStars(Stream& stream, const Image& image) {
  ThreadPool& threads = stream.threads();
  Image light = stream.toHost(toLuma(stream, image, SampleType::F32));
  light = Sky(threads, light).subtractedFrom(threads, light);
  Stream host(threads);
  const Image smooth = Convolution::gaussian(kFilterSigma).apply(host, light);
  const Sky sky(threads, smooth);
  // A sky that is clipped to black, or rounded to one level, still hides a part of a level.
  const double leastNoise = image.type() == SampleType::F32  ? 0
                            : image.type() == SampleType::U8 ? 0.15 / 255
                                                             : 0.15 / 65535;
  std::vector<SkyPeak> peaks = peaksOf(threads, smooth, sky, leastNoise);
  const auto noiseOf =
      [&, least = std::max(leastNoise, peaks.empty() ? 0 : 1e-6 * peaks[0].height)](const SkyPeak& peak) {
        return std::max<double>(sky.noiseAt(peak.x, peak.y), least);
      };

  StarField field{{image.width(), image.height()}, {}, {}, kMinSignificance};
  if (peaks.size() > kMaxStars) {
    field.detectionLimit = std::max(kMinSignificance, peaks[kMaxStars].height / noiseOf(peaks[kMaxStars]));
    peaks.resize(kMaxStars);
  }
  field.peaks.reserve(peaks.size());
  for (const SkyPeak& peak : peaks) field.peaks.push_back({{double(peak.x), double(peak.y)}});
  std::vector<std::optional<Star>> found(peaks.size());
  threads.forEach(peaks.size(), [&](size_t i) { found[i] = starAt(light, peaks[i], noiseOf(peaks[i])); });
  for (const std::optional<Star>& star : found) {
    if (!star) continue;
    // The flat top of a saturated star has several peaks.
    const auto repeats = [&, at = star->position](const Star& other) {
      return squaredDistance(other.position, at) < 4;
    };
    if (std::ranges::none_of(field.stars, repeats)) field.stars.push_back(*star);
  }
  std::stable_sort(field.stars.begin(), field.stars.end(),
                   [](const Star& a, const Star& b) { return a.flux > b.flux; });
  return field;
}

}  // namespace warpix
