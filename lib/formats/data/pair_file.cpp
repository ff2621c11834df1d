#include "formats/data/pair_file.hpp"

#include <cmath>
#include <map>

#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "formats/data/saved_records.hpp"
#include "formats/data/table.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

std::vector<PointPair> pairsOfNumbers(const std::vector<double>& numbers) {
  std::vector<PointPair> pairs(numbers.size() / 4);
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!std::isfinite(numbers[i])) throw Error("pair {} is not finite", i / 4 + 1);
    if (i % 4 == 3) pairs[i / 4] = {{numbers[i - 3], numbers[i - 2]}, {numbers[i - 1], numbers[i]}};
  }
  return pairs;
}

PairList pairListOfNpy(ByteSpan bytes) {
  ByteSource source(bytes);
  const NpyHeader header = readNpyHeader(source);
  if (header.shape.size() != 2 || header.shape[1] != 4 || header.count() > Table::kMaxCells)
    throw Error("the array is {}; pairs are (N, 4), with N up to {}", formatNpyShape(header.shape),
                Table::kMaxCells / 4);
  return {.pairs = pairsOfNumbers(readNpyData(source, header).as<double>())};
}

std::vector<PairList> pairListsOfRecords(std::string_view text) {
  std::vector<PairList> lists;
  for (const SavedRecord& record : parseRecords(text)) {
    PairList& list = lists.emplace_back(
        PairList{.name = record.file, .reference = record.reference.value_or(""), .matchedInImages = true});
    if (record.points) {
      list.pairs = pairsOfNumbers(*record.points);
    } else {
      list.problem =
          fmt::format("the record on line {} has no points: {}", record.line,
                      record.failed() ? record.message : "match gives them for images and feature files");
    }
  }
  return lists;
}

std::vector<PairList> pairListsOfTable(std::string_view text) {
  const std::vector<std::string_view> names = {"x1", "y1", "x2", "y2"};
  const Table table(text, names);
  const std::vector<size_t> columns = table.requireColumns(names);
  const std::optional<size_t> fileColumn = table.findColumn("file");
  const std::optional<size_t> referenceColumn = table.findColumn("reference");
  const PairList empty{.matchedInImages = table.findColumn("reference_index").has_value()};
  std::vector<PairList> lists;
  std::map<std::pair<std::string_view, std::string_view>, size_t> places;
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string_view name = fileColumn ? table.text(row, *fileColumn) : "";
    const std::string_view reference = referenceColumn ? table.text(row, *referenceColumn) : "";
    const auto [place, isNew] = places.try_emplace({name, reference}, lists.size());
    checkRecordCount(places.size());
    if (isNew) lists.push_back(empty);
    PairList& list = lists[place->second];
    if (isNew && !name.empty()) list.name = name;
    if (isNew) list.reference = reference;
    const auto at = [&](size_t i) { return table.number(row, columns[i]); };
    list.pairs.push_back({{at(0), at(1)}, {at(2), at(3)}});
  }
  if (lists.empty()) lists.push_back(empty);
  return lists;
}

}  // namespace

std::vector<PairList> parsePairFile(ByteSpan bytes) {
  if (isNpy(bytes)) return {pairListOfNpy(bytes)};
  std::string converted;
  const std::string_view text = decodeText(bytes, converted);
  return looksLikeRecords(text) ? pairListsOfRecords(text) : pairListsOfTable(text);
}

}  // namespace warpix
