#include "core/file_names.hpp"

#include <fmt/format.h>

#include "core/text.hpp"

namespace warpix {

std::string_view withoutExtension(std::string_view path) {
  const size_t start = path.find_last_of('/') + 1;
  const size_t dot = path.find_last_of('.');
  return dot > start ? path.substr(0, dot) : path;
}

std::string extensionOf(std::string_view path) {
  return lowerCase(path.substr(std::min(withoutExtension(path).size() + 1, path.size())));
}

std::string withExtension(std::string_view path, std::string_view extension) {
  return fmt::format("{}.{}", withoutExtension(path), extension);
}

std::vector<Copy> numberedCopies(int count) {
  std::vector<Copy> copies(count);
  for (int number = 0; number < count; ++number) copies[number].number = number;
  return copies;
}

std::string nameOfCopy(const std::string& name, std::optional<int> copy,
                       const std::optional<std::array<int, 2>>& tile) {
  const std::string_view stem = withoutExtension(name);
  if (tile) return fmt::format("{}_{}_{}{}", stem, (*tile)[0], (*tile)[1], name.substr(stem.size()));
  return copy ? fmt::format("{}_{}{}", stem, *copy, name.substr(stem.size())) : name;
}

}  // namespace warpix
