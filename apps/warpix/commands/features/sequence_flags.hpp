// The flags of `homography` and `align` for time-lapses, clips and stacks.
#pragma once

#include "commands/features/feature_flags.hpp"
#include "pipeline/registration/page_fitter.hpp"

namespace warpix {

struct SequenceFlags {
  Flags flags;
  Flag<bool> sequence =
      flags.toggle("--sequence", "Fit each frame or page to its neighbours, and map it onto the first");
  Flag<int> smooth =
      flags.value("--smooth FRAMES", "Take out only the shake, judged over this many frames to each side",
                  wholeNumber(1, 1000));
  Flag<int> channel = flags.value(
      "--channel N", "The channel, from 0, that moves the others of a stack (default: 0) or of an image",
      wholeNumber(0, kMaxPages));

  /// Reads the reference, which only a sequence can do without.
  Alignment alignment(const RegistrationFlags& registration, const RunSettings& settings) const {
    const RegistrationOptions options = registration.options();
    const ReferenceFlags& reference = registration.reference;
    if (smooth.given() && !*sequence) throw UsageError("--smooth needs --sequence");
    exclude(smooth, reference.path);
    if (!*sequence && !reference.path.given())
      throw UsageError("-r or --reference FILE is required, unless you give --sequence");
    return {reference.path.given() ? reference.read(FeatureSources::FeatureFiles, settings, channel.get())
                                   : nullptr,
            {options, smooth.get().value_or(0)},
            *sequence,
            channel.get()};
  }
};

}  // namespace warpix
