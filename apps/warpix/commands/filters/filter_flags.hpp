// The flags that filters and derivatives share.
#pragma once

#include "commands/output_flags.hpp"
#include "vision/filters/derivative_operations.hpp"

namespace warpix {

/// Filters mirror an image unless told otherwise.
inline auto filterBorder(const Flags& flags) {
  using enum Border;
  return flags.choice<Border>("--border", "What lies outside the image; constant is 0",
                              {{"reflect101", Reflect101},
                               {"constant", Constant},
                               {"replicate", Replicate},
                               {"reflect", Reflect},
                               {"wrap", Wrap}});
}

inline auto perChannelToggle(const Flags& flags) {
  return flags.toggle("--per-channel", "Differentiate each channel rather than luma");
}

struct VolumeFlags {
  Flags flags;
  Flag<bool> volume = flags.toggle("--volume", "Read a multi-page TIFF or a (D,H,W) NPY array as one volume");
  Flag<std::vector<double>> distances = flags.value(
      "--spacing X,Y[,Z]", "The distance between samples along each axis",
      [](const FlagBase& flag) { return parseNumbers(flag, 2, 3); }, "1,1");

  Spacing spacing() const;
};

/// Nothing for "auto".
std::optional<Interval> parsePictureRange(const FlagBase& flag);

struct DerivativeFlags {
  Flags flags;
  Flag<std::optional<Interval>> range =
      flags.value("--range LO:HI|auto",
                  "Write a picture from black at LO to white at HI (default: a full step's response; npy, "
                  "tif and pfm stay exact)",
                  parsePictureRange);
  ImageOutputFlags images{flags};

  /// `options` lacks what these flags give. `defaultFormat` is as in ImageOutput.
  void add(const Step& step, Pipeline& pipeline, const Derivative::Filter& filter, DerivativeOptions options,
           const std::string& defaultFormat = "") const;
};

}  // namespace warpix
