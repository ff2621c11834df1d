// Follows the frames of a sequence as they come: onto the first, or onto a smooth path.
#pragma once

#include <deque>

#include "vision/registration/key_frames.hpp"

namespace warpix {

struct TrackingOptions {
  RegistrationOptions registration;
  /// If not 0, only the shake is taken out, judged over this many frames to each side.
  int smoothing = 0;
  /// A frame without a model gets its neighbour's matrix, or the identity.
  bool keeps = false;
};

struct FrameFit {
  /// In a sequence, all but the matrix is of the link to its neighbour.
  Fit fit;
  std::string_view foundBy;
  /// It has no model, for the fit's problem, and its matrix is a stand-in.
  bool kept = false;
  /// It is steadied apart from the frames before it, since it fits none of them.
  bool followsCut = false;
};

/// One thread uses it at a time. It works on the host, and its results do not depend on when run() is called.
class Tracker {
 public:
  /// If there is a `reference`, the first frame is mapped onto that.
  Tracker(const TrackingOptions& options, const Shot* reference, ThreadPool& threads, Profile* profile);

  /// Times rise, by more than 1 where frames are missing.
  void add(std::shared_ptr<SequenceFrame> frame, int64_t time);
  /// The frames that were added since the last run().
  size_t waiting() const { return waiting_.size(); }
  /// Fits those to their neighbours, many at once.
  void run();
  /// After the last frame.
  void finish();
  /// Of the next frame, unless that waits for run() or for later frames.
  std::optional<FrameFit> next();

 private:
  struct Placed {
    FrameFit found;
    PathPoint path;
  };

  Registration link(const Shot& frame, const Shot& earlier) const;
  void linkNeighbours();
  /// An earlier frame that this one is linked to, if any can serve.
  std::shared_ptr<SequenceFrame> findBase(SequenceFrame& frame) const;
  FrameFit placeOnFirst(const std::shared_ptr<SequenceFrame>& frame);
  FrameFit placeOnPath(const std::shared_ptr<SequenceFrame>& frame);
  void steady(Placed& placed);
  Stream host() const { return Stream(threads_, nullptr, profile_); }

  TrackingOptions options_;
  const Shot* reference_;
  ThreadPool& threads_;
  Profile* profile_;

  std::vector<std::shared_ptr<SequenceFrame>> waiting_;
  std::shared_ptr<SequenceFrame> previous_;
  /// The latest that has a model.
  std::shared_ptr<SequenceFrame> lastGood_;
  KeyFrames keys_;
  CameraPath path_;
  Matrix3 firstOntoReference_;
  std::deque<Placed> placed_;
  Matrix3 latestMatrix_;
  size_t given_ = 0;
  bool finished_ = false;
};

}  // namespace warpix
