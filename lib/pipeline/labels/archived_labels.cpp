#include "pipeline/labels/archived_labels.hpp"

#include <filesystem>

#include "pipeline/input_search.hpp"

namespace warpix {
namespace {

/// Whether the row's result was written into the member's archive. One that has moved is known by its name.
bool sharesArchive(const EachRow& row, const Input& member) {
  std::filesystem::path written = std::filesystem::path(row.output).parent_path();
  while (written.has_filename() && !isArchivePath(written.string())) written = written.parent_path();
  const std::filesystem::path read = member.file();
  std::error_code ignored;
  return std::filesystem::exists(written, ignored) ? std::filesystem::equivalent(written, read, ignored)
                                                   : written.filename() == read.filename();
}

}  // namespace

void ArchivedLabels::addLabels(const Input& member) {
  std::string_view stem = withoutExtension(member.name);
  const std::string extension = member.name.substr(stem.size());
  // A copy adds one number to the name, and a tile two.
  for (int numbers = 0; numbers < 2 && stem.find('_') != std::string_view::npos; ++numbers) {
    stem = stem.substr(0, stem.rfind('_'));
    const std::string name = std::string(stem) + extension;
    if (!originals_.insert(name).second) continue;
    for (const int copy : options_.each.copiesOf(name)) {
      const LabelMove move = labelMoveOf(options_, name, copy);
      if (move.problem.empty()) copies_.emplace(move.labelFile, Origin{name, copy, move.row});
    }
  }
  const auto copy = copies_.find(member.name);
  if (copy == copies_.end()) return;
  if (!options_.each.hasRowFor(member.name) || sharesArchive(*copy->second.row, member))
    origins_.emplace(member.path, &copy->second);
}

void ArchivedLabels::addImage(const Input& member) {
  if (resultsElsewhere_.contains(member.file())) return;
  const std::vector<int> copies = options_.each.copiesOf(member.name);
  const LabelMove move =
      labelMoveOf(options_, member.name, copies.empty() ? std::nullopt : std::optional(copies[0]));
  if (move.problem.empty() && !sharesArchive(*move.row, member))
    resultsElsewhere_.emplace(member.file(),
                              move.row->output.empty() ? "elsewhere" : "to " + move.row->output);
}

const std::string& ArchivedLabels::originalName(const Input& input) const {
  const auto origin = origins_.find(input.path);
  return origin == origins_.end() ? input.name : origin->second->name;
}

LabelMoves ArchivedLabels::movesOf(const Input& input) const {
  const auto origin = origins_.find(input.path);
  if (origin == origins_.end()) return {options_, input.name};
  return LabelMoves(labelMoveOf(options_, origin->second->name, origin->second->copy));
}

Warnings ArchivedLabels::warningsFor(const Input& input) const {
  const auto results = resultsElsewhere_.find(input.file());
  if (results == resultsElsewhere_.end()) return {};
  Warning warning(
      "the images in {} are copied as they are, and may not match the moved labels: by the records, the "
      "moved "
      "images went {}; give labels the archive that holds those, or write to a folder",
      results->first, results->second);
  warning.once = true;
  return {warning};
}

}  // namespace warpix
