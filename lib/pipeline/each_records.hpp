// --each: a map for each input, from records or from a table.
#pragma once

#include <map>
#include <set>

#include "formats/data/each_file.hpp"
#include "pipeline/inputs.hpp"
#include "vision/geometry/polygon.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix {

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
  /// A file that cannot be used is a UsageError. If it `inverts`, rows lead from
  /// the results back, so a copy's row joins the name of that copy.
  EachRecords(const std::string& path, bool inverts);

  /// As in EachFile.
  const std::vector<std::string>& columns() const { return columns_; }
  bool hasCopies() const { return hasCopies_; }

  /// Takes note of the names of all inputs. Gives one that fails for each file that has rows and joins none
  /// of them.
  std::vector<Input> join(const std::vector<std::string>& names);

  bool hasRowFor(const std::string& name) const { return !rowsFor(name).empty(); }
  /// In rising order; none for a plain row.
  std::vector<int> copiesOf(const std::string& name) const;
  /// That copy, as the tile that its row may say it is.
  Copy copyOf(const std::string& name, int number) const;
  /// An Error unless the input has exactly one row for this copy, and that can be used.
  const EachRow& rowFor(const std::string& name, std::optional<int> copy) const;

  /// Of the rows that may join an input, and of all rows.
  Fingerprint fingerprintOf(const std::string& name) const;
  Fingerprint fingerprint() const { return fingerprint_; }

  /// For one of the `pageCount` pages of a file. A row that does not suit them is an Error.
  RecordedMove moveOf(const EachRow& row, int pageIndex, int pageCount) const;
  /// The name of the image that a row leads to.
  std::string resultName(const EachRow& row) const;
  /// Says what is wrong with a row, such as "has no matrix".
  [[noreturn]] static void reject(const EachRow& row, const std::string& cause);

 private:
  /// The name of the image that a row leads from.
  std::string sourceName(const EachRow& row) const;
  /// With a `copy`, not the rows of other copies.
  std::vector<const EachRow*> rowsFor(const std::string& name, std::optional<int> copy = std::nullopt) const;

  bool inverts_;
  bool hasCopies_ = false;
  std::vector<std::string> columns_;
  /// By their source names without the extension, and the copy that they make or -1.
  std::multimap<std::pair<std::string, int>, EachRow> rows_;
  std::set<std::string> inputNames_;
  Fingerprint fingerprint_;
};

/// A warp whose map comes from each input's row. The options give the parts that a table does not.
class RecordedWarp final : public Warp {
 public:
  /// Unless `ownCanvas`, a record's canvas replaces that of the options.
  RecordedWarp(WarpOptions options, EachRecords each, bool ownCanvas)
      : Warp(std::move(options)), each_(std::move(each)), ownCanvas_(ownCanvas) {}

  EachRecords& table() { return each_; }

  Plan plan(const Page& page) const override;
  bool makesCopies() const override { return each_.hasCopies() || Warp::makesCopies(); }
  std::vector<Copy> copiesOf(const Page& page) const override;
  Fingerprint fingerprintOfFiles(const std::string* name) const override {
    return name != nullptr ? each_.fingerprintOf(*name) : each_.fingerprint();
  }

 private:
  EachRecords each_;
  bool ownCanvas_;
};

}  // namespace warpix
