// The parts of a file's name.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

/// In lower case and without the dot; empty if the last component has none.
std::string extensionOf(std::string_view path);
std::string_view withoutExtension(std::string_view path);
std::string withExtension(std::string_view path, std::string_view extension);

/// One of the several results of an input.
struct Copy {
  int number = 0;
  /// If it is a tile: x and y of its top-left pixel.
  std::optional<std::array<int, 2>> tile;
};

/// Copies 0 to `count` - 1.
std::vector<Copy> numberedCopies(int count);

/// a.jpg gives a_0.jpg, or for a tile a_X_Y.jpg, and stays as it is without a copy.
std::string nameOfCopy(const std::string& name, std::optional<int> copy,
                       const std::optional<std::array<int, 2>>& tile = std::nullopt);
inline std::string nameOfCopy(const std::string& name, const std::optional<Copy>& copy) {
  return copy ? nameOfCopy(name, copy->number, copy->tile) : name;
}

}  // namespace warpix
