#include "formats/data/saved_records.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

using RecordJson = nlohmann::json;

/// Null counts as absent.
const RecordJson* recordField(const RecordJson& record, const char* name) {
  const auto found = record.find(name);
  return found == record.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> textField(const RecordJson& record, const char* name) {
  const RecordJson* field = recordField(record, name);
  if (field == nullptr) return std::nullopt;
  if (!field->is_string()) throw Error("\"{}\" is not a string", name);
  return field->get<std::string>();
}

/// A list of numbers, or of lists of `rowLength` numbers.
std::optional<std::vector<double>> numbersField(const RecordJson& record, const char* name,
                                                size_t rowLength) {
  const RecordJson* field = recordField(record, name);
  if (field == nullptr) return std::nullopt;
  if (!field->is_array()) throw Error("\"{}\" is not a list", name);
  std::vector<double> numbers;
  const auto add = [&](const RecordJson& value) {
    if (!value.is_number()) throw Error("\"{}\" holds something other than numbers", name);
    numbers.push_back(value.get<double>());
  };
  for (const RecordJson& element : *field) {
    if (!field->front().is_array()) {
      add(element);
    } else if (element.is_array() && element.size() == rowLength) {
      std::for_each(element.begin(), element.end(), add);
    } else {
      throw Error("each row of \"{}\" needs {} numbers", name, rowLength);
    }
  }
  return numbers;
}

std::optional<Size> sizeField(const RecordJson& record, const char* name) {
  const std::optional<std::vector<double>> sides = numbersField(record, name, 2);
  if (!sides) return std::nullopt;
  const auto isSide = [](double side) { return side >= 1 && side <= kMaxSide && side == int(side); };
  if (sides->size() != 2 || !std::all_of(sides->begin(), sides->end(), isSide))
    throw Error("\"{}\" is not a width and a height", name);
  return Size{int((*sides)[0]), int((*sides)[1])};
}

std::string bytesOfHex(std::string_view hex) {
  std::string bytes;
  for (; !hex.empty(); hex.remove_prefix(2)) {
    uint8_t byte = 0;
    if (hex.size() < 2 || std::from_chars(hex.data(), hex.data() + 2, byte, 16).ptr != hex.data() + 2)
      throw Error("\"file_hex\" is not pairs of hexadecimal digits");
    bytes += char(byte);
  }
  return bytes;
}

SavedRecord readSavedRecord(const RecordJson& json, size_t line) {
  if (!json.is_object()) throw Error("a record is a JSON object");
  SavedRecord record{.line = line,
                     .file = textField(json, "file"),
                     .status = textField(json, "status").value_or("ok"),
                     .message = textField(json, "message").value_or(""),
                     .output = textField(json, "output").value_or(""),
                     .size = sizeField(json, "size"),
                     .outputSize = sizeField(json, "output_size"),
                     .points = numbersField(json, "points", 4)};
  if (record.points && record.points->size() % 4 != 0) throw Error("each row of \"points\" needs 4 numbers");
  if (const auto hex = textField(json, "file_hex")) record.file = bytesOfHex(*hex);
  if (record.file && (record.file->empty() || record.file->find('\0') != std::string::npos))
    throw Error("\"file\" is not a name");
  if (const auto numbers = numbersField(json, "matrix", 3)) record.matrix = matrixOfNumbers(*numbers);
  if (const RecordJson* copy = recordField(json, "copy")) {
    record.copy = copyNumber(copy->is_number() ? copy->get<double>() : -1);
    if (!record.copy) throw Error("\"copy\" is not a whole number from 0");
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

bool looksLikeRecords(std::string_view text) {
  text = trimmed(text);
  return (text.starts_with('[') ? trimmed(text.substr(1)) : text).starts_with('{');
}

std::vector<SavedRecord> parseRecords(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<SavedRecord> records;
  size_t line = 1;
  for (size_t counted = 0; !(stream >> std::ws).eof();) {
    const auto start = size_t(stream.tellg());
    line += std::count(text.begin() + counted, text.begin() + start, '\n');
    counted = start;
    try {
      RecordJson json;
      stream >> json;
      if (!json.is_array()) {
        records.push_back(readSavedRecord(json, line));
        continue;
      }
      for (const RecordJson& element : json) records.push_back(readSavedRecord(element, line));
    } catch (const RecordJson::exception&) {
      throw Error("line {}: the record is cut short or is not valid JSON", line);
    } catch (const Error& error) {
      throw Error("line {}: {}", line, error.what());
    }
  }
  return records;
}

}  // namespace warpix
