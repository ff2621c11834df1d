#include "vision/estimation/pixel_support.hpp"

#include <algorithm>

#include "vision/estimation/pixel_refinement.hpp"
#include "vision/estimation/uncertainty.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/convolution.hpp"
#include "vision/geometry/warp.hpp"

namespace warpix {
namespace {

// The limits in this file are chosen values. Lengths are in pixels of the thumbnails.
/// The second size is for images of which one is blurred.
constexpr double kThumbnailPixels[] = {320 * 240, 160 * 120};
constexpr int kBlock = 12;
constexpr int kBlockReach = 4;
/// A block is found where its normalised cross-correlation peaks above this.
constexpr double kMinBlockCorrelation = 0.7;
/// At least this many blocks, and this share of those found, are this near their place.
constexpr size_t kMinBlocksInPlace = 10;
constexpr double kMinShareInPlace = 0.7;
constexpr double kInPlace = 1;
constexpr double kLeastBlockNoise = 0.1;

/// Detail between two scales, so that neither noise nor shading decides.
Image bandOf(Stream& host, const Image& image) {
  Image fine = Convolution::gaussian(0.8).apply(host, image);
  const Image coarse = Convolution::gaussian(2).apply(host, image);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) fine.row<float>(y)[x] -= coarse.row<float>(y)[x];
  }
  return fine;
}

/// From the block of `a` with this corner to its best match in `b`. Nothing if there is no clear one in
/// reach.
std::optional<Point> blockOffset(const Image& a, const Image& b, int left, int top) {
  constexpr int kSide = 2 * kBlockReach + 1;
  double scores[kSide][kSide];
  int bestX = 0, bestY = 0;
  for (int dy = 0; dy < kSide; ++dy) {
    for (int dx = 0; dx < kSide; ++dx) {
      double ab = 0, aa = 0, bb = 0;
      for (int y = top; y < top + kBlock; ++y) {
        const float* first = a.row<float>(y) + left;
        const float* second = b.row<float>(y + dy - kBlockReach) + left + dx - kBlockReach;
        for (int x = 0; x < kBlock; ++x) {
          ab += double(first[x]) * second[x];
          aa += double(first[x]) * first[x];
          bb += double(second[x]) * second[x];
        }
      }
      scores[dy][dx] = ab / std::sqrt(aa * bb);
      if (!std::isfinite(scores[dy][dx])) return std::nullopt;
      if (scores[dy][dx] <= scores[bestY][bestX]) continue;
      bestX = dx;
      bestY = dy;
    }
  }
  const double best = scores[bestY][bestX];
  if (best < kMinBlockCorrelation || std::min(bestX, bestY) == 0 || std::max(bestX, bestY) == kSide - 1)
    return std::nullopt;
  // A straight edge matches all along itself.
  for (int dy = 0; dy < kSide; ++dy) {
    for (int dx = 0; dx < kSide; ++dx) {
      if (std::max(std::abs(dx - bestX), std::abs(dy - bestY)) >= 3 && scores[dy][dx] > 0.9 * best)
        return std::nullopt;
    }
  }
  const auto vertex = [&](double before, double after) {
    return (after - before) / (2 * (2 * best - before - after));
  };
  return Point{bestX - kBlockReach + vertex(scores[bestY][bestX - 1], scores[bestY][bestX + 1]),
               bestY - kBlockReach + vertex(scores[bestY - 1][bestX], scores[bestY + 1][bestX])};
}

/// The test of pixelsConfirm on thumbnails of the overlap with up to so many pixels.
bool blocksHold(Stream& stream, const Matrix3& map, Polygon overlap, double pixels,
                const FitOptions& options) {
  const auto [low, high] = boundsOf(overlap);
  if (!(std::min(high.x - low.x, high.y - low.y) > kBlock)) return false;
  const double scale = std::min(1.0, std::sqrt(pixels / ((high.x - low.x) * (high.y - low.y))));
  const Matrix3 shrink = Matrix3::scale(scale, scale) * Matrix3::shift(-low.x, -low.y);
  const Size size{int(scale * (high.x - low.x)) + 1, int(scale * (high.y - low.y)) + 1};
  Stream host(stream.threads());
  const Image a = bandOf(host, thumbnailOf(stream, *options.input.pixels, shrink * map, size));
  const Image b = bandOf(host, thumbnailOf(stream, *options.reference.pixels, shrink, size));

  Evidence evidence{.model = options.model};
  size_t found = 0;
  double squaredErrors = 0;
  for (int top = kBlockReach; top + kBlock + kBlockReach <= size.height; top += 2 * kBlock / 3) {
    for (int left = kBlockReach; left + kBlock + kBlockReach <= size.width; left += 2 * kBlock / 3) {
      const std::optional<Point> offset = blockOffset(a, b, left, top);
      found += offset.has_value();
      if (!offset || !(squaredDistance(*offset, {}) <= kInPlace * kInPlace)) continue;
      const Point centre{left + (kBlock - 1) / 2.0, top + (kBlock - 1) / 2.0};
      evidence.pairs.push_back({centre, centre});
      squaredErrors += squaredDistance(*offset, {});
    }
  }
  const size_t inPlace = evidence.pairs.size();
  if (inPlace < kMinBlocksInPlace || double(inPlace) < kMinShareInPlace * double(found)) return false;
  for (Point& corner : overlap) corner = shrink.apply(corner);
  const double noise = std::max(kLeastBlockNoise, std::sqrt(squaredErrors / double(2 * inPlace)));
  return noise * noiseGain(std::move(evidence), overlap) <= kMaxOverlapError * diameterOf(overlap);
}

}  // namespace

Image thumbnailOf(Stream& stream, const Image& image, const Matrix3& map, Size size) {
  return stream.toHost(
      warp(stream, toLuma(stream, image, SampleType::F32), map, size, {.fill = {NAN}, .antialias = true}));
}

bool pixelsConfirm(Stream& stream, const PairSet& set, const Fit& fit, const FitOptions& options) {
  if (options.input.pixels == nullptr || options.reference.pixels == nullptr) return false;
  const Matrix3 map = refineOnPixels(stream, set.pairs, fit, options).fit.matrix.value();
  const Point inlier =
      set.pairs[std::find(fit.inlierMask.begin(), fit.inlierMask.end(), 1) - fit.inlierMask.begin()].from;
  const Polygon overlap = overlapUnder(map, inlier, set, options);
  const auto holds = [&](double pixels) { return blocksHold(stream, map, overlap, pixels, options); };
  return map.inverse() && std::ranges::any_of(kThumbnailPixels, holds);
}

}  // namespace warpix
