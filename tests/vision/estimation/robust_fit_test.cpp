#include "vision/estimation/robust_fit.hpp"

#include <gmock/gmock.h>

#include "kernels/ransac/search.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/point_pairs.hpp"
#include "vision/estimation/pair_set.hpp"

namespace warpix::test {
namespace {

using testing::HasSubstr;

const std::pair<MotionModel, Matrix3> kModelCases[] = {
    {MotionModel::Shift, Matrix3::shift(12.5, -40)},
    {MotionModel::Similarity, {{0.6, -0.5, 300, 0.5, 0.6, -20, 0, 0, 1}}},
    {MotionModel::Affine, {{-0.8, 0.3, 900, 0.1, 1.2, -20, 0, 0, 1}}},
    {MotionModel::Homography, kTrueHomography},
};

Fit fitOnCpu(const std::vector<PointPair>& pairs, const FitOptions& options = {}) {
  ThreadPool threads(1);
  Stream stream(threads);
  return fitModel(stream, pairs, options);
}

std::vector<PointPair> pairsUnder(const Matrix3& map, const std::vector<Point>& points) {
  std::vector<PointPair> pairs(points.size());
  for (size_t i = 0; i < points.size(); ++i) pairs[i] = {points[i], map.apply(points[i])};
  return pairs;
}

/// 0 for those that are not listed.
std::vector<uint32_t> scoresOf(Stream& stream, const std::vector<float>& arrays, HypothesisRound round) {
  const Buffer pairs = stream.upload<float>(arrays), rated = stream.array<RatedHypothesis>(round.count);
  round.pairs.values = pairs.data<float>();
  round.rated = rated.data<RatedHypothesis>();
  const Buffer search = stream.upload<RansacSearch>(std::array{RansacSearch{round}});
  stream.run(
      HypothesisKernel{search.data<RansacSearch>(), 1, RansacSearch::kFirstRound, round.medianRank >= 0});
  std::vector<uint32_t> scores(round.count);
  const uint32_t listed = stream.download(search.data<RansacSearch>(), 1)[0].round.ratedCount;
  for (const auto [index, score] : stream.download(round.rated, listed)) scores[index] = score;
  return scores;
}

WARPIX_DEVICE_SUITE(RobustFit);

TEST_P(RobustFit, RatesEveryHypothesisAsTheBaselineDoes) {
  for (const auto& [model, truth] : kModelCases) {
    for (const int count : {4, 31, 33, 257, 1000, 8200}) {
      std::vector<PointPair> pairs = noisyPairs(truth, count, count * 2 / 3, 0.5, count);
      pairs.back().from.x = 1e300;
      const std::vector<float> arrays = PairSet(pairs, model, 3, 0).kernelArrays();
      for (const int rank : {-1, count / 2, count - 1}) {
        const HypothesisRound round{.pairs = {nullptr, count},
                                    .model = model,
                                    .seed = 5,
                                    .first = uint64_t(1) << 33,
                                    .count = 61,
                                    .medianRank = rank,
                                    .inverseThresholdSquared = 1e5F,
                                    .bailOutScore = {300, 2000, 9000}};
        const auto rate = [&](Stream& device) { return scoresOf(device, arrays, round); };
        ASSERT_EQ(rate(stream()), onBaseline(rate)) << int(model) << ' ' << count << ' ' << rank;
      }
    }
  }
}

TEST_P(RobustFit, ProblemsThatRunTogetherGiveWhatEachGivesAlone) {
  for (const FitMethod method : {FitMethod::Ransac, FitMethod::Lmeds}) {
    // They end after different rounds, and the last takes more than a GPU is given at once.
    const std::vector<PointPair> tables[] = {
        noisyPairs(kTrueHomography, 2600, 2500, 0.7, 1), noisyPairs(kTrueHomography, 3, 3, 0, 2),
        noisyPairs(kTrueHomography, 700, 130, 0.5, 3),   noisyPairs(kModelCases[2].second, 257, 256, 1.5, 4),
        noisyPairs(kTrueHomography, 40, 0, 0, 5),        noisyPairs(kTrueHomography, 31, 25, 0.5, 6)};
    const FitOptions usual{.method = method, .iterations = 20000},
        affine{.method = method, .model = MotionModel::Affine};
    const FitOptions thorough{
        .method = method, .iterations = method == FitMethod::Ransac ? 240000 : 1500, .confidence = 1};
    const FitProblem problems[] = {{tables[0], &usual},  {tables[1], &usual}, {tables[2], &usual},
                                   {tables[3], &affine}, {tables[4], &usual}, {tables[5], &thorough}};
    const std::vector<Fit> fits = fitModels(stream(), problems);
    for (size_t i = 0; i < fits.size(); ++i) {
      EXPECT_TRUE(fits[i] == fitOnCpu(tables[i], *problems[i].options)) << i;
      EXPECT_EQ(fits[i].matrix.has_value(), i != 1 && i != 4 && (i != 2 || method == FitMethod::Ransac)) << i;
    }
  }
}

TEST_P(RobustFit, ScoresAndMediansAgreeWithDoublePrecision) {
  constexpr int kCount = 301;
  const std::vector<PointPair> pairs = noisyPairs(kTrueHomography, kCount, 240, 1, 2);
  const PairSet set(pairs, MotionModel::Homography, 3, 0);
  const std::vector<float> arrays = set.kernelArrays();
  const double scale = set.to.frame.scale;
  HypothesisRound round{
      .pairs = {arrays.data(), kCount}, .count = 40, .inverseThresholdSquared = float(scale * scale / 9)};
  const std::vector<uint32_t> scores = scoresOf(stream(), arrays, round);
  round.medianRank = kCount / 2;
  const std::vector<uint32_t> medians = scoresOf(stream(), arrays, round);
  int compared = 0;
  for (int i = 0; i < round.count; ++i) {
    Hypothesis hypothesis;
    if (!drawHypothesis(round, i, hypothesis)) continue;
    Matrix3 map;
    std::ranges::copy(hypothesis.m, map.values.begin());
    map = set.to.frame.toPixels() * map * set.from.frame.fromPixels();
    std::vector<double> errors;
    double score = 0;
    for (int j = 0; j < kCount; ++j) {
      const Point image = map.apply(pairs[j].from);
      errors.push_back(map.depthAt(pairs[j].from) > 0
                           ? std::hypot(image.x - pairs[j].to.x, image.y - pairs[j].to.y)
                           : 1e9);
      score += std::floor(255 * set.weights[j] * std::max(0.0, 1 - errors.back() * errors.back() / 9));
    }
    std::sort(errors.begin(), errors.end());
    EXPECT_LT(errors[3], 0.1) << "the sample itself fits";
    EXPECT_NEAR(scores[i], score, 20);
    if (errors[kCount / 2] > 100) continue;
    EXPECT_NEAR(std::sqrt(bitCast<float>(~medians[i])) * scale, errors[kCount / 2], 2e-3);
    ++compared;
  }
  EXPECT_GT(compared, 5);
}

TEST_P(RobustFit, FindsEachModelAmongOutliers) {
  for (const auto& [model, truth] : kModelCases) {
    for (const FitMethod method : {FitMethod::Ransac, FitMethod::Lmeds}) {
      const size_t right = method == FitMethod::Ransac ? 150 : 340;
      const std::vector<PointPair> pairs = noisyPairs(truth, 600, right, 0.5, int(model));
      const auto run = [&, options = FitOptions{.method = method, .model = model, .seed = 7}](
                           Stream& device) { return fitModel(device, pairs, options); };
      const Fit fit = run(stream());
      ASSERT_TRUE(fit.matrix) << fit.problem;
      EXPECT_LT(cornerError(*fit.matrix, truth), 0.6);
      EXPECT_EQ(std::count(fit.inlierMask.begin(), fit.inlierMask.begin() + right, 1), right);
      EXPECT_NEAR(fit.inlierCount, right, 1);
      EXPECT_NEAR(fit.rmse, 0.5 * std::sqrt(2), 0.1);
      EXPECT_EQ(fit, onBaseline(run));
    }
  }
}

TEST_P(RobustFit, FindsATenthOfThePairsAtTheEndOfATable) {
  std::vector<PointPair> pairs = noisyPairs(kTrueHomography, 4096, 410, 0.5, 3);
  std::reverse(pairs.begin(), pairs.end());
  const auto run = [&](Stream& device) { return fitModel(device, pairs, {}); };
  const Fit fit = run(stream());
  ASSERT_TRUE(fit.matrix) << fit.problem;
  EXPECT_LT(cornerError(*fit.matrix, kTrueHomography), 0.5);
  EXPECT_EQ(fit, onBaseline(run));
}

TEST(FitCases, KeepsTheFormOfEachModel) {
  const std::vector<PointPair> pairs = noisyPairs(Matrix3::shift(3, 4), 50, 40, 0.5, 1);
  const Matrix3 shift = fitOnCpu(pairs, {.model = MotionModel::Shift}).matrix.value();
  EXPECT_EQ(shift, Matrix3::shift(shift[2], shift[5]));
  const Matrix3 turn = fitOnCpu(pairs, {.model = MotionModel::Similarity}).matrix.value();
  EXPECT_EQ(turn, (Matrix3{{turn[0], -turn[3], turn[2], turn[3], turn[0], turn[5], 0, 0, 1}}));
  EXPECT_TRUE(fitOnCpu(pairs, {.model = MotionModel::Affine}).matrix.value().isAffine());
  EXPECT_EQ(fitOnCpu(noisyPairs(Matrix3::shift(3, 4), 50, 40, 0, 1)).matrix, Matrix3::shift(3, 4));
}

TEST(FitCases, PairsThatLeadToOnePointCountOnce) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    std::vector<PointPair> pairs = noisyPairs(kTrueHomography, 47, 20, 0.3, seed);
    for (size_t i = 20; i < pairs.size(); ++i) pairs[i].to = {400 + double(seed % 2 * i) / 50, 300};
    const Fit fit = fitOnCpu(pairs, {.seed = seed});
    ASSERT_TRUE(fit.matrix) << seed << fit.problem;
    EXPECT_EQ(fit.inlierCount, 20);
    EXPECT_LT(cornerError(*fit.matrix, kTrueHomography), 2);
    EXPECT_FALSE(fitOnCpu({pairs.begin() + 17, pairs.end()}, {.iterations = 3000}).matrix) << seed;
  }
}

TEST(FitCases, TheLastElementMayVanish) {
  const Matrix3 truth{{1000, 0, 1000, 0, 1000, 1000, 1, 1, 0}};
  for (const double scale : {0.01, 0.1, 1.0}) {
    std::vector<PointPair> pairs = noisyPairs({}, 20, 20, 0, 4);
    for (PointPair& pair : pairs) {
      pair.from = {1 + pair.from.x * scale, 1 + pair.from.y * scale};
      pair.to = truth.apply(pair.from);
    }
    const Fit fit = fitOnCpu(pairs);
    ASSERT_TRUE(fit.matrix) << scale << fit.problem;
    EXPECT_EQ(fit.inlierCount, 20);
    EXPECT_LT(fit.rmse, 1e-6);
    EXPECT_EQ((*fit.matrix)[8], 0);
  }
}

TEST(FitCases, CoordinatesMayBeTinyOrFarFromTheOrigin) {
  for (const auto& [scale, offset] : {std::pair{1e-3, 0.0}, {1.0, 5e6}, {1e3, 0.0}}) {
    const Matrix3 units = Matrix3::shift(offset, offset) * Matrix3::scale(scale, scale);
    std::vector<PointPair> pairs = noisyPairs(kTrueHomography, 100, 50, 0.1, 5);
    for (PointPair& pair : pairs) pair = {units.apply(pair.from), units.apply(pair.to)};
    pairs.back().to = {1e200, -1e200};
    const Fit fit = fitOnCpu(pairs, {.threshold = 3 * scale});
    ASSERT_TRUE(fit.matrix) << scale << fit.problem;
    EXPECT_LT(cornerError(*units.inverse() * *fit.matrix * units, kTrueHomography), 0.3);
  }
}

TEST(FitCases, PointsOnALineGiveNoModel) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    std::normal_distribution<double> normal;
    const auto jittered = [&, noise = seed % 3 * 0.3](Point point) {
      return Point{point.x + noise * normal(random), point.y + noise * normal(random)};
    };
    // Half of the trials add outliers, any two of which might complete a model.
    std::vector<PointPair> pairs = noisyPairs({}, seed % 2 * 15, 0, 0, seed);
    for (int i = 0; i < 10; ++i) {
      const Point point{90.0 * i, 100 + 37.0 * i};
      pairs.push_back({jittered(point), jittered({point.x + 5, point.y + 7})});
    }
    for (const MotionModel model : {MotionModel::Affine, MotionModel::Homography})
      EXPECT_FALSE(fitOnCpu(pairs, {.model = model, .iterations = 3000}).matrix) << seed << ' ' << int(model);
    EXPECT_EQ(fitOnCpu(pairs, {.model = MotionModel::Similarity}).inlierCount, 10);
  }
}

/// Exact matches in a strip of 120 x `height`, among `strays` unrelated ones over 400 x 400.
std::vector<PointPair> stampPairs(double height, size_t strays, unsigned seed) {
  std::vector<PointPair> pairs = noisyPairs({}, 30 + strays, 30, 0, seed);
  for (size_t i = 0; i < pairs.size(); ++i) {
    for (Point* point : {&pairs[i].from, &pairs[i].to}) {
      *point = i < 30 ? Point{260 + point->x * 0.12, 280 + point->y * height / 1000}
                      : Point{point->x * 0.4, point->y * 0.4};
    }
  }
  return pairs;
}

TEST(FitCases, ADateStampGivesNoModel) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    for (const MotionModel model : {MotionModel::Affine, MotionModel::Homography}) {
      const FitOptions options{.model = model, .iterations = 3000, .matchedInImages = seed % 2 == 0};
      EXPECT_THAT(fitOnCpu(stampPairs(7, 10, seed), options).problem,
                  testing::ContainsRegex("date stamp|not fix the map"))
          << seed;
      // Among matches, a logo is as suspect. A table may mean it.
      EXPECT_EQ(fitOnCpu(stampPairs(40, 10, seed), options).matrix.has_value(), !options.matchedInImages)
          << seed;
    }
    EXPECT_TRUE(fitOnCpu(stampPairs(7, 0, seed)).matrix) << seed;
  }
  std::vector<PointPair> anchored = stampPairs(7, 10, 0);
  for (const Point far : {Point{50, 20}, Point{380, 90}}) anchored.push_back({far, far});
  const Fit fit = fitOnCpu(anchored);
  ASSERT_TRUE(fit.matrix) << fit.problem;
  EXPECT_LT(cornerError(*fit.matrix, {}, {400, 400}), 1e-3);
}

TEST(FitCases, AStampDoesNotHideASceneThatMoved) {
  const Matrix3 truth = Matrix3::shift(25, -12);
  for (const auto& [model, unused] : kModelCases) {
    std::vector<PointPair> pairs = noisyPairs(truth, 25, 20, 0.2, 1);
    for (const PointPair& pair : stampPairs(7, 0, 2)) pairs.push_back(pair);
    const Fit fit = fitOnCpu(pairs, {.model = model, .matchedInImages = true});
    ASSERT_TRUE(fit.matrix) << int(model) << fit.problem;
    EXPECT_LT(cornerError(*fit.matrix, truth), 1);
    EXPECT_EQ(fit.inlierCount, 20);
    EXPECT_EQ(fit.inlierMask.size(), pairs.size());
  }
}

TEST(FitCases, AStripUnderASteepViewIsAModelBothWays) {
  const Matrix3 steep{{1, 0.4, 0, 0, 0.48, 500, 0, 0.0008, 1}};
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::vector<PointPair> pairs = noisyPairs(steep, 80, 40, 0.3, seed);
    const Fit fit = fitOnCpu(pairs);
    ASSERT_TRUE(fit.matrix) << seed << fit.problem;
    EXPECT_LT(cornerError(*fit.matrix, steep), 1.5);
    for (PointPair& pair : pairs) std::swap(pair.from, pair.to);
    const Fit back = fitOnCpu(pairs, {.threshold = 20});
    ASSERT_TRUE(back.matrix) << seed << back.problem;
    EXPECT_GE(std::count(back.inlierMask.begin(), back.inlierMask.begin() + 40, 1), 36);
  }
}

TEST(FitCases, MatchesMustHoldTheCornersOfTheOverlap) {
  std::vector<PointPair> pairs = noisyPairs({}, 20, 20, 5, 1);
  for (PointPair& pair : pairs)
    pair = {{pair.from.x / 10, pair.from.y / 10}, kTrueHomography.apply({pair.to.x / 10, pair.to.y / 10})};
  const auto fitIn = [&](Size input, MotionModel model) {
    return fitOnCpu(
        pairs, {.model = model, .matchedInImages = true, .input = {input}, .reference = {Size{1000, 1000}}});
  };
  EXPECT_THAT(fitIn({1000, 1000}, MotionModel::Homography).problem, HasSubstr("a corner may be"));
  EXPECT_TRUE(fitIn({100, 100}, MotionModel::Affine).matrix);
}

TEST(FitCases, TheCovariancePredictsTheScatterOfFits) {
  const std::vector<PointPair> exact = noisyPairs({}, 30, 30, 0, 1);
  const Point far{1500, -300};
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  for (const auto& [model, unused] : kModelCases) {
    GaussNewtonStep equations(Normalisation::around({500, 500}, 1000));
    for (const PointPair& pair : exact) equations.add(pair.to, {}, {1, 0, 1});
    const MapCovariance::OfPoint predicted = equations.covariance(model).value().at(far);
    constexpr int kTrials = 150;
    double scatter = 0;
    for (int trial = 0; trial < kTrials; ++trial) {
      std::vector<PointPair> pairs = exact;
      for (PointPair& pair : pairs) pair.to = {pair.to.x + normal(random), pair.to.y + normal(random)};
      scatter +=
          squaredDistance(fitOnCpu(pairs, {.model = model, .threshold = 15}).matrix.value().apply(far), far) /
          kTrials;
    }
    EXPECT_NEAR(scatter / (predicted.xx + predicted.yy), 1, 0.3) << int(model);
  }
}

TEST(FitCases, LmedsBeyondItsBreakdownIsNeverWrong) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    const Fit fit =
        fitOnCpu(noisyPairs(kTrueHomography, 100, 40, 0.5, seed), {.method = FitMethod::Lmeds, .seed = seed});
    EXPECT_THAT(fit.problem, HasSubstr("--method ransac"));
    EXPECT_FALSE(fit.matrix);
  }
}

TEST(FitCases, UnrelatedPointsGiveNoModel) {
  for (const auto& [model, truth] : kModelCases) {
    for (const size_t count : {0, 5, 12, 60, 2000}) {
      const Fit fit = fitOnCpu(noisyPairs(truth, count, 0, 0, 9), {.model = model, .iterations = 20000});
      EXPECT_FALSE(fit.matrix) << int(model) << ' ' << count;
      EXPECT_EQ(fit.inlierMask, std::vector<uint8_t>(count));
    }
  }
}

TEST(FitCases, ClusteredPointsDoNotPassForSupport) {
  std::vector<PointPair> pairs = noisyPairs({}, 400, 0, 0, 6);
  for (size_t i = 0; i < 250; ++i) {
    const PointPair pair = pairs[i];
    pairs[i] = {{300 + pair.from.x / 25, 300 + pair.from.y / 25},
                {600 + pair.to.x / 25, 200 + pair.to.y / 25}};
  }
  for (const auto& [model, truth] : kModelCases)
    EXPECT_FALSE(fitOnCpu(pairs, {.model = model, .iterations = 20000}).matrix) << int(model);
}

TEST(FitCases, AMinimalTableIsAModelUnlessItIsDegenerateOrWasMatched) {
  const std::vector<Point> square = {{0, 0}, {100, 0}, {100, 100}, {0, 100}};
  for (const auto& [model, truth] : kModelCases) {
    const std::vector<PointPair> pairs = pairsUnder(truth, {square.begin(), square.begin() + int(model)});
    for (const FitMethod method : {FitMethod::Ransac, FitMethod::Lmeds}) {
      const Fit fit = fitOnCpu(pairs, {.method = method, .model = model});
      ASSERT_TRUE(fit.matrix) << int(model) << fit.problem;
      EXPECT_LT(cornerError(*fit.matrix, truth), 1e-6);
    }
    EXPECT_FALSE(fitOnCpu(pairs, {.model = model, .matchedInImages = true}).matrix);
  }
  EXPECT_FALSE(fitOnCpu(pairsUnder(kTrueHomography, {{0, 0}, {50, 0.01}, {100, 0}, {0, 100}})).matrix);
  std::vector<PointPair> bowTie = pairsUnder({}, square);
  std::swap(bowTie[0].to, bowTie[1].to);
  EXPECT_FALSE(fitOnCpu(bowTie).matrix);
}

TEST(FitCases, MapsThatFoldCollapseOrMirrorMatchesAreRefused) {
  EXPECT_THAT(fitOnCpu(noisyPairs({{1, 0, 0, 0, 1, 0, -0.002, 0, 1}}, 60, 60, 0, 1)).problem,
              HasSubstr("folds"));
  EXPECT_FALSE(fitOnCpu(noisyPairs({{1, 1, 0, 0.5, 0.5, 0, 0, 0, 1}}, 60, 60, 0.5, 1)).matrix);
  const std::vector<PointPair> mirrored = noisyPairs({{-1, 0, 999, 0, 1, 0, 0, 0, 1}}, 60, 50, 0.5, 1);
  EXPECT_TRUE(fitOnCpu(mirrored).matrix);
  EXPECT_THAT(fitOnCpu(mirrored, {.matchedInImages = true}).problem, HasSubstr("mirrors"));
}

TEST(FitCases, MinInliersIsALowerBound) {
  const std::vector<PointPair> pairs = noisyPairs(kTrueHomography, 30, 20, 0.3, 1);
  EXPECT_TRUE(fitOnCpu(pairs, {.minInliers = 20}).matrix);
  EXPECT_THAT(fitOnCpu(pairs, {.minInliers = 21}).problem, HasSubstr("--min-inliers"));
}

}  // namespace
}  // namespace warpix::test
