#include "formats/data/saved_records.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"
#include "formats/data/record_fields.hpp"

namespace warpix {
namespace {

constexpr std::array<std::string_view, 15> kSavedFields = {
    "tile",   "file",   "file_hex", "status",  "message",       "output",    "size",         "output_size",
    "points", "matrix", "copy",     "visible", "page_matrices", "reference", "reference_hex"};

RecordField* recordField(RecordFields& record, std::string_view name) {
  const auto found = record.find(name);
  return found == record.end() ? nullptr : &found->second;
}

std::optional<std::string> textField(RecordFields& record, const char* name) {
  RecordField* field = recordField(record, name);
  if (field == nullptr) return std::nullopt;
  if (field->kind != RecordField::Kind::Text) throw Error("\"{}\" is not a string", name);
  return std::move(field->text);
}

/// A list of numbers, or of lists of `rowLength` numbers.
std::optional<std::vector<double>> numbersField(RecordFields& record, const char* name, size_t rowLength) {
  RecordField* field = recordField(record, name);
  if (field == nullptr) return std::nullopt;
  if (field->kind != RecordField::Kind::List) throw Error("\"{}\" is not a list", name);
  if (!field->onlyNumbers) throw Error("\"{}\" holds something other than numbers", name);
  if (field->rowLength.value_or(rowLength) != rowLength)
    throw Error("each row of \"{}\" needs {} numbers", name, rowLength);
  return std::move(field->numbers);
}

std::optional<Size> sizeField(RecordFields& record, const char* name) {
  const std::optional<std::vector<double>> sides = numbersField(record, name, 2);
  if (!sides) return std::nullopt;
  const auto isSide = [](double side) { return side >= 1 && side <= kMaxSide && side == int(side); };
  if (sides->size() != 2 || !std::all_of(sides->begin(), sides->end(), isSide))
    throw Error("\"{}\" is not a width and a height", name);
  return Size{int((*sides)[0]), int((*sides)[1])};
}

std::string bytesOfHex(std::string_view hex, const char* name) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    uint8_t byte = 0;
    if (hex.size() < 2 || std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2)
      throw Error("\"{}\" is not pairs of hexadecimal digits", name);
    bytes += char(byte);
  }
  return bytes;
}

SavedRecord readSavedRecord(RecordFields& json, size_t line) {
  SavedRecord record{.line = line,
                     .file = textField(json, "file"),
                     .status = textField(json, "status").value_or("ok"),
                     .message = textField(json, "message").value_or(""),
                     .output = textField(json, "output").value_or(""),
                     .size = sizeField(json, "size"),
                     .outputSize = sizeField(json, "output_size"),
                     .points = numbersField(json, "points", 4)};
  if (record.points && record.points->size() % 4 != 0) throw Error("each row of \"points\" needs 4 numbers");
  if (const auto hex = textField(json, "file_hex")) record.file = bytesOfHex(*hex, "file_hex");
  // Users' own records may mean something else by it.
  if (RecordField* field = recordField(json, "reference");
      field != nullptr && field->kind == RecordField::Kind::Text)
    record.reference = std::move(field->text);
  if (const auto hex = textField(json, "reference_hex")) record.reference = bytesOfHex(*hex, "reference_hex");
  if (record.file && (record.file->empty() || record.file->find('\0') != std::string::npos))
    throw Error("\"file\" is not a name");
  if (const auto numbers = numbersField(json, "matrix", 3)) record.matrix = matrixOfNumbers(*numbers);
  if (const RecordField* copy = recordField(json, "copy")) {
    record.copy = copyNumber(copy->kind == RecordField::Kind::Number ? copy->numbers[0] : -1);
    if (!record.copy) throw Error("\"copy\" is not a whole number from 0");
  }
  if (const auto corner = numbersField(json, "tile", 2)) {
    const auto isPlace = [](double place) { return place >= 0 && place <= kMaxSide && place == int(place); };
    if (corner->size() != 2 || !std::ranges::all_of(*corner, isPlace))
      throw Error("\"tile\" is not the x and y of a pixel");
    record.tile = {int((*corner)[0]), int((*corner)[1])};
  }
  if (const auto numbers = numbersField(json, "visible", 2)) {
    if (numbers->size() % 2 != 0) throw Error("each row of \"visible\" needs 2 numbers");
    std::vector<Point>& outline = record.visible.emplace();
    for (size_t at = 0; at < numbers->size(); at += 2)
      outline.push_back({(*numbers)[at], (*numbers)[at + 1]});
  }
  if (const auto numbers = numbersField(json, "page_matrices", 9)) {
    if (numbers->size() % 9 != 0) throw Error("each row of \"page_matrices\" needs 9 numbers");
    for (size_t at = 0; at < numbers->size(); at += 9)
      record.pageMatrices.push_back(matrixOfNumbers(std::span(*numbers).subspan(at, 9)));
  }
  return record;
}

}  // namespace

Matrix3 matrixOfNumbers(std::span<const double> numbers) {
  if (numbers.size() != 6 && numbers.size() != 9)
    throw Error("a matrix has 6 or 9 numbers, not {}", numbers.size());
  if (!std::all_of(numbers.begin(), numbers.end(), [](double value) { return std::isfinite(value); }))
    throw Error("the matrix is not finite");
  Matrix3 matrix;
  std::copy(numbers.begin(), numbers.end(), matrix.values.begin());
  return matrix;
}

std::optional<int> copyNumber(double value) {
  return value >= 0 && value < kMaxCopies && value == int(value) ? std::optional(int(value)) : std::nullopt;
}

void checkRecordCount(size_t count) {
  if (count > kMaxRecords) throw Error("the file has more than {} records or rows; split it", kMaxRecords);
}

bool looksLikeRecords(std::string_view text) {
  text = trimmed(text);
  return (text.starts_with('[') ? trimmed(text.substr(1)) : text).starts_with('{');
}

std::vector<SavedRecord> parseRecords(std::string_view text) {
  // A count of the usual layout refuses too many before any takes memory.
  size_t lines = 1;
  for (size_t at = 0; (at = text.find("\n{", at)) != std::string_view::npos; ++at) ++lines;
  checkRecordCount(lines);
  std::vector<SavedRecord> records;
  records.reserve(lines);
  forEachRecord(text, kSavedFields, [&](RecordFields& fields, size_t line) {
    checkRecordCount(records.size() + 1);
    records.push_back(readSavedRecord(fields, line));
  });
  return records;
}

}  // namespace warpix
