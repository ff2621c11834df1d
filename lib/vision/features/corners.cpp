#include "vision/features/corners.hpp"

#include <algorithm>
#include <functional>

#include "core/error.hpp"
#include "kernels/common/no_data.hpp"
#include "kernels/features/subpixel.hpp"
#include "vision/features/region_mask.hpp"
#include "vision/filters/convert.hpp"
#include "vision/filters/picture.hpp"

namespace warpix {
namespace {

/// Harris and Shi-Tomasi are scaled as in OpenCV: a derivative is divided by 4, by the window's side and by
/// white.
float cornerScoreScale(CornerMethod method, SampleType type) {
  if (method == CornerMethod::Fast) return 255 / whiteOf(type);
  const double derivative = 1 / (12.0 * whiteOf(type));
  const double product = derivative * derivative;
  return float(method == CornerMethod::Harris ? product * product : product);
}

/// The luma to search, unless that is the image itself. The fourth powers in Harris, Shi-Tomasi and subpixel
/// positions would vanish or overflow for floats of extreme range, so those are stretched to 0..1.
std::optional<Image> convertedForCorners(Stream& stream, const Image& image, CornerMethod method) {
  constexpr Interval kSafeSpan = {0x1p-20, 0x1p25};
  std::optional<Image> converted;
  if (image.channels() > 1 || mayHaveGaps(image.shape())) converted = toLuma(stream, image, image.type());
  if (image.type() != SampleType::F32 || method == CornerMethod::Fast) return converted;
  const Image& luma = converted ? *converted : image;
  AutomaticRange range;
  range.add(stream, luma);
  const auto [low, high] = range.interval();
  if (high - low >= kSafeSpan.low && high - low <= kSafeSpan.high) return converted;
  return mapRange(stream, luma, low, high, SampleType::F32);
}

/// Strongest first.
std::vector<CornerKey> strongestKeys(Stream& stream, const CornerCandidates& candidates,
                                     const CornerOptions& options) {
  const size_t limit = options.maxCount == 0 ? UINT32_MAX : std::min<size_t>(options.maxCount, UINT32_MAX);
  const Buffer chosen = stream.array<uint8_t>(candidates.keys.size());
  auto* tally = candidates.tally.data<CornerTally>();
  stream.run(StrongestCornersKernel{candidates.keys.data<CornerKey>(), float(options.quality),
                                    uint32_t(limit), chosen.data<CornerKey>(), tally});
  std::vector<CornerKey> keys =
      stream.download(chosen.data<CornerKey>(), stream.download(&tally->chosen, 1)[0]);
  if (keys.size() > limit) {
    std::nth_element(keys.begin(), keys.begin() + limit, keys.end(), std::greater());
    keys.resize(limit);
  }
  std::sort(keys.begin(), keys.end(), std::greater());
  return keys;
}

std::vector<SubpixelOffset> subpixelOffsets(Stream& stream, const Image& luma,
                                            const std::vector<CornerKey>& keys) {
  const Buffer deviceKeys = stream.upload<CornerKey>(keys);
  const Buffer offsets = stream.array<SubpixelOffset>(keys.size());
  stream.run(
      SubpixelKernel{luma.view(), deviceKeys.data<CornerKey>(), keys.size(), offsets.data<SubpixelOffset>()});
  return stream.download(offsets.data<SubpixelOffset>(), keys.size());
}

}  // namespace

CornerCandidates queueCornerSearch(Stream& stream, const Image& luma, const CornerOptions& options) {
  const ImageShape& shape = luma.shape();
  if (shape.pixels() > UINT32_MAX)
    throw Error("corners takes images of under 2^32 pixels; crop it into parts");
  const Image region = regionMask(stream, options.region, shape);
  const int radius = std::min(options.radius, std::max({shape.width, shape.height, 2}) - 1);
  const Image scores = radius > 1 ? stream.image({shape.width, shape.height, 1, SampleType::F32}) : Image();
  // Of any 2x2 pixels, one at most survives its neighbours.
  const size_t capacity = radius == 0
                              ? shape.pixels()
                              : size_t(divideRoundingUp(shape.width, 2)) * divideRoundingUp(shape.height, 2);
  CornerCandidates candidates = {stream.array<CornerKey>(capacity), stream.array<CornerTally>(1)};
  auto* keys = candidates.keys.data<CornerKey>();
  auto* tally = candidates.tally.data<CornerTally>();
  stream.zero(tally, sizeof *tally);
  stream.run(CornerSearchKernel{.image = luma.view(),
                                .region = region.view(),
                                .method = options.method,
                                .fastThreshold = float(options.threshold * whiteOf(shape.type) / 255),
                                .scale = cornerScoreScale(options.method, shape.type),
                                .suppress = radius > 0,
                                .scores = scores.view(),
                                .keys = keys,
                                .tally = tally});
  if (radius > 1)
    stream.run(WideSuppressionKernel{scores.view(), radius, float(options.quality), keys, tally});
  return candidates;
}

std::vector<Corner> findCorners(Stream& stream, const Image& image, const CornerOptions& options) {
  const std::optional<Image> converted = convertedForCorners(stream, image, options.method);
  const Image& luma = converted ? *converted : image;
  const std::vector<CornerKey> keys =
      strongestKeys(stream, queueCornerSearch(stream, luma, options), options);
  const std::vector<SubpixelOffset> offsets = options.subpixel && !keys.empty()
                                                  ? subpixelOffsets(stream, luma, keys)
                                                  : std::vector<SubpixelOffset>(keys.size());
  const auto placed = [](int pixel, float offset) {
    return std::floor((pixel + double(offset)) * 1000 + 0.5) / 1000;
  };
  std::vector<Corner> corners(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    corners[i] = {placed(cornerX(keys[i], luma.width()), offsets[i].x),
                  placed(cornerY(keys[i], luma.width()), offsets[i].y),
                  bitCast<float>(cornerScoreBits(keys[i]))};
  }
  return corners;
}

}  // namespace warpix
