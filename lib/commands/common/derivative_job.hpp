// What sobel, gradient and magnitude share: exact results or pictures, and volumes page by page.
#pragma once

#include "commands/command.hpp"
#include "vision/filters/derivatives.hpp"

namespace warpix {

/// --range, and imageOutputOptions().
Options derivativeOutputOptions();
Option perChannelOption();
/// --volume and --spacing.
Options volumeOptions();

/// Reads --spacing.
Spacing spacingOf(const Arguments& arguments);

struct DerivativeJob {
  /// Of the result for each channel that is differentiated: 1 unless it is a vector.
  int components = 1;
  /// The channels of the input are not a picture's, so none is alpha.
  bool readsVectors = false;
  /// If not empty, the format where neither -f nor -o gives one.
  std::string defaultFormat;
  /// The range of a picture without --range, from the input's depth.
  std::function<Interval(SampleType)> defaultRange;
  std::function<Image(Stream&, const Slice&, FilteredChannels, const std::optional<Picture>&)> apply;
};

/// Gives the exit code.
int runDerivativeJob(Invocation& call, const DerivativeJob& job);

}  // namespace warpix
