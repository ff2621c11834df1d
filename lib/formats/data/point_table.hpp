// Tables with `x` and `y` columns in pixels, to be written again with other points and all else as it was.
#pragma once

#include "formats/data/table.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

class PointTable {
 public:
  /// `text` is from decodeText. Without a header, the table has exactly the columns x and y.
  explicit PointTable(std::string_view text);

  size_t rows() const { return table_.rows(); }
  size_t line(size_t row) const { return table_.line(row); }
  /// Nothing where both cells are empty, as for a keypoint that is hidden.
  std::optional<Point> point(size_t row) const;
  /// The image that a row is about, if the table has a `file` column.
  std::optional<std::string> file(size_t row) const;

  /// As CSV, with the newline. Empty if the table has none.
  std::string headerText() const;
  /// As CSV, with the newline, and with this point and file in place of the row's own.
  std::string rowText(size_t row, const std::optional<Point>& point, std::string_view file) const;

 private:
  Table table_;
  std::vector<size_t> axes_;
  std::optional<size_t> file_;
};

}  // namespace warpix
