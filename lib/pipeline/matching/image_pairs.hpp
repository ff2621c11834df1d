// Which inputs of a run are matched with each other.
#pragma once

#include <vector>

#include "pipeline/inputs.hpp"

namespace warpix {

struct ImagePairing {
  /// Each input goes with this many of those that follow it.
  size_t next = SIZE_MAX;
  /// In place of that: a table of names, or "-".
  std::optional<std::string> list;
};

/// Inputs are known by their places. No pair comes twice, in either order, and none is of one input.
class ImagePairs {
 public:
  /// Any fault of a list is a UsageError.
  ImagePairs(const ImagePairing& pairing, const std::vector<Input>& inputs);

  /// The second inputs of the pairs that start with this one, in order.
  std::vector<size_t> partnersOf(size_t first) const;

 private:
  size_t count_;
  size_t next_;
  /// For each input, or empty without a list.
  std::vector<std::vector<size_t>> listed_;
};

}  // namespace warpix
