#include "pipeline/registration/frame_layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/image/tiff/planes.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

void checkChannel(int channel, int channels) {
  if (channel >= channels)
    throw Error("--channel {}: it has {}, and they count from 0", channel, counted(channels, "channel"));
}

}  // namespace

FrameLayout::FrameLayout(const Metadata& firstPage, int pages, std::optional<int> channel, bool needsAxes) {
  std::optional<std::vector<StackPlane>> described = planesOf(firstPage.tiff.stack.description, pages);
  if (!described && (needsAxes || channel))
    throw Error(
        "its pages are not the channels, slices and time points of one image; save each position as a "
        "stack of its own, with those axes");
  const std::vector<StackPlane> planes = described ? std::move(*described) : planesOf("", pages).value();
  const auto lengthOf = [&](int StackPlane::*axis) { return std::ranges::max(planes, {}, axis).*axis + 1; };
  const int channels = lengthOf(&StackPlane::channel);
  if (channels == 1) band_ = std::exchange(channel, 0);
  checkChannel(channel.value_or(0), channels);

  const auto along = lengthOf(&StackPlane::time) > 1 ? &StackPlane::time : &StackPlane::slice;
  const int middle = lengthOf(&StackPlane::slice) / 2;
  leads_.assign(lengthOf(along), -1);
  frameOf_.reserve(pages);
  for (const StackPlane& plane : planes) {
    if (plane.channel == channel.value_or(0) && (along == &StackPlane::slice || plane.slice == middle))
      leads_[plane.*along] = int(frameOf_.size());
    frameOf_.push_back(plane.*along);
  }
  if (leads_.front() < 0 || !std::ranges::is_sorted(leads_))
    throw Error("its planes are not stored in the order of their time points and slices");
}

Image copyOfBand(Stream& stream, const Image& page, int band) {
  checkChannel(band, page.channels());
  return copyOfChannels(stream, page, band, 1);
}

Image readFirstFrame(ImageReader& reader, std::optional<int> channel) {
  Image page = reader.read();
  const FrameLayout layout(reader.metadata(), reader.pageCount(), channel, false);
  for (int index = 0; index < layout.leadOf(0); ++index) page = reader.read();
  if (!layout.band() || page.channels() == 1) return page;
  ThreadPool thread(1);
  Stream host(thread);
  return copyOfBand(host, page, layout.band().value());
}

}  // namespace warpix
