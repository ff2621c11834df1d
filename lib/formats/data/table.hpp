// The one reader of tables, as people and their programs save them.
//
// It takes commas, semicolons, tabs or spaces; any line ends; quotes; blank lines and "# " comments; a title;
// a header in any letter case, or none; and decimal commas. Whatever is ambiguous is an Error with its line.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

class Table {
 public:
  static constexpr size_t kMaxColumns = 4096;
  static constexpr size_t kMaxCells = size_t(1) << 25;
  /// The header, or else the first row of numbers, is among this many lines that are not blank.
  static constexpr size_t kMaxTitleLines = 100;
  /// Of those lines, each of which is tried with every separator.
  static constexpr size_t kMaxFirstLineBytes = size_t(1) << 20;

  /// What the rows of a table without a header hold.
  enum class Cells { Numbers, Names };

  /// `text` is from decodeText. The header is the line above the data that holds the most of `knownColumns`,
  /// which are in lower case, and at least two. Without one, the table starts at its first row of numbers,
  /// or for Names, at its first line that is no comment.
  /// `textColumns` are known too, but a comma in them is no decimal mark.
  Table(std::string_view text, const std::vector<std::string_view>& knownColumns,
        std::vector<std::string_view> textColumns = {}, Cells kind = Cells::Numbers);

  size_t rows() const { return rows_.size(); }
  size_t columns() const { return columns_; }
  bool hasHeader() const { return !header_.empty(); }
  const std::vector<std::string>& headerAsWritten() const { return headerAsWritten_; }
  /// The line, from 1, that a row starts on.
  size_t line(size_t row) const { return rows_[row].line; }

  /// Nothing if no column has this name. Two of one name is an Error.
  std::optional<size_t> findColumn(std::string_view name) const;
  /// The column of each name. A table without a header has exactly these columns, in this order.
  std::vector<size_t> requireColumns(const std::vector<std::string_view>& names) const;

  /// The cell without its quotes, and without the apostrophe that csvField puts before a formula.
  std::string_view text(size_t row, size_t column) const;
  /// A finite number, or an Error that names the line, the column and the value.
  double number(size_t row, size_t column) const;

 private:
  struct RowStart {
    uint32_t line;
    uint32_t firstCell;
  };

  void addRow(size_t line, const std::vector<std::string>& cells);
  void checkDecimalMarks(const std::vector<std::string_view>& knownColumns, char separator) const;

  std::vector<std::string> header_;
  std::vector<std::string> headerAsWritten_;
  size_t headerLine_ = 0;
  /// A line above a table without a header that has a word for each column.
  size_t unknownHeaderLine_ = 0;
  size_t columns_ = 0;
  std::vector<RowStart> rows_;
  std::string cellText_;
  std::vector<uint32_t> cellEnds_;
};

}  // namespace warpix
