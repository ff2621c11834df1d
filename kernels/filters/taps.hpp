// What resizing and convolution share. Both are separable filters in floats: a vertical pass makes column
// sums, and a horizontal pass sums along them.
#pragma once

#include "kernels/common/sample.hpp"

namespace warpix {

#include "kernels/filters/taps_formulas.inl"

}  // namespace warpix
