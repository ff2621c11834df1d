// Finds the matrix of every page of one input.
#pragma once

#include "pipeline/reference.hpp"
#include "pipeline/registration/frame_layout.hpp"
#include "vision/registration/tracker.hpp"

namespace warpix {

/// What `homography` and `align` are asked to find.
struct Alignment {
  /// May be null for a sequence.
  std::shared_ptr<Reference> reference;
  TrackingOptions tracking;
  bool sequence = false;
  std::optional<int> channel;

  /// A lone page that is fitted to the reference as it is, is examined.
  Demand demandOf(const Page& page) const;
  /// A Registration for each.
  std::vector<std::any> locate(Stream& stream, std::span<const Shot* const> inputs) const {
    return asFindings(reference->locate(stream, inputs, tracking.registration));
  }
  std::vector<std::any> examine(Stream& stream, std::span<const Image* const> pages) const {
    return examineShots(stream, pages, std::bind_front(&Alignment::locate, this));
  }
  Tracker trackerFor(const Task& task) const;
  /// How many frames of this shape a tracker is to fit at once.
  size_t batchOf(const ImageShape& page, const Task& task) const;
};

struct InputFits {
  struct PageEntry {
    int frame;
    Size size;
  };

  /// In order, up to the first that has no model.
  std::vector<FrameFit> frames;
  std::vector<PageEntry> pages;
  /// What the matrices map onto, if that is known.
  std::optional<Size> canvas;
  /// If not empty, why the input could not be read.
  std::string error;

  /// Whether a frame has no model.
  bool failed() const { return !frames.empty() && !frames.back().fit.matrix; }
  const FrameFit& fitOf(int page) const { return frames.at(pages.at(page).frame); }
  bool pagesMoveApart() const;
  /// Of frames that are kept, or follow a cut.
  Warnings warnings() const;
  Fingerprint fingerprint() const;
};

/// Fits each frame of a file to the reference, or tracks them as a sequence of their own.
class PageFitter {
 public:
  PageFitter(const Alignment& alignment, Task& task) : alignment_(alignment), task_(task) {}

  /// The next of `count` pages, on the stream's device. In a sequence it may be moved from. `found` is
  /// given if it was examined.
  void take(Stream& stream, Image& page, const Metadata& metadata, int count,
            const Registration* found = nullptr);

  /// After the first page.
  const FrameLayout& layout() const { return layout_.value(); }
  /// Complete after the last page, or once it has failed.
  InputFits& fits() { return fits_; }

  /// For a sequence: the frame of a file that has only one is not tracked here, but left for the caller.
  std::shared_ptr<SequenceFrame> loneFrame;
  /// May be set, to see how the first frame lies on the reference.
  std::function<void(Stream&, const Shot&, const Registration&)> inspectFirst;

 private:
  void addOnReference(Stream& stream, const Shot& shot, const Registration& found);
  void track(Stream& stream, Image image);
  void add(FrameFit found);

  const Alignment& alignment_;
  Task& task_;
  std::optional<FrameLayout> layout_;
  std::optional<Tracker> tracker_;
  int64_t tracked_ = 0;
  InputFits fits_;
};

}  // namespace warpix
