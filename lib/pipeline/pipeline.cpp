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

bool Pipeline::cutsTiles() const {
  return std::ranges::any_of(operations, [](const Stage& stage) { return stage.operation->cutsTiles(); });
}

std::vector<std::optional<Copy>> Pipeline::copiesOf(const std::string& name) const {
  // Tiles of two inputs have a name in common only if their first tiles do.
  if (cutsTiles()) return {Copy{0, std::array{0, 0}}};
  return copiesOf(Page{.name = name});
}

std::vector<std::optional<Copy>> Pipeline::copiesOf(const Page& decoded) const {
  const std::optional<size_t> place = copying();
  if (!place) return {std::nullopt};
  Page page = decoded;
  for (size_t before = 0; cutsTiles() && before < *place; ++before) {
    page.steps = operations[before].step;
    page.shape = operations[before].operation->plan(page).shape;
    page.draft.reset();
    checkPixelLimit("the result", page.shape.width, page.shape.height, settings.read.maxPixels);
  }
  const std::vector<Copy> copies = operations[*place].operation->copiesOf(page);
  if (copies.empty()) return {std::nullopt};
  return {copies.begin(), copies.end()};
}

std::vector<Input> Pipeline::joinTables(const std::vector<Input>& inputs) const {
  std::vector<Input> missing;
  for (size_t place = 0; place < operations.size(); ++place) {
    if (operations[place].table == nullptr) continue;
    const bool afterCopying = place > copying().value_or(place);
    if (afterCopying && cutsTiles()) continue;
    std::vector<std::string> names;
    for (const Input& input : inputs) {
      for (const auto& copy : afterCopying ? copiesOf(input.name) : std::vector<std::optional<Copy>>(1))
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
    // After a step that makes copies, rows and files go by names that may be known only from the image.
    const bool afterCopying = place > copying().value_or(place);
    fingerprint.add(operations[place].operation->fingerprintOfFiles(afterCopying ? nullptr : &name));
  }
  return fingerprint;
}

std::vector<Plan> Pipeline::plan(const Page& decoded, const std::optional<Copy>& copy,
                                 PageTrace& trace) const {
  const Size full = decoded.draft ? decoded.draft->fullSize : decoded.size();
  trace = {decoded.shape.resized(full.width, full.height), decoded};
  Page& page = trace.page;
  std::vector<Plan> plans;
  for (const Stage& stage : operations) {
    const bool copies = stage.operation->makesCopies();
    page.copy = copies && copy ? std::optional(copy->number) : std::nullopt;
    page.steps = stage.step;
    page.output = &stage == &operations.back() ? decoded.output : std::nullopt;
    const Plan& plan = plans.emplace_back(stage.operation->plan(page));
    checkPixelLimit("the result", plan.shape.width, plan.shape.height, settings.read.maxPixels);
    trace.add(plan);
    page.draft.reset();
    if (copies) page.name = nameOfCopy(page.name, copy);
  }
  page.steps = steps - 1;
  return plans;
}

std::vector<std::optional<int>> orOnePlainResult(const std::vector<int>& copies) {
  if (copies.empty()) return {std::nullopt};
  return {copies.begin(), copies.end()};
}

}  // namespace warpix
