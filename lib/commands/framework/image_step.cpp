#include "commands/framework/image_step.hpp"

#include "core/error.hpp"

namespace warpix {

std::string nameOfCopy(const std::string& name, std::optional<int> copy) {
  if (!copy) return name;
  const size_t stem = withExtension(name, "").size() - 1;
  return fmt::format("{}_{}{}", name.substr(0, stem), *copy, name.substr(stem));
}

std::vector<std::optional<int>> orOnePlainResult(const std::vector<int>& copies) {
  if (copies.empty()) return {std::nullopt};
  return {copies.begin(), copies.end()};
}

void ImageSteps::add(ImageStep step) {
  if (step.copies && copying_) throw UsageError("only one step of a chain can make copies");
  if (step.copies) copying_ = steps_.size();
  steps_.push_back(std::move(step));
}

std::vector<std::optional<int>> ImageSteps::copiesOf(const std::string& name) const {
  return orOnePlainResult(copying_ ? steps_[*copying_].copies(name) : std::vector<int>());
}

std::vector<Input> ImageSteps::join(const std::vector<Input>& inputs) const {
  const auto asCopies = [&] {
    std::vector<Input> copies;
    for (const Input& input : inputs) {
      for (const std::optional<int> copy : copiesOf(input.name))
        copies.push_back({input.path, nameOfCopy(input.name, copy)});
    }
    return copies;
  };
  std::vector<Input> missing;
  for (size_t i = 0; i < steps_.size(); ++i) {
    if (!steps_[i].join) continue;
    const std::vector<Input> own = steps_[i].join(i > copying_.value_or(i) ? asCopies() : inputs);
    missing.insert(missing.end(), own.begin(), own.end());
  }
  return missing;
}

}  // namespace warpix
