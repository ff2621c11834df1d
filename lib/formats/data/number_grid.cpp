#include "formats/data/number_grid.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/table_title.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

constexpr size_t kNowhere = std::string_view::npos;

/// Takes the text up to and with the next of `ends`, of which CRLF counts as one, and gives it without that.
std::string_view takePart(std::string_view& text, std::string_view ends) {
  const std::string_view part = text.substr(0, text.find_first_of(ends));
  text.remove_prefix(part.size());
  text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
  return part;
}

/// The text with "\n" for every line end, and with its comment lines empty.
std::string withPlainLines(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = takePart(text, "\r\n");
    plain.append(isCommentLine(line) ? "" : line).push_back('\n');
  }
  return plain;
}

/// Cut at commas, or if there are none, at blanks. Brackets and commas around the row are dropped.
std::vector<std::string_view> cellsOfRow(std::string_view row) {
  constexpr std::string_view kAround = "[, \t\n";
  if (row.find_first_not_of(kAround) == kNowhere) return {};
  row = row.substr(0, row.find_last_not_of(kAround) + 1).substr(row.find_first_not_of(kAround));
  return row.find(',') == kNowhere ? wordsOf(row, " \t\n") : split(row, ',');
}

/// `text` starts on `line` of a file, or that is 0.
NumberGrid gridOfRows(std::string_view text, size_t line) {
  const auto place = [&] { return line == 0 ? "" : fmt::format("line {}: ", line); };
  const auto opened = std::ranges::count(text, '[');
  if (opened != std::ranges::count(text, ']')) throw Error("{}the brackets do not pair up", place());
  NumberGrid grid{.line = line};
  const char* seen = text.data();
  while (!text.empty()) {
    // NumPy wraps long rows, so where each row has its brackets, a line end means nothing.
    const std::vector<std::string_view> cells = cellsOfRow(takePart(text, opened > 1 ? "];" : "];\n"));
    for (const std::string_view cell : cells) {
      const std::string_view word = trimmed(cell);
      const char* at = word.empty() ? cell.data() : word.data();
      if (line != 0) line += std::count(std::exchange(seen, at), at, '\n');
      const std::optional<double> number = parseTypedNumber(word);
      if (!number || !std::isfinite(*number))
        throw Error("{}{} is not {}", place(), excerpt(word), number ? "finite" : "a number");
      grid.numbers.push_back(*number);
    }
    if (grid.width == 0) grid.width = cells.size();
    if (!cells.empty() && cells.size() != grid.width) {
      throw Error("{}row {} has {}, and the first has {}", place(),
                  (grid.numbers.size() - cells.size()) / grid.width + 1, counted(cells.size(), "number"),
                  grid.width);
    }
  }
  return grid;
}

/// From the first bracket to the last, if no more is around them than in `K = np.array([...], dtype=float)`.
std::optional<std::string_view> bracketedPart(std::string_view text) {
  const size_t open = text.substr(0, text.find('\n')).find('['), close = text.rfind(']');
  if (open == kNowhere || close == kNowhere || close < open) return std::nullopt;
  const std::string_view before = trimmed(text.substr(0, open)), after = trimmed(text.substr(close + 1));
  const bool call = before.ends_with('(');
  if (!call && !before.empty() && !before.ends_with('=') && !before.ends_with(':')) return std::nullopt;
  if (call ? after != ")" && !(after.starts_with(',') && after.ends_with(')'))
           : !after.empty() && after != ";")
    return std::nullopt;
  return text.substr(open, close + 1 - open);
}

/// Whether semicolons end rows here, and do not separate cells that may have decimal commas: each line but
/// the last ends in one, and the parts between them are lists.
bool semicolonsEndRows(std::string_view text, size_t line) {
  text = trimmed(text);
  if (text.find(';') == kNowhere) return false;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view row = trimmed(takePart(rest, "\n"));
    if (!rest.empty() && !row.empty() && !row.ends_with(';')) return false;
  }
  const bool severalLines = text.find('\n') != kNowhere;
  bool allBelowOne = true;
  for (std::string_view lines = text; !lines.empty();) {
    size_t rows = 0;
    for (std::string_view rest = takePart(lines, "\n"); !rest.empty();) {
      const std::vector<std::string_view> cells = cellsOfRow(takePart(rest, ";"));
      if (cells.empty()) continue;
      if (cells.size() == 1 || (++rows > 1 && severalLines)) return false;
      allBelowOne &= cells.size() == 2 && (cells[0] == "0" || cells[0] == "-0");
    }
  }
  if (allBelowOne && text.find(',') != kNowhere) {
    throw Error("line {}: the commas in {} may mark decimals or columns; use decimal points, or brackets",
                line, excerpt(text));
  }
  return true;
}

}  // namespace

NumberGrid parseTypedGrid(std::string_view text) {
  const std::string plain = withPlainLines(text);
  return gridOfRows(plain, 0);
}

std::optional<NumberGrid> parseGridLiteral(std::string_view text) {
  if (text.size() > kMaxGridLiteralBytes || text.find_first_of("[;") == kNowhere) return std::nullopt;
  const std::string plain = withPlainLines(text);
  std::string_view rest = plain;
  for (size_t line = 1, titles = 0; !rest.empty() && titles < Table::kMaxTitleLines; ++line) {
    const std::string_view from = rest;
    const std::string_view first = takePart(rest, "\n");
    if (trimmed(first).empty()) continue;
    if (const auto part = bracketedPart(from)) return gridOfRows(*part, line);
    if (misspeltNumberIn(first.substr(0, Table::kMaxFirstLineBytes), true))
      return semicolonsEndRows(from, line) ? std::optional(gridOfRows(from, line)) : std::nullopt;
    ++titles;
  }
  return std::nullopt;
}

NumberGrid gridOfTable(const Table& table) {
  NumberGrid grid{.width = table.columns(), .line = table.line(0)};
  grid.numbers.reserve(table.rows() * table.columns());
  for (size_t row = 0; row < table.rows(); ++row) {
    for (size_t column = 0; column < table.columns(); ++column)
      grid.numbers.push_back(table.number(row, column));
  }
  return grid;
}

}  // namespace warpix
