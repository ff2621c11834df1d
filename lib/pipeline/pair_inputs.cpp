#include "pipeline/pair_inputs.hpp"

#include "core/error.hpp"
#include "io/text_file.hpp"
#include "pipeline/sink.hpp"

namespace warpix {
namespace {

struct ScannedPairFile {
  std::vector<PairList> lists;
  bool holdsPairs = true;
};

ScannedPairFile scanPairFile(const Input& file) {
  const auto failed = [](const std::string& problem) { return ScannedPairFile{{{.problem = problem}}}; };
  if (!file.problem.empty()) return failed(file.problem);
  const std::string extension = extensionOf(file.path);
  if (extension == "npz" || (isImageExtension(extension) && !isPairFileExtension(extension)))
    return failed("give -r REFERENCE for images and features; without it, the inputs are tables of pairs");
  try {
    ByteSource source = file.open();
    if (file.isStdin() && source.peek(1).empty()) throw UsageError("no inputs: stdin is empty");
    ScannedPairFile scanned{parsePairFile(readAtMost(source))};
    scanned.holdsPairs = scanned.lists.size() > 1 || file.isStdin() || !source.size();
    if (!scanned.holdsPairs) scanned.lists[0].pairs = std::vector<PointPair>();
    return scanned;
  } catch (const UsageError&) {
    throw;
  } catch (const Error& error) {
    return failed(error.what());
  }
}

}  // namespace

bool isPairFileExtension(std::string_view extension) {
  return extension == "csv" || extension == "tsv" || extension == "txt" || extension == "json" ||
         extension == "jsonl" || extension == "npy";
}

std::vector<Input> PairInputs::split(const std::vector<Input>& files, ThreadPool& threads) {
  std::vector<ScannedPairFile> scanned(files.size());
  threads.forEach(files.size(), [&](size_t i) { scanned[i] = scanPairFile(files[i]); });
  std::vector<Input> inputs;
  for (size_t i = 0; i < files.size(); ++i) {
    const Input& file = files[i];
    for (PairList& list : scanned[i].lists) {
      Input input{file.isStdin() ? "stdin" : file.path, file.isStdin() ? "frame-000000" : file.name,
                  list.problem, held_.size()};
      if (list.name) input.name = nameOfListedPath(*list.name);
      // The path of a held list only names it in messages.
      if (list.name && scanned[i].holdsPairs) input.path += ": " + input.name;
      if (!list.reference.empty() && scanned[i].holdsPairs) input.path += " to " + list.reference;
      references_.push_back(list.reference);
      namesReferences_ = namesReferences_ || !list.reference.empty();
      inputs.push_back(std::move(input));
      held_.push_back(scanned[i].holdsPairs ? std::optional(std::move(list)) : std::nullopt);
    }
  }
  return inputs;
}

PairList PairInputs::pairsOf(Task& task) const {
  if (const std::optional<PairList>& list = held_[task.input().part]) return *list;
  ByteSource source = task.open();
  return std::move(parsePairFile(readAtMost(source)).front());
}

}  // namespace warpix
