// Sobel, gradient and magnitude as operations. A result is exact floats where its file can hold them, and
// otherwise a picture.
#pragma once

#include <variant>

#include "vision/filters/derivatives.hpp"
#include "vision/filters/operations.hpp"

namespace warpix {

struct DerivativeOptions {
  /// Asks for a picture from black at `low` to white at `high`, or with no interval, over the results' own
  /// range.
  std::optional<std::optional<Interval>> range;
  /// Asks for a picture of this depth, unless it is float.
  std::optional<SampleType> depth;
  bool perChannel = false;
  bool volume = false;
  /// Converts the result.
  std::optional<Channels> channels;
};

/// The length of the gradient.
struct MagnitudeOptions {
  Spacing spacing = kUnitSpacing;
};
/// The length of each pixel, taken as a vector.
struct FieldLength {};

class Derivative final : public Operation {
 public:
  using Filter = std::variant<SobelOptions, GradientOptions, MagnitudeOptions, FieldLength>;

  /// A plan's parameters.
  struct Parameters {
    FilteredChannels channels;
    std::optional<Picture> picture;
  };

  explicit Derivative(const Filter& filter, const DerivativeOptions& options = {})
      : filter_(filter), options_(options) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

  /// One page, which may have neighbours in a volume. Sobel takes no volumes, and runs in batches alone.
  Image differentiate(Stream& stream, const Slice& slice, const Parameters& parameters) const;
  /// Says what the channels of such a result mean, and converts them.
  Image finished(Stream& stream, Image result) const;

 private:
  Convert conversion() const { return Convert({.channels = options_.channels}); }
  /// The length of the vector that each channel gives.
  int components() const;
  /// The range of a picture for which none is given, from the input's depth.
  Interval defaultRange(SampleType type) const;

  Filter filter_;
  DerivativeOptions options_;
};

}  // namespace warpix
