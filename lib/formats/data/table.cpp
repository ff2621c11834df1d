#include "formats/data/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/table_title.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

using TableCells = std::vector<std::string>;

/// In order of preference. A space stands for any run of spaces and tabs.
constexpr char kTableSeparators[] = {'\t', ';', ',', ' '};

/// Cuts text into rows of cells, with quotes as in RFC 4180.
class RowReader {
 public:
  explicit RowReader(std::string_view text, size_t line = 1) : rest_(text), line_(line) {}

  bool atEnd() const { return rest_.empty(); }
  size_t line() const { return line_; }
  std::string_view peekLine() const { return rest_.substr(0, lineLength(rest_)); }

  void skipLine() {
    rest_.remove_prefix(lineLength(rest_));
    rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : std::min<size_t>(1, rest_.size()));
    ++line_;
  }

  /// Reads up to one cell more than a table may have, and drops empty cells at the end of the row.
  /// False if a quote is not closed at the end of its cell.
  bool readRow(char separator, TableCells& cells) {
    cells.clear();
    bool wellQuoted = true;
    for (bool more = true; more && cells.size() <= Table::kMaxColumns;) {
      std::string& cell = cells.emplace_back();
      skipPadding(separator);
      if (rest_.starts_with('"')) {
        wellQuoted &= readQuoted(cell) && trimmed(takeUntil(separator)).empty();
      } else {
        cell = trimmed(takeUntil(separator));
      }
      more = !rest_.empty() && !isLineEnd(rest_[0]);
      if (more) rest_.remove_prefix(1);
    }
    while (!cells.empty() && cells.back().empty() && cells.size() <= Table::kMaxColumns) cells.pop_back();
    skipLine();
    return wellQuoted;
  }

 private:
  static bool isLineEnd(char c) { return c == '\n' || c == '\r'; }
  static size_t lineLength(std::string_view text) {
    return std::find_if(text.begin(), text.end(), isLineEnd) - text.begin();
  }

  void skipPadding(char separator) {
    while (rest_.starts_with(' ') || (rest_.starts_with('\t') && separator != '\t')) rest_.remove_prefix(1);
  }

  std::string_view takeUntil(char separator) {
    const auto ends = [&](char c) {
      return c == separator || isLineEnd(c) || (separator == ' ' && c == '\t');
    };
    const std::string_view taken(rest_.begin(), std::find_if(rest_.begin(), rest_.end(), ends));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool readQuoted(std::string& cell) {
    for (;; cell += '"') {
      const size_t close = rest_.find('"', 1);
      if (close == std::string_view::npos) return false;
      cell += rest_.substr(1, close - 1);
      rest_.remove_prefix(close + 1);
      if (!rest_.starts_with('"')) break;
    }
    line_ += std::count(cell.begin(), cell.end(), '\n');
    return true;
  }

  std::string_view rest_;
  size_t line_;
};

/// Whether a number's comma could as well separate thousands, as in 12,345.
bool mayGroupThousands(std::string_view number) {
  number.remove_prefix(std::min(number.size(), number.find_first_of("0123456789,")));
  const size_t comma = number.find(',');
  return comma >= 1 && comma <= 3 && number.size() == comma + 4 && number[0] != '0';
}

/// One line, cut at one separator.
struct LineReading {
  char separator = ',';
  TableCells cells;
  size_t names = 0;
  size_t numbers = 0;

  LineReading() = default;
  LineReading(std::string_view line, char cutAt, const std::vector<std::string_view>& knownColumns)
      : separator(cutAt) {
    // NumPy writes its header as a comment.
    const bool comment = isCommentLine(line);
    RowReader(comment ? trimmed(line).substr(1) : line).readRow(separator, cells);
    for (std::string& cell : cells) {
      cell = std::string(trimmed(cell));
      names += std::count(knownColumns.begin(), knownColumns.end(), lowerCase(cell));
      numbers += !comment && parseTypedNumber(cell).has_value();
    }
  }

  /// A row with a bad cell or two still counts as data, so that it is reported and not skipped as a title.
  bool isData() const { return 2 * numbers > cells.size() || (numbers >= 2 && 2 * numbers == cells.size()); }
  bool moreNumericThan(const LineReading& other) const {
    if (cells.size() < 2 || other.cells.size() < 2) return numbers > other.numbers;
    const size_t share = numbers * other.cells.size();
    const size_t otherShare = other.numbers * cells.size();
    return share > otherShare || (share == otherShare && numbers > other.numbers);
  }
};

struct NumberedLine {
  std::string_view text;
  size_t number = 0;
};

/// Where a table starts: at its header, or else at its first row of numbers.
struct TableStart {
  RowReader reader;
  LineReading reading;
  /// The lines above a row of numbers that are not blank.
  std::vector<NumberedLine> title;

  bool isHeader() const { return reading.names >= 2; }
};

/// Nothing tells a title from names. The separator is the first that parts the row.
TableStart firstRowOfNames(std::string_view text) {
  TableStart start{RowReader(text)};
  RowReader& reader = start.reader;
  while (!reader.atEnd() && (trimmed(reader.peekLine()).empty() || isCommentLine(reader.peekLine())))
    reader.skipLine();
  if (reader.atEnd()) throw Error("the file is empty");
  for (const char separator : kTableSeparators) {
    start.reading = LineReading(reader.peekLine(), separator, {});
    if (start.reading.cells.size() >= 2) break;
  }
  return start;
}

TableStart findTableStart(std::string_view text, const std::vector<std::string_view>& knownColumns,
                          Table::Cells kind) {
  TableStart header{RowReader(text)};
  TableStart data{RowReader(text)};
  for (; !data.reader.atEnd() && data.title.size() < Table::kMaxTitleLines; data.reader.skipLine()) {
    const std::string_view line = data.reader.peekLine();
    if (trimmed(line).empty()) continue;
    if (line.size() > Table::kMaxFirstLineBytes)
      throw Error("line {} is longer than {} MiB", data.reader.line(), Table::kMaxFirstLineBytes >> 20);
    data.reading = {};
    for (const char separator : kTableSeparators) {
      LineReading reading(line, separator, knownColumns);
      if (reading.names > header.reading.names) header = {data.reader, reading};
      if (reading.moreNumericThan(data.reading)) data.reading = std::move(reading);
    }
    if (data.reading.isData()) break;
    data.title.push_back({line, data.reader.line()});
  }
  if (header.isHeader()) return header;
  if (kind == Table::Cells::Names) return firstRowOfNames(text);
  const bool found = data.reading.isData();
  for (const auto& [line, number] : data.title) {
    if (const auto word = misspeltNumberIn(line, found ? data.reading.cells.size() : 1))
      throw Error("line {}: {} is not a number; if the line is a title, start it with '# '", number,
                  excerpt(*word));
  }
  if (found) return data;
  if (data.title.empty()) throw Error("the file is empty");
  if (knownColumns.empty()) throw Error("found no row of numbers");
  throw Error("found neither a row of numbers nor a header with the columns {}",
              fmt::join(knownColumns, ", "));
}

}  // namespace

Table::Table(std::string_view text, const std::vector<std::string_view>& knownColumns,
             std::vector<std::string_view> textColumns, Cells kind) {
  if (text.size() > UINT32_MAX) throw Error("the table is too large");
  textColumns.insert(textColumns.end(), knownColumns.begin(), knownColumns.end());
  TableStart start = findTableStart(text, textColumns, kind);
  RowReader& reader = start.reader;
  const char separator = start.reading.separator;
  const size_t firstLine = reader.line();
  columns_ = start.reading.cells.size();
  if (columns_ > kMaxColumns) throw Error("line {}: a table has at most {} columns", firstLine, kMaxColumns);
  if (start.isHeader()) {
    headerAsWritten_ = std::move(start.reading.cells);
    for (const std::string& name : headerAsWritten_) header_.push_back(lowerCase(name));
    headerLine_ = firstLine;
    reader.skipLine();
  } else if (separator != ' ' && !start.title.empty() &&
             LineReading(start.title.back().text, separator, {}).cells.size() == columns_) {
    unknownHeaderLine_ = start.title.back().number;
  }

  const auto isName = [](const std::string& cell, const std::string& name) {
    return cell.size() == name.size() && lowerCase(cell) == name;
  };
  cellText_.reserve(text.size());
  TableCells cells;
  while (!reader.atEnd()) {
    if (isCommentLine(reader.peekLine())) {
      reader.skipLine();
      continue;
    }
    const size_t line = reader.line();
    if (!reader.readRow(separator, cells))
      throw Error("line {}: a quote is not closed at the end of its cell", line);
    // Files that were joined end to end repeat their header.
    if (cells.empty() || std::equal(cells.begin(), cells.end(), header_.begin(), header_.end(), isName))
      continue;
    // Trailing cells may be missing only if the separator can express an empty cell, which spaces cannot.
    if (cells.size() > columns_ || (cells.size() < columns_ && (separator == ' ' || !hasHeader()))) {
      throw Error(
          "line {} has {}, but line {} has {}{}", line, counted(cells.size(), "column"), firstLine, columns_,
          separator == ',' && cells.size() > columns_ ? "; with decimal commas, separate columns by ';'"
                                                      : "");
    }
    addRow(line, cells);
  }
  checkDecimalMarks(knownColumns, separator);
}

void Table::addRow(size_t line, const std::vector<std::string>& cells) {
  if (cellEnds_.size() + cells.size() > kMaxCells)
    throw Error("line {}: a table has at most {} cells", line, kMaxCells);
  rows_.push_back({uint32_t(line), uint32_t(cellEnds_.size())});
  for (const std::string& cell : cells) {
    cellText_ += cell;
    cellEnds_.push_back(uint32_t(cellText_.size()));
  }
}

void Table::checkDecimalMarks(const std::vector<std::string_view>& knownColumns, char separator) const {
  if (cellText_.find(',') == std::string::npos) return;
  std::vector<size_t> checked;
  for (size_t column = 0; column < columns_; ++column) {
    if (!hasHeader() || std::count(knownColumns.begin(), knownColumns.end(), header_[column]) != 0)
      checked.push_back(column);
  }
  struct Example {
    size_t line = 0;
    std::string_view cell;
  } point, comma;
  // Semicolons are what programs write where the comma is the decimal mark.
  bool commaIsDecimal = separator == ';';
  for (size_t row = 0; row < rows(); ++row) {
    for (const size_t column : checked) {
      const std::string_view cell = text(row, column);
      const size_t mark = cell.find_first_of(".,");
      if (mark == std::string_view::npos || !parseTypedNumber(cell)) continue;
      Example& example = cell[mark] == '.' ? point : comma;
      if (example.line == 0) example = {line(row), cell};
      commaIsDecimal |= cell[mark] == ',' && !mayGroupThousands(cell);
    }
  }
  if (comma.line != 0 && point.line != 0) {
    throw Error("line {} has {} and line {} has {}: use one decimal mark, and none between thousands",
                comma.line, excerpt(comma.cell), point.line, excerpt(point.cell));
  }
  if (comma.line != 0 && !commaIsDecimal) {
    throw Error("line {}: the comma in {} may mark decimals or thousands; use a decimal point, or no mark",
                comma.line, excerpt(comma.cell));
  }
}

std::optional<size_t> Table::findColumn(std::string_view name) const {
  const auto found = std::find(header_.begin(), header_.end(), name);
  if (found == header_.end()) return std::nullopt;
  if (std::count(found, header_.end(), name) > 1)
    throw Error("line {}: two columns are named {}", headerLine_, name);
  return found - header_.begin();
}

std::vector<size_t> Table::requireColumns(const std::vector<std::string_view>& names) const {
  const std::string list = fmt::format("{}", fmt::join(names, ","));
  if (unknownHeaderLine_ != 0)
    throw Error("line {}: name the columns {}, or remove this header", unknownHeaderLine_, list);
  if (!hasHeader() && columns_ != names.size()) {
    throw Error("line {} has {}; a table without a header has exactly {}", line(0),
                counted(columns_, "column"), list);
  }
  std::vector<size_t> found;
  for (const std::string_view name : names) {
    const std::optional<size_t> column = hasHeader() ? findColumn(name) : found.size();
    if (!column) throw Error("line {}: the header has no column {}; it needs {}", headerLine_, name, list);
    found.push_back(*column);
  }
  return found;
}

std::string_view Table::text(size_t row, size_t column) const {
  const size_t cell = rows_[row].firstCell + column;
  if (cell >= (row + 1 < rows() ? rows_[row + 1].firstCell : cellEnds_.size())) return {};
  const size_t begin = cell == 0 ? 0 : cellEnds_[cell - 1];
  const std::string_view value = std::string_view(cellText_).substr(begin, cellEnds_[cell] - begin);
  return value.substr(value.starts_with('\'') && needsFormulaGuard(value) ? 1 : 0);
}

double Table::number(size_t row, size_t column) const {
  const std::string_view cell = text(row, column);
  const std::optional<double> value = parseTypedNumber(cell);
  if (value && std::isfinite(*value)) return *value;
  throw Error(
      "line {}, column {}: {}", line(row), hasHeader() ? header_[column] : std::to_string(column + 1),
      cell.empty() ? "a number is missing" : excerpt(cell) + (value ? " is not finite" : " is not a number"));
}

}  // namespace warpix
