#include "formats/data/each_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/table.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

constexpr std::array<std::string_view, 6> kMapColumns = {"flip",  "scale", "shear",
                                                         "angle", "shift", "matrix"};

/// Finite numbers between commas, spaces or semicolons, with or without brackets, or nothing. Where the other
/// separators alone give one of the `counts`, a comma inside a number marks its decimals.
std::vector<double> numbersInCell(std::string_view cell, std::initializer_list<size_t> counts) {
  const auto isCount = [&](size_t count) { return std::ranges::count(counts, count) != 0; };
  std::vector<std::string_view> words = wordsOf(cell, " \t\r\n;[]()");
  if (!isCount(words.size()) || std::ranges::any_of(words, [](auto word) { return word.ends_with(','); }))
    words = wordsOf(cell, " \t\r\n;[](),");
  std::vector<double> numbers;
  for (const std::string_view word : words) {
    const double number = parseTypedNumber(word).value_or(NAN);
    if (!isCount(words.size()) || !std::isfinite(number)) return {};
    numbers.push_back(number);
  }
  return numbers;
}

class EachTable {
 public:
  explicit EachTable(std::string_view text)
      : table_(text, {"angle", "scale", "shear", "copy"}, {"file", "flip", "shift", "matrix"}) {
    if (!table_.hasHeader())
      throw Error("it holds no records, and no table with a header such as file,angle");
    file_ = table_.requireColumns({"file"})[0];
    copy_ = table_.findColumn("copy");
    for (const std::string_view name : kMapColumns) {
      if (const std::optional<size_t> column = table_.findColumn(name)) {
        columns_[name] = *column;
      } else {
        refuseLookalikes(name);
      }
    }
    if (columns_.empty()) throw Error("the table has no column angle, scale, shear, shift, flip or matrix");
  }

  EachFile read() const {
    checkRecordCount(table_.rows());
    EachFile file;
    file.rows.reserve(table_.rows());
    for (const auto& [name, column] : columns_) file.columns.emplace_back(name);
    for (size_t row = 0; row < table_.rows(); ++row) file.rows.push_back(readRow(row));
    return file;
  }

 private:
  /// Unknown columns are ignored, but a near miss such as `angle (deg)` or `shift_x` must be an error.
  void refuseLookalikes(std::string_view name) const {
    for (const std::string& written : table_.headerAsWritten()) {
      if (lowerCase(written).starts_with(name))
        throw Error("the column {} is not read; name it {}, or so that it starts otherwise", excerpt(written),
                    name);
    }
  }

  EachRow readRow(size_t row) const {
    EachRow result;
    result.fromTable = true;
    result.line = table_.line(row);
    result.file = table_.text(row, file_);
    if (result.file->empty()) throw Error("line {}: the row has no file", result.line);
    if (copy_) result.copy = copyNumber(table_.number(row, *copy_));
    if (copy_ && !result.copy) throw Error("line {}: the copy is not a whole number from 0", result.line);
    try {
      const auto matrix = columns_.find("matrix");
      if (matrix == columns_.end() || (columns_.size() > 1 && table_.text(row, matrix->second).empty())) {
        result.parts = readParts(row);
      } else {
        result.matrix = readMatrix(row);
      }
    } catch (const Error& error) {
      result.status = "error";
      result.message = error.what();
    }
    return result;
  }

  Matrix3 readMatrix(size_t row) const {
    for (const auto& [name, column] : columns_) {
      if (name != "matrix" && !table_.text(row, column).empty())
        throw Error("it gives both a matrix and its {}", name);
    }
    return matrixOfNumbers(numbers(row, "matrix", {6, 9}, "6 or 9 numbers"));
  }

  MapParts readParts(size_t row) const {
    const auto number = [&](std::string_view name) {
      return columns_.contains(name) ? std::optional(table_.number(row, columns_.at(name))) : std::nullopt;
    };
    MapParts parts{.scale = number("scale"), .shear = number("shear"), .angle = number("angle")};
    if (columns_.contains("shift")) {
      const std::vector<double> shift = numbers(row, "shift", {2}, "X,Y");
      parts.shift = Point{shift[0], shift[1]};
    }
    if (columns_.contains("flip")) {
      const std::string flip = lowerCase(table_.text(row, columns_.at("flip")));
      if (flip != "h" && flip != "v" && !flip.empty())
        throw Error("column flip: {} is not h, v or empty", excerpt(flip));
      parts.flip = flip.empty() ? Flip::None : flip == "h" ? Flip::Horizontal : Flip::Vertical;
    }
    return parts;
  }

  std::vector<double> numbers(size_t row, std::string_view name, std::initializer_list<size_t> counts,
                              std::string_view expected) const {
    const std::string_view cell = table_.text(row, columns_.at(name));
    std::vector<double> values = numbersInCell(cell, counts);
    if (values.empty()) throw Error("column {}: expected {}, not {}", name, expected, excerpt(cell));
    return values;
  }

  Table table_;
  size_t file_ = 0;
  std::optional<size_t> copy_;
  std::map<std::string_view, size_t> columns_;
};

}  // namespace

EachFile parseEachFile(std::string_view text) {
  if (!looksLikeRecords(text)) return EachTable(text).read();
  EachFile file{.columns = {"matrix"}};
  std::vector<SavedRecord> records = parseRecords(text);
  file.rows.reserve(records.size());
  for (SavedRecord& record : records) {
    if (!record.file) throw Error("line {}: the record has no \"file\"", record.line);
    file.rows.push_back({std::move(record)});
  }
  return file;
}

}  // namespace warpix
