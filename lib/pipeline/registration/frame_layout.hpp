// How the pages of a file make up frames: the sets of pages that move together.
#pragma once

#include "device/stream.hpp"
#include "formats/image/image_file.hpp"

namespace warpix {

/// A frame is a time point, or in a stack that has only one, a slice. It is located by one of its pages: the
/// middle slice of a channel.
class FrameLayout {
 public:
  /// Throws an Error if the stack's axes are not known and `needsAxes`, or if it lacks the channel.
  FrameLayout(const Metadata& firstPage, int pages, std::optional<int> channel, bool needsAxes);

  int frames() const { return int(leads_.size()); }
  int frameOf(int page) const { return frameOf_.at(page); }
  /// The page that locates a frame. They rise with the frames.
  int leadOf(int frame) const { return leads_.at(frame); }
  /// Where pages are not channels, the channel of each page that locates it, if one was chosen.
  std::optional<int> band() const { return band_; }

 private:
  std::vector<int> frameOf_;
  std::vector<int> leads_;
  std::optional<int> band_;
};

/// A copy of that channel of a page. One that it lacks is an Error.
Image copyOfBand(Stream& stream, const Image& page, int band);

/// What locates the first frame of a file, on the host. A grey file serves for any channel.
Image readFirstFrame(ImageReader& reader, std::optional<int> channel);

}  // namespace warpix
