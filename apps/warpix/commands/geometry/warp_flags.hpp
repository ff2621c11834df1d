// The flags that the commands which move pixels share.
#pragma once

#include "commands/output_flags.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix {

struct MaskFlag {
  Flags flags;
  Flag<bool> mask =
      flags.in(Scope::EveryStep)
          .toggle("--mask", "Samples are labels: take the nearest, and keep a palette and its indices");

  /// `blending` are the step's flags that labels do without.
  void applyTo(Pipeline& pipeline, std::initializer_list<const FlagBase*> blending = {}) const {
    if (*mask) pipeline.settings.read.kind = ChannelKind::Labels;
    for (const FlagBase* flag : blending)
      flag->needs(!*mask || (flag->given() && flag->text() == "nearest"),
                  "with --mask, which takes the nearest sample");
  }
};

/// A colour by name, or numbers, which may be NaN.
Colour parseFill(const FlagBase& flag);

struct BorderFlags {
  Flags flags;
  using enum Border;
  Flag<Border> border = flags.choice<Border>("--border", "What lies outside the image",
                                             {{"constant", Constant},
                                              {"replicate", Replicate},
                                              {"reflect", Reflect},
                                              {"reflect101", Reflect101},
                                              {"wrap", Wrap}});
  Flag<Colour> fill = flags.value("--fill V[,V...]",
                                  "The constant border in the image's own units, or white, black, #rrggbb or "
                                  "transparent (default: the no-data value, or 0)",
                                  parseFill);

  /// For a step that shows no border unless `shown`.
  void needs(bool shown, const std::string& otherwise) const {
    border.needs(shown, otherwise);
    fill.needs(shown, otherwise);
  }
  WarpOptions options() const {
    fill.needs(*border == Constant, "unless --border is constant");
    return {.sampling = {.border = *border}, .fill = fill.get().value_or(Colour())};
  }
};

inline Flag<Interpolation> interpolationFlag(Flags flags) {
  using enum Interpolation;
  return flags.choice<Interpolation>("--interp", "How to sample between pixels; cubic is Catmull-Rom",
                                     {{"linear", Linear}, {"nearest", Nearest}, {"cubic", Cubic}});
}

struct SamplingFlags {
  Flags flags;
  Flag<Interpolation> interpolation = interpolationFlag(flags);
  Flag<bool> antialias =
      flags.toggle("--antialias", "Average over each pixel's footprint where the image shrinks");
  BorderFlags borders{flags};

  WarpOptions options() const;
};

/// A number, or LO:HI.
UniformRange parseRange(const FlagBase& flag);
/// X,Y, each of them a number or LO:HI.
std::vector<UniformRange> parseRangePair(const FlagBase& flag);

constexpr const char* kNothingIsDrawn = "on a step that draws nothing at random";

/// What rotate and transform share.
struct AugmentationFlags {
  Flags flags;
  Flag<uint64_t> seed =
      flags.value("--seed N", "With an input's name and its copy, decides what is drawn from each LO:HI",
                  wholeNumber(0, INT64_MAX), "0");
  Flag<int> copies = flags.value("--copies N", "Write a_0.jpg, a_1.jpg, ..., each with draws of its own",
                                 wholeNumber(1, kMaxCopies));
  /// A result depends on its own row alone, which the pipeline adds to its fingerprint.
  Flag<std::string> each = flags.keepingResults().file(
      "--each FILE|-",
      "Values for each input: records, or CSV with file and angle, scale, shear, shift, flip or matrix");
  MaskFlag mask{flags};

  /// `parts` are the flags behind `options.parts`, and `ownCanvas` says whether flags choose the canvas.
  void addWarp(Pipeline& pipeline, const SamplingFlags& sampling, WarpOptions options,
               const std::vector<const FlagBase*>& parts, bool ownCanvas) const;
};

}  // namespace warpix
