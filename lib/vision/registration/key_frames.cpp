#include "vision/registration/key_frames.hpp"

#include <algorithm>

#include "vision/estimation/pair_set.hpp"
#include "vision/registration/joint_refinement.hpp"

namespace warpix {
namespace {

// Chosen values.
constexpr size_t kMostKeyFrames = 6;
/// A frame becomes a key frame once the best holds it with under this share of what its neighbour does.
constexpr double kLeastKeyShare = 0.85;
/// The same for the inliers of a match with the newest, which fall off faster.
constexpr double kLeastKeyInliers = 0.6;
/// The share of its link's inliers that a frame's pose must keep.
constexpr double kKeptLinkInliers = 0.7;
/// A link moves for certain by this many pixels, and by this chi squared.
constexpr double kLeastLinkMove = 0.1;
constexpr double kMovedChiSquared = 30;

/// Whether a step stays far nearer to standing still than the link does, as when dust holds the patches.
bool isHeldBack(const Registration& link, const Matrix3& step) {
  double linkMove = 0, stepMove = 0;
  for (size_t i = 0; i < link.pairs.size(); ++i) {
    if (link.fit.inlierMask[i] == 0) continue;
    const Point from = link.pairs[i].from;
    linkMove += squaredDistance(link.fit.matrix.value().apply(from), from);
    stepMove += squaredDistance(step.apply(from), from);
  }
  return linkMove > kLeastLinkMove * kLeastLinkMove * double(link.fit.inlierCount) &&
         linkMove > kMovedChiSquared * link.fit.rmse * link.fit.rmse && 2 * stepMove < linkMove;
}

PosedLuma posedLumaOf(const SequenceFrame& frame) { return {&frame.luma, frame.pose.value()}; }

}  // namespace

void KeyFrames::place(Stream& stream, const std::shared_ptr<SequenceFrame>& frame,
                      const SequenceFrame* base) {
  frame->pose =
      base == nullptr ? Matrix3() : (base->pose.value() * frame->link.fit.matrix.value()).normalized();
  if (base == nullptr || !(placeOnPixels(stream, frame, *base) || placeOnNewest(stream, *frame, *base)))
    add(frame, 0);
}

bool KeyFrames::placeOnPixels(Stream& stream, const std::shared_ptr<SequenceFrame>& frame,
                              const SequenceFrame& base) {
  // Among stars, patches would follow hot pixels.
  if (!options_.refines || frame->link.foundBy == "stars") return false;
  std::vector<PosedLuma> keys(keys_.size());
  std::ranges::transform(keys_, keys.begin(), [](const auto& key) { return posedLumaOf(*key); });
  const std::optional<Matrix3> pose = refineJointly(stream, posedLumaOf(*frame), keys, options_.fit.model);
  if (!pose || !accept(*frame, base, *pose)) return false;

  const auto holdOf = [&](const PosedLuma& other) {
    return sharedInformation(stream, posedLumaOf(*frame), other);
  };
  std::vector<double> holds(keys.size());
  std::ranges::transform(keys, holds.begin(), holdOf);
  if (std::ranges::max(holds) < kLeastKeyShare * holdOf(posedLumaOf(base)))
    add(frame, std::ranges::min_element(holds) - holds.begin());
  return true;
}

bool KeyFrames::placeOnNewest(Stream& stream, SequenceFrame& frame, const SequenceFrame& base) const {
  const SequenceFrame& key = *keys_.back();
  if (&key == &base) return true;
  const Fit fit = locate(stream, frame.shot, key.shot, options_).fit;
  return fit.matrix && double(fit.inlierCount) >= kLeastKeyInliers * double(frame.link.fit.inlierCount) &&
         accept(frame, base, key.pose.value() * *fit.matrix);
}

bool KeyFrames::accept(SequenceFrame& frame, const SequenceFrame& base, const Matrix3& pose) const {
  const std::optional<Matrix3> back = base.pose.value().inverse();
  if (!back) return false;
  const Matrix3 step = (*back * pose).normalized();
  const Fit fit = measureFit(frame.link.pairs, step, options_.fit.threshold);
  if (double(fit.inlierCount) < kKeptLinkInliers * double(frame.link.fit.inlierCount) ||
      isHeldBack(frame.link, step))
    return false;
  frame.pose = pose.normalized();
  return true;
}

void KeyFrames::add(const std::shared_ptr<SequenceFrame>& frame, ptrdiff_t weakest) {
  if (keys_.size() == kMostKeyFrames) keys_.erase(keys_.begin() + weakest);
  keys_.push_back(frame);
}

}  // namespace warpix
