#include "pipeline/pipeline.hpp"

#include <algorithm>

#include "pipeline/process.hpp"

namespace warpix {

std::vector<Input> Source::find(const ExtensionFilter& reads, const std::vector<Destination>& outputs) const {
  InputSearch search{paths, list, reads};
  const auto flagsOnStdin = std::ranges::count(otherFiles, "-");
  if (paths.empty() && !list) {
    if (stdinIsTerminal() || flagsOnStdin != 0) throw UsageError("no inputs: name files or folders");
    search.arguments.emplace_back("-");
  }
  if (flagsOnStdin + std::ranges::count(search.arguments, "-") > 1)
    throw UsageError("stdin (-) can be read only once");
  for (const Destination& output : outputs) {
    if (output.isFolder()) search.outputFolders.push_back(output.path());
  }
  std::vector<Input> inputs = findInputs(search);
  if (inputs.empty())
    throw UsageError("no inputs: {} has no file that this command reads",
                     paths.empty() ? "the list" : paths.front());
  return inputs;
}

void Pipeline::add(std::unique_ptr<const Operation> operation, EachRecords* table) {
  if (operation->makesCopies() && copying()) throw UsageError("only one step of a chain can make copies");
  operations.push_back({std::move(operation), steps, table});
}

std::optional<size_t> Pipeline::copying() const {
  for (size_t place = 0; place < operations.size(); ++place) {
    if (operations[place].operation->makesCopies()) return place;
  }
  return std::nullopt;
}

std::vector<std::optional<int>> Pipeline::copiesOf(const std::string& name) const {
  const std::optional<size_t> place = copying();
  return orOnePlainResult(place ? operations[*place].operation->copiesOf(name) : std::vector<int>());
}

std::vector<Input> Pipeline::joinTables(const std::vector<Input>& inputs) const {
  std::vector<Input> missing;
  for (size_t place = 0; place < operations.size(); ++place) {
    if (operations[place].table == nullptr) continue;
    const bool afterCopying = place > copying().value_or(place);
    std::vector<std::string> names;
    for (const Input& input : inputs) {
      for (const std::optional<int> copy : afterCopying ? copiesOf(input.name) : orOnePlainResult({}))
        names.push_back(nameOfCopy(input.name, copy));
    }
    std::ranges::move(operations[place].table->join(names), std::back_inserter(missing));
  }
  const bool oneFile = inputs.size() == 1 && source.paths == std::vector{inputs[0].path};
  if (oneFile || std::ranges::any_of(inputs, &Input::isStdin)) missing.clear();
  return missing;
}

std::vector<Plan> Pipeline::plan(const Page& decoded, PageTrace& trace) const {
  const Size full = decoded.draft ? decoded.draft->fullSize : decoded.size();
  trace = {decoded.shape.resized(full.width, full.height), decoded};
  Page& page = trace.page;
  std::vector<Plan> plans;
  for (const Stage& stage : operations) {
    const bool copies = stage.operation->makesCopies();
    page.copy = copies ? decoded.copy : std::nullopt;
    page.steps = stage.step;
    page.output = &stage == &operations.back() ? decoded.output : std::nullopt;
    const Plan& plan = plans.emplace_back(stage.operation->plan(page));
    checkPixelLimit("the result", plan.shape.width, plan.shape.height, settings.read.maxPixels);
    trace.add(plan);
    page.draft.reset();
    if (copies) page.name = nameOfCopy(page.name, decoded.copy);
  }
  page.steps = steps - 1;
  return plans;
}

std::vector<std::optional<int>> orOnePlainResult(const std::vector<int>& copies) {
  if (copies.empty()) return {std::nullopt};
  return {copies.begin(), copies.end()};
}

}  // namespace warpix
