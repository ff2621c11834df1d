// Warnings about a file that is read for the sake of an input: a golden, a reference or a mask.
#pragma once

#include <algorithm>

#include "core/warning.hpp"

namespace warpix {

/// All of them as one, which is of a kind of its own and so does not displace the input's warnings. `prefix`
/// is such as "golden a.png: ".
inline Warnings warningsOfOtherFile(const std::string& prefix, const Warnings& warnings) {
  std::vector<std::string_view> kinds;
  std::string text;
  for (const Warning& warning : warnings) {
    if (std::ranges::count(kinds, warning.kind) != 0) continue;
    kinds.push_back(warning.kind);
    text += (text.empty() ? "" : "; ") + warning.text;
  }
  if (text.empty()) return {};
  return {Warning("{}{}", prefix, text)};
}

}  // namespace warpix
