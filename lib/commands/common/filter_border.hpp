// --border for filters, which mirror an image unless told otherwise.
#pragma once

#include <array>

#include "commands/flags.hpp"
#include "kernels/common/border.hpp"

namespace warpix {

inline Option filterBorderOption() {
  return {"--border", "reflect101|constant|replicate|reflect|wrap",
          "What lies outside the image; constant is 0", "reflect101"};
}

inline Border filterBorderOf(const Arguments& arguments) {
  using enum Border;
  return std::array{Reflect101, Constant, Replicate, Reflect, Wrap}.at(arguments.choice("--border"));
}

}  // namespace warpix
