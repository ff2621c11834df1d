// Reading back the records that warpix prints.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/matrix3.hpp"

namespace warpix {

/// The most copies that one input may have.
constexpr int kMaxCopies = 100'000;

/// Nothing unless the value is a whole number from 0 and under kMaxCopies.
std::optional<int> copyNumber(double value);

/// The fields of a record that a command takes as input.
struct SavedRecord {
  size_t line = 0;
  /// The exact bytes of the name: from `file_hex` if that is there.
  std::optional<std::string> file;
  /// Likewise, the other image of a pair.
  std::optional<std::string> reference;
  std::string status;
  std::string message;
  std::optional<int> copy;
  /// If the copy is a tile: x and y of its top-left pixel.
  std::optional<std::array<int, 2>> tile;
  std::string output;
  std::optional<Matrix3> matrix;
  /// Empty unless each page has a matrix of its own.
  std::vector<Matrix3> pageMatrices;
  std::optional<Size> size;
  std::optional<Size> outputSize;
  /// The outline of the part of the output that shows the input, where a chain cut some of that off.
  std::optional<std::vector<Point>> visible;
  /// x1, y1, x2 and y2 of each match in turn.
  std::optional<std::vector<double>> points;

  bool failed() const { return status == "error" || status == "no-model"; }
};

/// From 9 finite numbers in row order, or from the first 6 of an affine map. Anything else is an Error.
Matrix3 matrixOfNumbers(std::span<const double> numbers);

/// The most records in a file, or rows in a table that stands for records.
constexpr size_t kMaxRecords = size_t(1) << 22;
void checkRecordCount(size_t count);

/// Whether text from decodeText starts as records do.
bool looksLikeRecords(std::string_view text);

/// JSON objects one after another, on one line each or spread over many, or arrays of them.
/// A field of the wrong form is an Error with its line; unknown fields are passed over.
std::vector<SavedRecord> parseRecords(std::string_view text);

}  // namespace warpix
