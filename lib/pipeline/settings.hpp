// What holds for a whole run, whatever its commands.
#pragma once

#include "formats/image/image_file.hpp"
#include "pipeline/device_chooser.hpp"
#include "pipeline/inputs.hpp"

namespace warpix {

struct RunSettings {
  DeviceRequest device;
  int threads = 1;
  uint64_t memoryBytes = uint64_t(2) << 30;
  ReadOptions read;
  Shard shard;
  bool json = false;
  bool resume = false;
  bool dryRun = false;
  bool failFast = false;
  /// A warning fails its input.
  bool strict = false;
  bool quiet = false;
  bool profile = false;
};

}  // namespace warpix
