#include "vision/estimation/overlay.hpp"

#include <algorithm>

#include "vision/estimation/pixel_support.hpp"
#include "vision/estimation/uncertainty.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values.
/// An overlay has at least this many matches, which follow its motion to within this many pixels.
constexpr size_t kMinOverlayMatches = 4;
constexpr double kOverlayTolerance = 1.5;
/// It covers at most this share of the grid, and this many cells for each match. A lone match covers 9.
constexpr double kMaxCoveredShare = 0.4;
constexpr double kMaxCellsPerMatch = 6;
/// A line of text is this many times as long as high. If it moved, its standard deviation must also be under
/// this share of the overlap's length, or it could be a horizon.
constexpr double kTextAspect = 7;
constexpr double kShortText = 0.12;
/// The pictures are compared at this many pixels along a cell.
constexpr int kCellPixels = 8;
/// They are blank if their standard deviation is under this share of the overlay's contrast.
constexpr double kBlankContrast = 0.05;
/// They differ if their gradients correlate less.
constexpr double kMinGradientCorrelation = 0.3;

double middleOf(std::vector<double> values) {
  const auto middle = values.begin() + ptrdiff_t(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

/// The scale and shift that most pairs follow, if most follow one.
Matrix3 uprightMotionOf(const std::vector<PointPair>& pairs) {
  std::vector<double> scales = {1};
  for (size_t i = 1; i < pairs.size(); ++i) {
    const double length = squaredDistance(pairs[i].from, pairs[i - 1].from);
    if (length > 0) scales.push_back(std::sqrt(squaredDistance(pairs[i].to, pairs[i - 1].to) / length));
  }
  const double scale = middleOf(scales);
  std::vector<double> xs(pairs.size()), ys(pairs.size());
  for (size_t i = 0; i < pairs.size(); ++i) {
    xs[i] = pairs[i].to.x - scale * pairs[i].from.x;
    ys[i] = pairs[i].to.y - scale * pairs[i].from.y;
  }
  return Matrix3::shift(middleOf(xs), middleOf(ys)) * Matrix3::scale(scale, scale);
}

bool follows(const PointPair& pair, const Matrix3& motion, double tolerance) {
  return squaredDistance(motion.apply(pair.from), pair.to) <= tolerance * tolerance;
}

/// What one picture shows beside an overlay.
struct Backdrop {
  std::vector<double> values;
  std::vector<Point> gradients;
  /// The range under the overlay.
  float low = HUGE_VALF;
  float high = -HUGE_VALF;

  bool isBlank() const {
    const auto count = double(values.size());
    double mean = 0, variance = 0;
    for (const double value : values) mean += value / count;
    for (const double value : values) variance += (value - mean) * (value - mean) / count;
    return std::sqrt(variance) <= kBlankContrast * (high - low);
  }

  /// The normalised gradient field (Haber and Modersitzki 2006), in which a few strong edges do not decide.
  /// A common slope is no sign of a common picture, so the mean is taken off.
  std::vector<Point> directions() const {
    const auto count = double(gradients.size());
    Point mean;
    double energy = 1e-60;
    for (const Point gradient : gradients) mean = {mean.x + gradient.x / count, mean.y + gradient.y / count};
    for (const Point gradient : gradients) energy += squaredDistance(gradient, mean) / count;
    std::vector<Point> result = gradients;
    for (Point& gradient : result) {
      const double length = std::sqrt(squaredDistance(gradient, mean) + energy);
      gradient = {(gradient.x - mean.x) / length, (gradient.y - mean.y) / length};
    }
    return result;
  }
};

double dotProductOf(const std::vector<Point>& a, const std::vector<Point>& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += a[i].x * b[i].x + a[i].y * b[i].y;
  return sum;
}

}  // namespace

std::optional<Overlay> Overlay::among(const PairSet& set, const Fit& fit, const FitOptions& options) {
  constexpr size_t kSampled = 512;
  std::vector<PointPair> inliers;
  for (const uint32_t i : set.order) {
    if (fit.inlierMask[i] != 0 && inliers.size() < kSampled) inliers.push_back(set.pairs[i]);
  }
  if (inliers.size() < kMinOverlayMatches) return std::nullopt;
  Overlay overlay;
  overlay.motion_ = uprightMotionOf(inliers);
  const auto strays = [&](const PointPair& pair) {
    return !follows(pair, overlay.motion_, kOverlayTolerance);
  };
  const size_t others = std::erase_if(inliers, strays);
  if (inliers.size() < std::max(others, kMinOverlayMatches)) return std::nullopt;
  const auto stays = [](const PointPair& pair) { return follows(pair, {}, kOverlayTolerance / 3); };
  overlay.fixed_ = 2 * size_t(std::count_if(inliers.begin(), inliers.end(), stays)) > inliers.size();

  const auto [low, high] = boundsOf(overlapUnder(overlay.motion_, inliers[0].from, set, options));
  if (!(high.x - low.x > kCells && high.y - low.y > kCells)) return std::nullopt;
  const auto [along, across] = spreadOf(inliers, &PointPair::to);
  overlay.lineOfText_ = along > kTextAspect * across &&
                        (overlay.fixed_ || along < kShortText * std::max(high.x - low.x, high.y - low.y));
  overlay.toGrid_ =
      Matrix3::scale(kCells / (high.x - low.x), kCells / (high.y - low.y)) * Matrix3::shift(-low.x, -low.y);
  const auto cellOf = [](double position) { return int(clampTo(position, 0.0, kCells - 1.0)); };
  for (const PointPair& pair : inliers) {
    const auto [x, y] = overlay.toGrid_.apply(pair.to);
    for (int row = cellOf(y - 1); row <= cellOf(y + 1); ++row) {
      for (int column = cellOf(x - 1); column <= cellOf(x + 1); ++column)
        overlay.covered_.set(row * kCells + column);
    }
  }
  double matches = 0;
  for (size_t i = 0; i < set.pairs.size(); ++i) matches += strays(set.pairs[i]) ? 0 : set.weights[i];
  if (double(overlay.covered_.count()) >
      std::min(kMaxCoveredShare * kCells * kCells, kMaxCellsPerMatch * matches))
    return std::nullopt;
  return overlay;
}

bool Overlay::liesOnDifferentPictures(Stream& stream, const Fit& fit, const FitOptions& options) const {
  if (options.input.pixels == nullptr || options.reference.pixels == nullptr)
    return fit.inlierMask.size() >= fit.inlierCount + kMinOverlayMatches &&
           (options.matchedInImages ? fixed_ || lineOfText_
                                    : lineOfText_ && options.model >= MotionModel::Affine);
  constexpr int kSide = kCells * kCellPixels;
  const Matrix3 shrink = Matrix3::shift(-0.5, -0.5) * Matrix3::scale(kCellPixels, kCellPixels) * toGrid_;
  const Image thumbnails[] = {
      thumbnailOf(stream, *options.input.pixels, shrink * fit.matrix.value(), {kSide, kSide}),
      thumbnailOf(stream, *options.reference.pixels, shrink, {kSide, kSide})};
  Backdrop backdrops[2];
  for (int y = 1; y + 1 < kSide; ++y) {
    for (int x = 1; x + 1 < kSide; ++x) {
      const auto gradientOf = [&](const Image& image) {
        return Point{double(image.row<float>(y)[x + 1]) - image.row<float>(y)[x - 1],
                     double(image.row<float>(y + 1)[x]) - image.row<float>(y - 1)[x]};
      };
      const Point gradients[] = {gradientOf(thumbnails[0]), gradientOf(thumbnails[1])};
      const float values[] = {thumbnails[0].row<float>(y)[x], thumbnails[1].row<float>(y)[x]};
      if (!std::isfinite(squaredDistance(gradients[0], gradients[1]) + values[0] + values[1])) continue;
      for (int side = 0; side < 2; ++side) {
        Backdrop& backdrop = backdrops[side];
        if (covered_[y / kCellPixels * kCells + x / kCellPixels]) {
          backdrop.low = std::min(backdrop.low, values[side]);
          backdrop.high = std::max(backdrop.high, values[side]);
        } else {
          backdrop.values.push_back(values[side]);
          backdrop.gradients.push_back(gradients[side]);
        }
      }
    }
  }
  if (backdrops[0].isBlank() && backdrops[1].isBlank()) return false;
  const std::vector<Point> a = backdrops[0].directions();
  const std::vector<Point> b = backdrops[1].directions();
  return dotProductOf(a, b) <= kMinGradientCorrelation * std::sqrt(dotProductOf(a, a) * dotProductOf(b, b));
}

std::vector<PointPair> Overlay::otherPairs(std::span<const PointPair> pairs) const {
  std::vector<PointPair> others(pairs.begin(), pairs.end());
  std::erase_if(others, [&](const PointPair& pair) { return follows(pair, motion_, kOverlayTolerance); });
  return others;
}

}  // namespace warpix
