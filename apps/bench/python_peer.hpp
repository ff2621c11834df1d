// Peers that are Python packages, timed by the scripts in apps/bench/peers/.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/image.hpp"

namespace warpix::bench {

struct PeerTime {
  /// With its version.
  std::string name;
  double seconds;
};

/// Runs `python3 peers/SCRIPT ARGUMENTS...` with host images on its stdin, as peers/peer.py reads them.
/// Gives nothing, after a line on stderr, if Python or a package is missing or the script fails.
std::optional<PeerTime> timeInPython(const std::string& script, const std::vector<std::string>& arguments,
                                     const std::vector<const Image*>& images);

}  // namespace warpix::bench
