// How results of any range and sign become a picture.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/common/value_range.hpp"

namespace warpix {

struct Interval {
  double low;
  double high;

  bool operator==(const Interval&) const = default;
};

/// The factor that maps a narrower range onto a picture would overflow a float.
constexpr double kNarrowestRange = 1e-30;

/// Maps a range of results from black to white. Integer samples saturate, with NaN as black.
struct Picture {
  /// Without one, from the least finite result to the greatest.
  std::optional<Interval> range;
  SampleType type = SampleType::U8;
};

/// The range of a picture that shows every finite sample of some float images.
class AutomaticRange {
 public:
  /// The range of each image by itself, in one download.
  static std::vector<AutomaticRange> ofEach(Stream& stream, std::span<const Image* const> images);

  void add(Stream& stream, const Image& image);
  /// Never narrower than kNarrowestRange. If all samples are equal, they are black.
  Interval interval() const;
  const ValueRange& found() const { return found_; }

 private:
  ValueRange found_;
};

}  // namespace warpix
