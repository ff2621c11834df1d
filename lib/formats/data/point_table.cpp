#include "formats/data/point_table.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// To a millionth of a pixel, which hides the rounding of a matrix.
std::string coordinateText(double value) { return fmt::format("{}", std::round(value * 1e6) / 1e6 + 0.0); }

}  // namespace

PointTable::PointTable(std::string_view text)
    : table_(text, {"x", "y"}), axes_(table_.requireColumns({"x", "y"})), file_(table_.findColumn("file")) {
  for (const auto& [across, down] : {std::pair{"width", "height"}, {"w", "h"}, {"x2", "y2"}}) {
    if (table_.findColumn(across) && table_.findColumn(down))
      throw Error("its columns {} and {} would not move with x and y; give boxes as YOLO labels", across,
                  down);
  }
}

std::optional<Point> PointTable::point(size_t row) const {
  if (table_.text(row, axes_[0]).empty() && table_.text(row, axes_[1]).empty()) return std::nullopt;
  return Point{table_.number(row, axes_[0]), table_.number(row, axes_[1])};
}

std::optional<std::string> PointTable::file(size_t row) const {
  return file_ ? std::optional<std::string>(table_.text(row, *file_)) : std::nullopt;
}

std::string PointTable::headerText() const {
  std::vector<std::string> cells = table_.headerAsWritten();
  for (std::string& cell : cells) cell = csvField(cell);
  return cells.empty() ? "" : fmt::format("{}\n", fmt::join(cells, ","));
}

std::string PointTable::rowText(size_t row, const std::optional<Point>& point, std::string_view file) const {
  std::vector<std::string> cells(table_.columns());
  for (size_t column = 0; column < cells.size(); ++column) {
    const std::string_view cell = table_.text(row, column);
    // A negative number needs no guard against being run as a spreadsheet formula.
    cells[column] = cell == trimmed(cell) && parseNumber(cell) ? std::string(cell) : csvField(cell);
  }
  cells[axes_[0]] = point ? coordinateText(point->x) : "";
  cells[axes_[1]] = point ? coordinateText(point->y) : "";
  if (file_) cells[*file_] = csvField(file);
  return fmt::format("{}\n", fmt::join(cells, ","));
}

}  // namespace warpix
