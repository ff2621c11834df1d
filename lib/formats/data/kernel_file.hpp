// The weights of a filter or the entries of a look-up table, from a command line or a file. Failures are
// Errors.
#pragma once

#include <string_view>
#include <vector>

#include "io/byte_source.hpp"

namespace warpix {

/// Enough for the largest kernel as numpy.savetxt writes it.
constexpr size_t kMaxKernelFileBytes = size_t(128) << 20;

struct WeightTable {
  /// In row order.
  std::vector<double> weights;
  size_t width = 0;
};

/// Such as "1,2,1;2,4,2;1,2,1". Spaces may stand for the commas.
WeightTable parseInlineKernel(std::string_view text);

/// Rows of numbers as text, with or without brackets, or an NPY array of one or two axes.
WeightTable readKernelFile(ByteSource source);

}  // namespace warpix
