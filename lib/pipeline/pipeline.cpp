#include "pipeline/pipeline.hpp"

#include <algorithm>

namespace warpix {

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

Fingerprint Pipeline::fingerprintOf(const std::string& name) const {
  Fingerprint fingerprint = Fingerprint(recipe).add(name);
  for (size_t place = 0; place < operations.size(); ++place) {
    const EachRecords* table = operations[place].table;
    if (table == nullptr) continue;
    // After a step that makes copies, the rows go by names that may be known only from the image.
    fingerprint.add(place > copying().value_or(place) ? table->fingerprint() : table->fingerprintOf(name));
  }
  return fingerprint;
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
