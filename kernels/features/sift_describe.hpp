// SIFT's angles and descriptors (Lowe 2004, sections 5 and 6), with the square-root normalisation of
// Arandjelovic and Zisserman (CVPR 2012). Votes are integers, so a histogram is the same in any order.
#pragma once

#include "kernels/common/elementary.hpp"
#include "kernels/common/sample.hpp"
#include "kernels/features/sift_detect.hpp"
#include "kernels/features/strongest.hpp"

namespace warpix {

constexpr int kSiftMaxAngles = 3;
constexpr int kSiftAngleBins = 36;
/// A descriptor is 4 rows of 4 cells of 8 directions.
constexpr int kSiftCells = 4;
constexpr int kSiftDirections = 8;
constexpr int kSiftLength = kSiftCells * kSiftCells * kSiftDirections;

/// The u16 Gaussians that candidates refer to: 1 to kSiftLayers of each octave, which follow each other.
struct SiftLevels {
  static constexpr int kMaxOctaves = 16;
  /// The first octave doubles the image.
  static constexpr float kOrigin = -0.25F;
  static constexpr float kFirstStep = 0.5F;

  uint8_t* memory = nullptr;
  /// Of the first octave.
  int width = 0;
  int height = 0;
  /// Where each octave's levels start, in units of kLevelAlignment.
  uint32_t starts[kMaxOctaves] = {};

  WARPIX_HD ImageShape shapeOf(int octave) const {
    return {((width - 1) >> octave) + 1, ((height - 1) >> octave) + 1, 1, SampleType::U16};
  }
  WARPIX_HD PyramidLevel operator[](int level) const {
    const int octave = level / kSiftLayers;
    const ImageShape shape = shapeOf(octave);
    uint8_t* data = memory + starts[octave] * kLevelAlignment +
                    level % kSiftLayers * roundUpTo(shape.storageBytes(), kLevelAlignment);
    return {{data, shape.stride(), shape}, kOrigin, kFirstStep * float(1 << octave)};
  }
};

/// The dominant directions of the gradients around a candidate, the strongest first. There is at least one.
struct alignas(16) SiftAngles {
  int count;
  float degrees[kSiftMaxAngles];
};

struct SiftKeypoint {
  KeypointCandidate candidate;
  float degrees;
};

struct SiftAnglesKernel {
  static constexpr const char* kName = "sift angles";

  SiftLevels pyramid;
  ChosenCandidates chosen;
  /// For each candidate. A duplicate gets none.
  SiftAngles* angles = nullptr;

  WARPIX_HD bool isDuplicate(size_t index) const {
    return index != 0 && !isStronger(chosen.sorted[index - 1], chosen.sorted[index]);
  }
};

struct SiftOrientation {
  uint32_t candidate;
  float degrees;
};

/// Lists a keypoint for each angle of each candidate, up to the limit.
struct SiftKeypointsKernel {
  static constexpr const char* kName = "sift keypoints";

  ChosenCandidates chosen;
  const SiftAngles* angles = nullptr;
  SiftOrientation* orientations = nullptr;

  /// Lists those of some candidates after `listed` others, and gives how many there are then.
  WARPIX_HD uint32_t list(uint32_t begin, uint32_t end, uint32_t listed) const {
    for (uint32_t i = begin; i < end; ++i) {
      const SiftAngles own = angles[i];
      WARPIX_UNROLL
      for (int k = 0; k < kSiftMaxAngles; ++k) {
        if (k < own.count && listed < chosen.limit) orientations[listed++] = {i, own.degrees[k]};
      }
    }
    return minOf(listed, chosen.limit);
  }
};

/// Writes the keypoints, and kSiftLength bytes for each.
struct SiftDescribeKernel {
  static constexpr const char* kName = "sift describe";

  SiftLevels pyramid;
  ChosenCandidates chosen;
  const SiftOrientation* orientations = nullptr;

  WARPIX_HD SiftKeypoint keypoint(size_t index) const {
    return {chosen.sorted[orientations[index].candidate], orientations[index].degrees};
  }
};

void launch(const SiftAnglesKernel& kernel, ThreadPool& threads);
void launch(Batch<SiftAnglesKernel> batch, CudaStream stream);
void launch(const SiftKeypointsKernel& kernel, ThreadPool& threads);
void launch(Batch<SiftKeypointsKernel> batch, CudaStream stream);
void launch(const SiftDescribeKernel& kernel, ThreadPool& threads);
void launch(Batch<SiftDescribeKernel> batch, CudaStream stream);

/// The pixels around a candidate that may vote, in the coordinates of its level. All have four neighbours.
struct SiftWindow {
  ImageView image;
  float x;
  float y;
  float sigma;
  int left;
  int top;
  int width;
  int height;
};

/// `reach` is in units of the candidate's sigma.
WARPIX_HD SiftWindow siftWindow(const SiftLevels& pyramid, const KeypointCandidate& candidate, float reach) {
  const PyramidLevel level = pyramid[candidate.level];
  const float x = level.fromInput(candidate.x);
  const float y = level.fromInput(candidate.y);
  const float sigma = 0.5F * candidate.size / level.step;
  const int left = maxOf(int(x - reach * sigma) + 1, 1);
  const int top = maxOf(int(y - reach * sigma) + 1, 1);
  const int right = minOf(int(x + reach * sigma), level.image.shape.width - 2);
  const int bottom = minOf(int(y + reach * sigma), level.image.shape.height - 2);
  return {level.image, x, y, sigma, left, top, maxOf(right - left + 1, 0), maxOf(bottom - top + 1, 0)};
}

struct SiftGradient {
  float length;
  /// In (-180, 180], counter-clockwise as displayed.
  float degrees;
};

WARPIX_HD SiftGradient siftGradient(const uint16_t* pixel, ptrdiff_t pitch) {
  const auto rightwards = float(pixel[1] - pixel[-1]);
  const auto upwards = float(pixel[-pitch] - pixel[pitch]);
  return {std::sqrt(rightwards * rightwards + upwards * upwards), atan2Degrees(upwards, rightwards)};
}

/// A gradient's vote: 16 times its magnitude times the Gaussian weight e^-t, approximated by (1 - t/16)^16.
/// It is under 2^21.
WARPIX_HD int siftWeight(float length, float t) {
  float bell = 1 - t * (1.0F / 16);
  WARPIX_UNROLL
  for (int i = 0; i < 4; ++i) bell *= bell;
  return int(16 * length * bell);
}

/// The part of a weight that goes to the upper of two bins, at a position in 256ths of a bin.
WARPIX_HD int upperShare(int weight, int position) { return (weight * (position & 255)) >> 8; }

// ---- Angles

/// The Gaussian window of the orientation histogram, in units of the keypoint's sigma (Lowe's value).
constexpr float kSiftAngleSigma = 1.5F;
constexpr float kSiftAngleReach = 3 * kSiftAngleSigma;

/// `position` is in 256ths of a bin, and at most one turn too large.
struct SiftAngleVote {
  int weight;
  int position;
};

/// The vote of the pixel at (dx, dy) from the candidate.
WARPIX_HD SiftAngleVote siftAngleVote(SiftGradient gradient, float dx, float dy, float sigma) {
  const float t = (dx * dx + dy * dy) * (0.5F / (kSiftAngleSigma * kSiftAngleSigma * sigma * sigma));
  const int weight = siftWeight(gradient.length, t);
  return {t < 4.5F ? weight : 0, int((gradient.degrees + 360) * (256.0F * kSiftAngleBins / 360))};
}

/// Calls `add(bin, amount)`.
template <class Add>
WARPIX_HD void castSiftVote(SiftAngleVote vote, Add add) {
  const int upper = upperShare(vote.weight, vote.position);
  const unsigned bin = unsigned(vote.position) >> 8;
  add(bin % kSiftAngleBins, vote.weight - upper);
  add((bin + 1) % kSiftAngleBins, upper);
}

WARPIX_HD float smoothedSiftBin(const int* histogram, int bin) {
  const auto at = [&](int offset) {
    return float(histogram[(bin + kSiftAngleBins + offset) % kSiftAngleBins]);
  };
  return (at(-2) + at(2)) + 4 * (at(-1) + at(1)) + 6 * at(0);
}

WARPIX_HD bool isSiftAnglePeak(const float* smoothed, int bin) {
  return smoothed[bin] > smoothed[(bin + kSiftAngleBins - 1) % kSiftAngleBins] &&
         smoothed[bin] >= smoothed[(bin + 1) % kSiftAngleBins];
}

/// The peaks of a smoothed histogram that reach 80% of the highest. `peaks` has a bit for each of all.
WARPIX_HD SiftAngles siftAnglesOf(const float* smoothed, uint64_t peaks) {
  SiftAngles angles = {1, {}};
  float least = 0;
  WARPIX_UNROLL
  for (int rank = 0; rank < kSiftMaxAngles; ++rank) {
    int best = -1;
    float height = least;
    for (uint64_t rest = peaks; rest != 0; rest &= rest - 1) {
#ifdef __CUDA_ARCH__
      const int bin = __ffsll(int64_t(rest)) - 1;
#else
      const int bin = __builtin_ctzll(rest);
#endif
      if (smoothed[bin] > height) {
        best = bin;
        height = smoothed[bin];
      }
    }
    if (best < 0) break;
    if (rank == 0) least = 0.8F * height;
    peaks &= ~(uint64_t(1) << best);
    const float offset = peakOffset(smoothed[(best + kSiftAngleBins - 1) % kSiftAngleBins], height,
                                    smoothed[(best + 1) % kSiftAngleBins]);
    angles.degrees[rank] = wrapDegrees((float(best) + offset) * (360.0F / kSiftAngleBins));
    angles.count = rank + 1;
  }
  return angles;
}

// ---- Descriptors

/// A cell's side, in units of the keypoint's sigma, as in OpenCV.
constexpr float kSiftCellSide = 3;
/// The histogram has a spare cell on every side and a ninth direction, so that no vote needs a test.
constexpr int kSiftColumnPitch = kSiftDirections + 1;
constexpr int kSiftRowPitch = (kSiftCells + 2) * kSiftColumnPitch;
constexpr int kSiftPaddedLength = (kSiftCells + 2) * kSiftRowPitch;

/// A keypoint's axes, in cells per pixel.
struct SiftFrame {
  SiftWindow window;
  float cosine;
  float sine;
  float degrees;
};

WARPIX_HD SiftFrame siftFrame(const SiftLevels& pyramid, const SiftKeypoint& keypoint) {
  const auto [sine, cosine] = sinCosDegrees(keypoint.degrees);
  const float reach = kSiftCellSide * (kSiftCells + 1) / 2 * (std::fabs(sine) + std::fabs(cosine));
  const SiftWindow window = siftWindow(pyramid, keypoint.candidate, reach);
  const float side = kSiftCellSide * window.sigma;
  return {window, cosine / side, sine / side, keypoint.degrees};
}

/// Positions are in 256ths of a bin of the padded histogram, and mean nothing if the weight is 0.
struct SiftCellVote {
  int weight;
  int row;
  int column;
  int direction;
};

/// The vote of the pixel at (dx, dy) from the keypoint.
WARPIX_HD SiftCellVote siftCellVote(SiftGradient gradient, float dx, float dy, const SiftFrame& frame) {
  constexpr float kHalf = (kSiftCells + 1) / 2.0F;
  constexpr unsigned kEnd = 256 * (kSiftCells + 1);
  const float along = dx * frame.cosine - dy * frame.sine;
  const float across = dx * frame.sine + dy * frame.cosine;
  const int weight =
      siftWeight(gradient.length, (along * along + across * across) * (2.0F / (kSiftCells * kSiftCells)));
  const auto row = int((across + kHalf) * 256);
  const auto column = int((along + kHalf) * 256);
  const auto direction = int((gradient.degrees - frame.degrees + 720) * (256.0F * kSiftDirections / 360));
  const bool inside = (unsigned(row) < kEnd) & (unsigned(column) < kEnd);
  return {inside ? weight : 0, row, column, direction & (256 * kSiftDirections - 1)};
}

/// Calls `add(bin, amount)` for the eight bins around the vote.
template <class Add>
WARPIX_HD void castSiftVote(SiftCellVote vote, Add add) {
  const int first =
      (vote.row >> 8) * kSiftRowPitch + (vote.column >> 8) * kSiftColumnPitch + (vote.direction >> 8);
  const int lowerRow = upperShare(vote.weight, vote.row);
  WARPIX_UNROLL
  for (int r = 0; r < 2; ++r) {
    const int inRow = r == 0 ? vote.weight - lowerRow : lowerRow;
    const int rightCell = upperShare(inRow, vote.column);
    WARPIX_UNROLL
    for (int c = 0; c < 2; ++c) {
      const int inCell = c == 0 ? inRow - rightCell : rightCell;
      const int next = upperShare(inCell, vote.direction);
      add(first + r * kSiftRowPitch + c * kSiftColumnPitch, inCell - next);
      add(first + r * kSiftRowPitch + c * kSiftColumnPitch + 1, next);
    }
  }
}

/// Element `index` of the descriptor, before it is normalised.
WARPIX_HD uint64_t siftElement(const int* padded, int index) {
  const int cell = index / kSiftDirections;
  const int direction = index % kSiftDirections;
  const int* bins =
      padded + (cell / kSiftCells + 1) * kSiftRowPitch + (cell % kSiftCells + 1) * kSiftColumnPitch;
  return uint64_t(bins[direction]) + (direction == 0 ? bins[kSiftDirections] : 0);
}

/// Elements are clipped at 0.2 of the descriptor's L2 norm (Lowe's value).
WARPIX_HD uint64_t limitedSiftElement(uint64_t element, uint64_t sumOfSquares) {
  return minOf(element, uint64_t(0.2F * std::sqrt(float(sumOfSquares))));
}

/// RootSIFT, scaled to an L2 norm of 512 as in OpenCV and COLMAP.
WARPIX_HD uint8_t siftByte(uint64_t limited, uint64_t sumOfLimited) {
  return toSample<uint8_t>(512 * std::sqrt(float(limited) / float(maxOf<uint64_t>(sumOfLimited, 1))));
}

}  // namespace warpix
