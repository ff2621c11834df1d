// The fields of JSON records, read without building a tree, which would take 20 times the size of the text.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

constexpr size_t kMaxRecordLineBytes = size_t(64) << 20;
/// In one field that is read.
constexpr size_t kMaxRecordNumbers = size_t(1) << 24;
constexpr size_t kMaxRecordNesting = 256;

struct RecordField {
  enum class Kind { Text, Number, List, Other };

  Kind kind = Kind::Other;
  std::string text;
  /// Of a list, all at any depth.
  std::vector<double> numbers;
  /// Whether a list holds nothing but numbers, or lists of them.
  bool onlyNumbers = true;
  /// If a list holds lists: their length, or SIZE_MAX unless all its elements are lists of one length.
  std::optional<size_t> rowLength;
};

/// Fields that are null are left out.
using RecordFields = std::map<std::string, RecordField, std::less<>>;

/// Calls `take` with the `wanted` fields of each object, and the line on which it or its array starts. The
/// objects follow one another, or are in arrays. Every Error, also of `take`, gets that line.
void forEachRecord(std::string_view text, std::span<const std::string_view> wanted,
                   const std::function<void(RecordFields&, size_t line)>& take);

}  // namespace warpix
