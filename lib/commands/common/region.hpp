// --region: the mask that all inputs of a run share.
#pragma once

#include "commands/command.hpp"
#include "device/per_device.hpp"

namespace warpix {

Option regionOption();

class Region {
 public:
  /// Reads the mask, if the command line names one.
  explicit Region(const Invocation& call);

  /// The mask on the stream's device, uploaded once, or null without --region.
  const Image* on(Stream& stream) const;

 private:
  std::optional<Image> mask_;
  PerDevice<Image> onDevice_;
};

}  // namespace warpix
