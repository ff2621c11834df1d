#include "pipeline/source.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "pipeline/process.hpp"

namespace warpix {

std::vector<Input> Source::find(const ExtensionFilter& reads, std::vector<Destination> outputs) {
  InputSearch search{paths, list, reads};
  const auto flagsOnStdin = std::ranges::count(otherFiles, "-");
  if (paths.empty() && !list) {
    if (stdinIsTerminal() || flagsOnStdin != 0) throw UsageError("no inputs: name files or folders");
    search.arguments.emplace_back("-");
  }
  if (flagsOnStdin + std::ranges::count(search.arguments, "-") > 1)
    throw UsageError("stdin (-) can be read only once");
  destinations = std::move(outputs);
  for (const Destination& output : destinations) {
    if (output.isFolder()) search.outputFolders.push_back(output.path());
  }
  std::vector<Input> inputs = findInputs(search, passedOver);
  if (inputs.empty()) {
    const std::string remark = passedOver.remark();
    throw UsageError("no inputs: {} has no file that this command reads{}{}",
                     paths.empty() ? "the list" : paths.front(), remark.empty() ? "" : "; ", remark);
  }
  return inputs;
}

}  // namespace warpix
