// RANSAC and LMedS on the device. A search alternates two kernels: one scores a round of hypotheses, and the
// other optimises the best of them and plans the next round. Both do nothing once the search has ended, so
// rounds can be queued ahead, for many searches at once.
#pragma once

#include "kernels/ransac/hypotheses.hpp"

namespace warpix {

/// Weighted point pairs in pixels: five columns of doubles, one after another, with kBufferSlack behind them.
struct PairColumns {
  enum Column { FromX, FromY, ToX, ToY, Weight, kColumns };

  const double* values = nullptr;
  int count = 0;

  WARPIX_HD const double* operator[](Column column) const { return values + size_t(column) * count; }
};

struct ScoredModel {
  Matrix3 map;
  /// The MSAC score, in which a perfect pair counts 1.
  double score = 0;
  /// The probability that a sampled pair is an inlier, with many-to-one matches discounted.
  double inlierRatio = 0;
};

struct RansacSearch {
  /// Rounds grow fourfold, with the same sizes on every device. Chosen values.
  static constexpr int kFirstRound = 256;
  static constexpr int kLargestRound = 16384;

  /// The round that is to be scored. Its count is 0 once the search has ended.
  HypothesisRound round;
  /// The pairs of the round in their own order, the sum of their weights, and how the round has them
  /// normalised.
  PairColumns pairs;
  double totalWeight = 0;
  Normalisation from;
  Normalisation to;
  /// Of the targets, and the largest error of an inlier, in pixels.
  double extent = 1;
  double threshold = 0;
  /// As in FitOptions.
  int64_t iterations = 0;
  double confidence = 0;
  /// Working memory, with room for an index of each pair.
  uint32_t* near = nullptr;

  /// What the round may hold.
  int roundSize = kFirstRound;
  bool found = false;
  /// In the end, its map is the final fit.
  ScoredModel best;

  static constexpr int roundAfter(int size) { return size < kLargestRound ? 4 * size : size; }
};

/// Sets the count and the bail-out scores of a search's first round.
void planFirstRound(RansacSearch& search);

/// Scores the round of each search.
struct HypothesisKernel {
  static constexpr const char* kName = "hypotheses";

  RansacSearch* searches = nullptr;
  int count = 0;
  /// No round has more hypotheses.
  int roundSize = 0;
  /// Whether the searches are LMedS. All are, or none.
  bool takesMedians = false;
};

struct LocalOptimisationKernel {
  static constexpr const char* kName = "local optimisation";

  RansacSearch* searches = nullptr;
  int count = 0;
};

void launch(const HypothesisKernel& kernel, ThreadPool& threads);
void launch(const HypothesisKernel& kernel, CudaStream stream);
void launch(const LocalOptimisationKernel& kernel, ThreadPool& threads);
void launch(const LocalOptimisationKernel& kernel, CudaStream stream);

}  // namespace warpix
