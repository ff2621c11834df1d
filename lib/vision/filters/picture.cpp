#include "vision/filters/picture.hpp"

#include <algorithm>
#include <array>

#include "device/batch.hpp"

namespace warpix {

std::vector<AutomaticRange> AutomaticRange::ofEach(Stream& stream, std::span<const Image* const> images) {
  if (images.empty()) return {};
  const Buffer found = stream.array<ValueRange>(images.size());
  stream.zero(found.data(), found.size());
  std::vector<ValueRangeKernel> kernels;
  for (const Image* image : images)
    kernels.push_back({image->view(), found.data<ValueRange>() + kernels.size()});
  runBatch(stream, kernels);
  std::vector<AutomaticRange> ranges;
  for (const ValueRange& range : stream.download(found.data<ValueRange>(), images.size()))
    ranges.emplace_back().found_ = range;
  return ranges;
}

void AutomaticRange::add(Stream& stream, const Image& image) {
  found_.merge(ofEach(stream, std::array{&image}).front().found_);
}

Interval AutomaticRange::interval() const {
  if (found_.empty()) return {0, 1};
  const double low = found_.low();
  const double high = found_.high();
  return {low, high > low ? std::max(high, low + kNarrowestRange) : low + std::max(1.0, std::abs(low))};
}

}  // namespace warpix
