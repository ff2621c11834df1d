// The flags of every command.
#pragma once

#include "commands/flags.hpp"
#include "pipeline/settings.hpp"

namespace warpix {

/// From the environment, unless the flag is given.
DeviceRequest parseDevice(const FlagBase& flag);
Shard parseShard(const FlagBase& flag);
uint64_t parseByteCount(const FlagBase& flag);

struct RunFlags {
  Flags chain;
  Flags how = chain.keepingResults();
  Flag<DeviceRequest> device =
      how.value("--device auto|cpu|cuda[:N]", "Where kernels run; also WARPIX_DEVICE. Results are the same",
                parseDevice, "auto");
  Flag<int> jobs =
      how.value("-j --jobs N", "Threads (default: the cores that the process may use)", wholeNumber(1, 1024));
  Flag<bool> json = how.toggle("--json", "Print one record per input on stdout");
  Flag<bool> resume =
      how.toggle("--resume", "Skip inputs whose output was made from the same input and flags");
  Flag<Shard> shard =
      how.value("--shard K/N", "Take part K of N (from 0), chosen by a hash of the name", parseShard);
  Flag<uint64_t> maxPixels =
      how.value("--max-pixels N", "Refuse larger images", wholeNumber(1, int64_t(1) << 48), "1073741824");
  Flag<uint64_t> memory = how.value("--memory SIZE", "Bound the images in flight; a larger image runs alone",
                                    parseByteCount, "2G");
  Flag<bool> ignoreOrientation =
      chain.toggle("--ignore-orientation", "Do not turn images upright by their EXIF orientation");
  using enum LastChannel;
  Flag<LastChannel> lastChannel = chain.choice<LastChannel>(
      "--last-channel", "What the last of 2 or 4 channels is; auto believes the file",
      {{"auto", Auto}, {"alpha", Alpha}, {"data", Data}});
  Flag<bool> strict = how.toggle("--strict", "A warning fails its input, or for a flag, is wrong usage");
  Flag<bool> failFast = how.toggle("--fail-fast", "Stop at the first failure");
  Flag<bool> dryRun = how.toggle("-n --dry-run", "Say what would be written, and write nothing");
  Flag<bool> quiet = how.toggle("-q --quiet", "No progress bar or summary");
  Flag<bool> profile =
      how.toggle("--profile", "Print the device and the time of each stage and kernel on stderr");

  RunSettings settings() const;
};

}  // namespace warpix
