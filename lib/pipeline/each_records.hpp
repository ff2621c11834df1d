// --each: a map for each input, from records or from a table.
#pragma once

#include <map>
#include <set>

#include "commands/flags.hpp"
#include "formats/data/each_file.hpp"
#include "pipeline/inputs.hpp"
#include "vision/geometry/polygon.hpp"

namespace warpix {

Option eachOption(const std::string& help);

/// Where a row with a matrix moves a page.
struct RecordedMove {
  Matrix3 matrix;
  /// Of the page before and after, where the row says.
  std::optional<Size> from;
  std::optional<Size> to;
  /// If earlier steps of a chain cut the image, the part of the result that shows it.
  std::optional<Polygon> visible;
};

/// A row joins the input of its name, or else those whose names differ only in their extension.
/// After join(), any thread may use it.
class EachRecords {
 public:
  /// Reads the file that --each names; one that cannot be used is a UsageError. With --invert, rows lead from
  /// the results back, so a copy's row joins the name of that copy.
  explicit EachRecords(const Arguments& arguments);

  /// As in EachFile.
  const std::vector<std::string>& columns() const { return columns_; }
  bool hasCopies() const { return hasCopies_; }

  /// Takes note of all inputs. Gives one that fails for each file that has rows and joins none of them.
  std::vector<Input> join(const std::vector<Input>& inputs);

  bool hasRowFor(const std::string& name) const { return !rowsFor(name).empty(); }
  /// In rising order; none for a plain row.
  std::vector<int> copiesOf(const std::string& name) const;
  /// An Error unless the input has exactly one row for this copy, and that can be used.
  const EachRow& rowFor(const std::string& name, std::optional<int> copy) const;

  /// For one of the `pageCount` pages of a file. A row that does not suit them is an Error.
  RecordedMove moveOf(const EachRow& row, int pageIndex, int pageCount) const;
  /// The name of the image that a row leads to.
  std::string resultName(const EachRow& row) const;
  /// Says what is wrong with a row, such as "has no matrix".
  [[noreturn]] static void reject(const EachRow& row, const std::string& cause);

 private:
  /// The name of the image that a row leads from.
  std::string sourceName(const EachRow& row) const;
  std::vector<const EachRow*> rowsFor(const std::string& name) const;

  bool inverts_;
  bool hasCopies_ = false;
  std::vector<std::string> columns_;
  /// By their source names without the extension.
  std::multimap<std::string, EachRow> rows_;
  std::set<std::string> inputNames_;
};

}  // namespace warpix
