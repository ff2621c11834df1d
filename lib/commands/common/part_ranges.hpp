// --flip, --scale, --shear, -a and --shift: the parts of a map, each a number or a range to draw from.
#pragma once

#include "commands/flags.hpp"
#include "formats/data/each_file.hpp"

namespace warpix {

inline constexpr std::array kPartFlags = {"--flip", "--scale", "--shear", "--angle", "--shift"};

class PartRanges {
 public:
  /// Reads those of kPartFlags that are given, and --seed. A range that holds a singular map is a UsageError.
  explicit PartRanges(const Arguments& arguments);

  /// The map about the origin. What a row does not give is drawn from the seed, the copy, and the name
  /// without its extension, so that a mask gets its image's draws.
  Matrix3 matrixFor(const std::string& name, int copy, const MapParts& row = {}) const;

 private:
  struct Range {
    double low = 0;
    double high = 0;

    double at(uint64_t hash) const;
  };

  /// The `count` ranges of a flag.
  static std::vector<Range> rangesOf(const Arguments& arguments, std::string_view flag, size_t count);

  uint64_t seed_;
  Flip flip_ = Flip::None;
  Range scale_ = {1, 1};
  Range shear_;
  Range angle_;
  std::vector<Range> shift_ = {{}, {}};
};

}  // namespace warpix
