#include "pipeline/each_records.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

std::string nameOfWritten(const EachRow& row) {
  const std::string name = nameOfCopy(row.file.value(), row.copy, row.tile);
  const std::string extension = extensionOf(row.output);
  return extension.empty() || extension == extensionOf(name) ? name : withExtension(name, extension);
}

/// Without its line and its status, which differ in the records of a resumed run.
Fingerprint fingerprintOfRow(const EachRow& row) {
  Fingerprint fingerprint;
  fingerprint.add(row.file, row.copy, row.failed());
  if (row.matrix) fingerprint.add(row.matrix->values);
  for (const Matrix3& matrix : row.pageMatrices) fingerprint.add(matrix.values);
  for (const Size size : {row.size.value_or(Size()), row.outputSize.value_or(Size())})
    fingerprint.add(size.width, size.height);
  for (const Point vertex : row.visible.value_or(Polygon())) fingerprint.add(vertex.x, vertex.y);
  if (row.parts) fingerprint.add(RandomAffine().draw("", 0, *row.parts).values);
  return fingerprint;
}

}  // namespace

EachRecords::EachRecords(const std::string& path, bool inverts) : inverts_(inverts) {
  EachFile file = withErrorPrefix<UsageError>("--each " + path + ": ", [&] {
    ByteSource source = openFileOrStdin(path);
    std::string converted;
    return parseEachFile(decodeText(readAtMost(source), converted));
  });
  columns_ = std::move(file.columns);
  for (EachRow& row : file.rows) {
    if (row.file.value().starts_with("./")) row.file.value().erase(0, 2);
    hasCopies_ = hasCopies_ || (row.copy && !inverts_);
    fingerprint_.add(fingerprintOfRow(row));
    std::string stem = withExtension(sourceName(row), "");
    const int copy = inverts_ ? -1 : row.copy.value_or(-1);
    rows_.emplace(std::pair(std::move(stem), copy), std::move(row));
  }
}

std::string EachRecords::sourceName(const EachRow& row) const {
  return inverts_ ? nameOfWritten(row) : row.file.value();
}

std::string EachRecords::resultName(const EachRow& row) const {
  return inverts_ ? row.file.value() : nameOfWritten(row);
}

std::vector<Input> EachRecords::join(const std::vector<std::string>& names) {
  inputNames_.insert(names.begin(), names.end());
  std::set<std::string> joined;
  for (const std::string& name : names) {
    for (const EachRow* row : rowsFor(name)) joined.insert(sourceName(*row));
  }
  std::vector<Input> missing;
  for (const auto& [stem, row] : rows_) {
    const std::string name = sourceName(row);
    // The record of an input that failed has been reported once.
    if ((row.failed() && !row.fromTable) || !joined.insert(name).second) continue;
    missing.push_back({name == "-" ? "./-" : name, name,
                       fmt::format("line {} of --each is for this name, and no input has it", row.line)});
  }
  return missing;
}

std::vector<const EachRow*> EachRecords::rowsFor(const std::string& name, std::optional<int> copy) const {
  const std::string stem = withExtension(name, "");
  std::vector<const EachRow*> exact, alike;
  const auto addCopies = [&](int first, int last) {
    for (auto entry = rows_.lower_bound({stem, first}), end = rows_.upper_bound({stem, last}); entry != end;
         ++entry) {
      const std::string own = sourceName(entry->second);
      if (own == name) exact.push_back(&entry->second);
      if (!inputNames_.contains(own)) alike.push_back(&entry->second);
    }
  };
  addCopies(-1, -1);
  addCopies(copy.value_or(0), copy.value_or(kMaxCopies));
  return exact.empty() ? alike : exact;
}

std::vector<int> EachRecords::copiesOf(const std::string& name) const {
  std::set<int> copies;
  for (const EachRow* row : rowsFor(name)) {
    if (row->copy && !inverts_) copies.insert(*row->copy);
  }
  return {copies.begin(), copies.end()};
}

Copy EachRecords::copyOf(const std::string& name, int number) const {
  const std::vector<const EachRow*> rows = rowsFor(name, number);
  return {number, rows.empty() ? std::nullopt : rows.back()->tile};
}

const EachRow& EachRecords::rowFor(const std::string& name, std::optional<int> copy) const {
  std::vector<const EachRow*> found = rowsFor(name, copy);
  std::erase_if(found, [&](const EachRow* row) { return !inverts_ && row->copy && row->copy != copy; });
  if (found.empty()) throw Error("--each has no row or record for {}", name);
  if (found.size() > 1)
    throw Error("--each has it on both line {} and line {}", found[0]->line, found[1]->line);
  const EachRow& row = *found[0];
  if (row.failed() && row.fromTable) reject(row, "cannot be used: " + row.message);
  if (row.failed() || (!row.matrix && !row.parts))
    reject(row, "has no matrix" + (row.message.empty() ? "" : " (" + row.message + ")"));
  return row;
}

Fingerprint EachRecords::fingerprintOf(const std::string& name) const {
  Fingerprint fingerprint = Fingerprint().add(columns_);
  for (const EachRow* row : rowsFor(name)) fingerprint.add(fingerprintOfRow(*row));
  return fingerprint;
}

RecordedMove EachRecords::moveOf(const EachRow& row, int pageIndex, int pageCount) const {
  const std::vector<Matrix3>& own = row.pageMatrices;
  // A stack of masks may have one page for all the channels of a time point.
  const size_t run = std::max<size_t>(own.size() / pageCount, 1);
  bool suits = own.empty() || own.size() == run * pageCount;
  for (size_t i = 0; suits && run > 1 && i < run; ++i)
    suits = own[pageIndex * run + i] == own[pageIndex * run];
  if (!suits)
    reject(row, fmt::format("is for {}, and this file has {}", counted(own.size(), "page"), pageCount));
  const Matrix3& matrix = own.empty() ? row.matrix.value() : own[pageIndex * run];
  const std::optional<Matrix3> inverse = matrix.inverse();
  if (!inverse) reject(row, "has a singular matrix");
  if (inverts_) return {inverse->normalized(), row.outputSize, row.size};
  return {matrix.normalized(), row.size, row.outputSize, row.visible};
}

void EachRecords::reject(const EachRow& row, const std::string& cause) {
  throw Error("its {} on line {} of --each {}", row.fromTable ? "row" : "record", row.line, cause);
}

std::vector<Copy> RecordedWarp::copiesOf(const Page& page) const {
  if (!each_.hasCopies()) return Warp::copiesOf(page);
  const std::vector<int> numbers = each_.copiesOf(page.name);
  std::vector<Copy> copies;
  copies.reserve(numbers.size());
  for (const int number : numbers) copies.push_back(each_.copyOf(page.name, number));
  return copies;
}

Plan RecordedWarp::plan(const Page& page) const {
  const EachRow& row = each_.rowFor(page.name, page.copy);
  if (!row.matrix) {
    const Matrix3 matrix = options().parts.draw(page.name, page.copy.value_or(0), row.parts.value());
    if (!matrix.inverse()) EachRecords::reject(row, "gives a singular matrix");
    return planAboutCentre(page, matrix);
  }
  RecordedMove move = each_.moveOf(row, page.index, page.count);
  if (const Size expected = move.from.value_or(page.size()); expected != page.size()) {
    EachRecords::reject(row, fmt::format("is for an image of {}x{}, and this one is {}x{}", expected.width,
                                         expected.height, page.shape.width, page.shape.height));
  }
  if (move.to && !ownCanvas_) return planOnto(page, {*move.to, move.matrix}, move.visible);
  const Canvas canvas = canvasFor(move.matrix, page.size());
  if (move.visible) {
    const Matrix3 shift = canvas.matrix * move.matrix.inverse().value();
    for (Point& vertex : *move.visible) vertex = shift.apply(vertex);
  }
  return planOnto(page, canvas, move.visible);
}

}  // namespace warpix
