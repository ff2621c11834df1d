#include "vision/registration/tracker.hpp"

#include "vision/registration/joint_refinement.hpp"

namespace warpix {
namespace {

/// A view that has turned by over a right angle meets the first one's plane behind the camera, as a mirror
/// image.
bool liesBehind(const Matrix3& pose, Size size) {
  const Matrix3& m = pose;
  const double determinant = m[0] * (m[4] * m[8] - m[5] * m[7]) - m[1] * (m[3] * m[8] - m[5] * m[6]) +
                             m[2] * (m[3] * m[7] - m[4] * m[6]);
  return !(determinant * pose.depthAt(size.centre()) > 0);
}

FrameFit withoutModel(const Fit& link, std::string problem) {
  return {{.problem = std::move(problem), .inlierMask = std::vector<uint8_t>(link.inlierMask.size())}};
}

}  // namespace

Tracker::Tracker(const TrackingOptions& options, const Shot* reference, ThreadPool& threads, Profile* profile)
    : options_(options),
      reference_(reference),
      threads_(threads),
      profile_(profile),
      keys_(options.registration),
      path_(options.smoothing) {}

void Tracker::add(std::shared_ptr<SequenceFrame> frame, int64_t time) {
  frame->path = {time, time};
  waiting_.push_back(std::move(frame));
}

void Tracker::run() {
  linkNeighbours();
  for (std::shared_ptr<SequenceFrame>& frame : std::exchange(waiting_, {})) {
    FrameFit found = options_.smoothing == 0 ? placeOnFirst(frame) : placeOnPath(frame);
    placed_.push_back({std::move(found), frame->path});
    previous_ = std::move(frame);
  }
}

void Tracker::finish() {
  run();
  finished_ = true;
}

std::optional<FrameFit> Tracker::next() {
  if (placed_.empty()) return std::nullopt;
  if (options_.smoothing != 0) {
    if (!finished_ && placed_.back().path.time < path_.horizonOf(placed_.front().path)) return std::nullopt;
    steady(placed_.front());
  }
  FrameFit found = std::move(placed_.front().found);
  placed_.pop_front();
  ++given_;
  return found;
}

Registration Tracker::link(const Shot& frame, const Shot& earlier) const {
  Stream stream = host();
  return locate(stream, frame, earlier, options_.registration);
}

void Tracker::linkNeighbours() {
  threads_.forEach(waiting_.size(), [&](size_t i) {
    Stream stream = host();
    SequenceFrame& frame = *waiting_[i];
    frame.describe(stream, options_.registration.search);
    if (options_.smoothing == 0 && options_.registration.refines)
      frame.luma = lumaForRefinement(stream, frame.shot);
  });
  // Every other pair at a time, since no two bodies of a loop may share a Shot.
  for (const size_t first : {0, 1}) {
    threads_.forEach((waiting_.size() + 1 - first) / 2, [&](size_t pair) {
      const size_t i = first + 2 * pair;
      const SequenceFrame* earlier = i == 0 ? previous_.get() : waiting_[i - 1].get();
      if (earlier != nullptr) waiting_[i]->link = link(waiting_[i]->shot, earlier->shot);
    });
  }
}

std::shared_ptr<SequenceFrame> Tracker::findBase(SequenceFrame& frame) const {
  const bool smooths = options_.smoothing != 0;
  if (frame.link.fit.matrix && (smooths || previous_->pose)) return previous_;
  std::shared_ptr<SequenceFrame> tried = previous_;
  for (const std::shared_ptr<SequenceFrame>& older : {lastGood_, smooths ? lastGood_ : keys_.newest()}) {
    if (older == std::exchange(tried, older)) continue;
    Registration found = link(frame.shot, older->shot);
    if (!found.fit.matrix) continue;
    frame.link = std::move(found);
    return older;
  }
  return nullptr;
}

FrameFit Tracker::placeOnFirst(const std::shared_ptr<SequenceFrame>& frame) {
  Stream stream = host();
  Registration& own = frame->link;
  std::string problem;
  if (lastGood_) {
    if (const std::shared_ptr<SequenceFrame> base = findBase(*frame)) keys_.place(stream, frame, base.get());
    problem = own.fit.matrix ? "it fits its neighbour, but no chain of frames leads back to the first"
                             : "it fits no earlier frame: " + own.fit.problem;
  } else {
    own = reference_ != nullptr ? link(frame->shot, *reference_) : Registration{.fit = {Matrix3()}};
    if (own.fit.matrix) keys_.place(stream, frame, nullptr);
    firstOntoReference_ = own.fit.matrix.value_or(Matrix3());
    problem = own.fit.problem;
  }
  FrameFit found{own.fit, own.foundBy};
  if (frame->pose) {
    lastGood_ = frame;
    found.fit.matrix = (firstOntoReference_ * frame->pose.value()).normalized();
    if (liesBehind(found.fit.matrix.value(), frame->size()))
      found = withoutModel(own.fit,
                           "the view has turned away from the first one; to steady a clip, give --smooth");
  } else {
    found = withoutModel(own.fit, problem);
  }
  found.kept = !found.fit.matrix && options_.keeps;
  // After a break, frames that fit each other still move as one.
  if (found.kept)
    found.fit.matrix =
        (latestMatrix_ * (frame->pose ? Matrix3() : own.fit.matrix.value_or(Matrix3()))).normalized();
  latestMatrix_ = found.fit.matrix.value_or(latestMatrix_);
  return found;
}

FrameFit Tracker::placeOnPath(const std::shared_ptr<SequenceFrame>& frame) {
  const std::shared_ptr<SequenceFrame> base = previous_ ? findBase(*frame) : nullptr;
  if (base) {
    frame->path = base->path.then(frame->path.time, frame->link.fit.matrix.value(), frame->size())
                      .value_or(frame->path);
  }
  if (base || !lastGood_) lastGood_ = frame;
  path_.add(frame->path);
  return {frame->link.fit, frame->link.foundBy};
}

void Tracker::steady(Placed& placed) {
  FrameFit& found = placed.found;
  std::optional<Matrix3> matrix = path_.steadying(placed.path);
  const bool isOnlyFrame = given_ == 0 && finished_ && placed_.size() == 1;
  if (matrix || isOnlyFrame) {
    found.followsCut = given_ != 0 && placed.path.time == placed.path.sceneStart;
  } else {
    const std::string& cause = found.fit.problem;
    found = withoutModel(found.fit, "it fits none of its neighbours" + (cause.empty() ? "" : ": " + cause));
    found.kept = options_.keeps;
    if (!found.kept) return;
  }
  found.fit.matrix = latestMatrix_ = matrix.value_or(latestMatrix_);
}

}  // namespace warpix
