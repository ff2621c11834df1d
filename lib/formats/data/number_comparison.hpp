// Comparing the numbers in two tables, arrays or archives of arrays. All else in them must be equal.
#pragma once

#include <functional>

#include "formats/data/npy.hpp"
#include "io/zip.hpp"

namespace warpix {

struct NumberDifference {
  /// If not empty, how the files differ in something other than the values of numbers.
  std::string mismatch;
  uint64_t total = 0;
  /// The numbers that are further off than the tolerance. NaN equals only NaN.
  uint64_t differing = 0;
  /// The largest difference, whatever the tolerance. Infinite if a number is compared with NaN or an
  /// infinity.
  double largest = 0;
  /// Where the first differing number is, and its two values.
  std::string first;
};

/// For JSON, YAML and numbers in rows, or with `cells` for CSV, where a space does not end a word. A number
/// is a whole unquoted word. Line ends, and blanks between brackets, may differ.
NumberDifference compareTexts(std::string_view golden, std::string_view actual, bool cells, double tolerance);

/// Takes the index of an element in C order, and says whether to compare it.
using ElementFilter = std::function<bool(uint64_t)>;

/// Of the whole contents of two NPY files. Every type of number is compared without rounding it.
NumberDifference compareArrays(ByteSource& golden, ByteSource& actual, double tolerance,
                               const ElementFilter& counts = {});

/// Of two NPZ files, member by member. The `allowance` is readZip's.
NumberDifference compareArchives(ByteSpan golden, ByteSpan actual, double tolerance,
                                 uint64_t allowance = kZipAllowance);

/// Such as "(3, 4) f8".
std::string describe(const NpyHeader& array);

}  // namespace warpix
