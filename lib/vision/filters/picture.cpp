#include "vision/filters/picture.hpp"

#include <algorithm>

namespace warpix {

void AutomaticRange::add(Stream& stream, const Image& image) {
  const Buffer range = stream.array<ValueRange>(1);
  stream.zero(range.data(), range.size());
  stream.run(ValueRangeKernel{image.view(), range.data<ValueRange>()});
  found_.merge(stream.download(range.data<ValueRange>(), 1).front());
}

Interval AutomaticRange::interval() const {
  if (found_.empty()) return {0, 1};
  const double low = found_.low();
  const double high = found_.high();
  return {low, high > low ? std::max(high, low + kNarrowestRange) : low + std::max(1.0, std::abs(low))};
}

}  // namespace warpix
