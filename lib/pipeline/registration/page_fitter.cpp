#include "pipeline/registration/page_fitter.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace warpix {
namespace {

/// Such as "pages 3, 7: ", and empty for a file of one frame.
std::string pagesWhere(const InputFits& fits, bool FrameFit::*flag) {
  constexpr size_t kNamedPages = 10;
  if (fits.frames.size() == 1) return "";
  std::vector<size_t> numbers;
  for (size_t page = 0; page < fits.pages.size(); ++page) {
    if (fits.fitOf(int(page)).*flag) numbers.push_back(page + 1);
  }
  const size_t more = numbers.size() - std::min(numbers.size(), kNamedPages);
  numbers.resize(numbers.size() - more);
  return fmt::format("page{} {}{}: ", numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "),
                     more == 0 ? "" : fmt::format(" and {} more", more));
}

}  // namespace

Demand Alignment::demandOf(const Page& page) const {
  const bool orb = reference ? reference->method() == FeatureMethod::Orb
                             : tracking.registration.search == SearchMethod::Orb;
  Demand demand = featureDemand(page.shape, orb ? FeatureMethod::Orb : FeatureMethod::Sift);
  const Size canvas = reference ? reference->shot().size().value_or(Size()) : page.size();
  // A sequence holds frames while it searches others. A lone page has its luma refined, and is then warped.
  const uint64_t images = 2 * page.shape.resized(canvas.width, canvas.height).storageBytes();
  demand.bytes += sequence ? images : std::max(images, 5 * page.shape.pixels());
  demand.cpuSeconds += sequence ? 0 : Reference::kFitSeconds;
  demand.examined = !sequence && !channel && page.count == 1;
  return demand;
}

Tracker Alignment::trackerFor(const Task& task) const {
  return {tracking, reference ? &reference->shot() : nullptr, task.threads(), task.profile()};
}

size_t Alignment::batchOf(const ImageShape& page, const Task& task) const {
  // Half of them are fitted at a time. Workers that read ahead hold memory too, so it takes a quarter.
  const Demand demand = demandOf({page});
  return std::clamp<size_t>(task.settings().memoryBytes / 4 / (demand.bytes + demand.pyramidBytes), 1,
                            2 * size_t(task.threads().size()));
}

bool InputFits::pagesMoveApart() const {
  return std::ranges::any_of(frames,
                             [&](const FrameFit& frame) { return frame.fit.matrix != frames[0].fit.matrix; });
}

Warnings InputFits::warnings() const {
  Warnings warnings;
  if (failed()) return warnings;
  if (const auto kept = std::ranges::find_if(frames, &FrameFit::kept); kept != frames.end()) {
    warnings.add("{}no model, so {}: {}", pagesWhere(*this, &FrameFit::kept),
                 kept->fit.matrix == Matrix3() ? "it is not moved" : "it moves as its neighbour does",
                 kept->fit.problem);
  }
  if (std::ranges::any_of(frames, &FrameFit::followsCut))
    warnings.add("{}it fits no earlier frame, so steadying starts again here",
                 pagesWhere(*this, &FrameFit::followsCut));
  return warnings;
}

Fingerprint InputFits::fingerprint() const {
  Fingerprint fingerprint;
  for (const FrameFit& frame : frames)
    fingerprint.add(frame.fit.matrix.value_or(Matrix3{{0}}).values, frame.kept);
  return fingerprint.add(canvas.value_or(Size()).width, canvas.value_or(Size()).height);
}

void PageFitter::take(Stream& stream, Image& page, const Metadata& metadata, int count,
                      const Registration* found) {
  if (!layout_) {
    layout_.emplace(metadata, count, alignment_.channel, alignment_.sequence);
    fits_.canvas =
        alignment_.reference ? alignment_.reference->shot().size() : Size{page.width(), page.height()};
  }
  const int index = int(fits_.pages.size());
  const int frame = layout().frameOf(index);
  fits_.pages.push_back({frame, {page.width(), page.height()}});
  if (layout().leadOf(frame) != index) return;
  std::optional<Image> band;
  if (layout().band()) band = copyOfBand(stream, page, layout().band().value());
  Image& image = band ? *band : page;
  if (alignment_.sequence) return track(stream, std::move(image));
  const Shot shot(image);
  if (found != nullptr) return addOnReference(stream, shot, *found);
  addOnReference(
      stream, shot,
      alignment_.reference->locate(stream, std::array{&shot}, alignment_.tracking.registration).front());
}

void PageFitter::addOnReference(Stream& stream, const Shot& shot, const Registration& found) {
  if (inspectFirst && fits_.frames.empty()) inspectFirst(stream, shot, found);
  FrameFit frame{found.fit, found.foundBy, !found.fit.matrix && alignment_.tracking.keeps};
  if (frame.kept) frame.fit.matrix = fits_.frames.empty() ? Matrix3() : fits_.frames.back().fit.matrix;
  add(std::move(frame));
}

void PageFitter::track(Stream& stream, Image image) {
  const size_t batch = alignment_.batchOf(image.shape(), task_);
  auto frame =
      std::make_shared<SequenceFrame>(stream, std::move(image), alignment_.tracking.registration.search);
  if (layout().frames() == 1) {
    loneFrame = std::move(frame);
    return;
  }
  Tracker& tracker = tracker_ ? *tracker_ : tracker_.emplace(alignment_.trackerFor(task_));
  tracker.add(std::move(frame), tracked_++);
  const bool isLast = tracked_ == layout().frames();
  if (isLast) tracker.finish();
  if (tracker.waiting() >= batch) tracker.run();
  for (std::optional<FrameFit> found; !fits_.failed() && (found = tracker.next());) add(std::move(*found));
  if (isLast) tracker_.reset();
}

void PageFitter::add(FrameFit found) {
  if (!found.fit.matrix && layout().frames() > 1)
    found.fit.problem += fmt::format(" (page {})", layout().leadOf(int(fits_.frames.size())) + 1);
  fits_.frames.push_back(std::move(found));
}

}  // namespace warpix
