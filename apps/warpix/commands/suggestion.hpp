// What a mistyped word may have meant.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpix {

/// "; did you mean 'rotate'?" for the candidates that are a few slips from `word`, or that it abbreviates or
/// lengthens. Empty if none is near.
std::string didYouMean(std::string_view word, const std::vector<std::string_view>& candidates);

}  // namespace warpix
