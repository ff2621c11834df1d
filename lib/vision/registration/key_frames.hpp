// Keeps the errors of a chain of frames from adding up, by fitting each to a few older frames that it
// overlaps.
#pragma once

#include <memory>
#include <vector>

#include "vision/registration/sequence_frame.hpp"

namespace warpix {

class KeyFrames {
 public:
  explicit KeyFrames(const RegistrationOptions& options) : options_(options) {}

  /// Gives a frame its pose, starting from its link onto `base`, and makes it a key frame if the others no
  /// longer hold it well. The first frame has no base.
  void place(Stream& stream, const std::shared_ptr<SequenceFrame>& frame, const SequenceFrame* base);
  /// There must be one.
  std::shared_ptr<SequenceFrame> newest() const { return keys_.back(); }

 private:
  bool placeOnPixels(Stream& stream, const std::shared_ptr<SequenceFrame>& frame, const SequenceFrame& base);
  bool placeOnNewest(Stream& stream, SequenceFrame& frame, const SequenceFrame& base) const;
  /// Takes the pose if the frame's link still supports it.
  bool accept(SequenceFrame& frame, const SequenceFrame& base, const Matrix3& pose) const;
  void add(const std::shared_ptr<SequenceFrame>& frame, ptrdiff_t weakest);

  RegistrationOptions options_;
  /// The oldest first.
  std::vector<std::shared_ptr<SequenceFrame>> keys_;
};

}  // namespace warpix
