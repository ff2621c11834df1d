// The parts of a file's name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace warpix {

/// In lower case and without the dot; empty if the last component has none.
std::string extensionOf(std::string_view path);
std::string_view withoutExtension(std::string_view path);
std::string withExtension(std::string_view path, std::string_view extension);

/// a.jpg gives a_0.jpg, and stays as it is without a copy.
std::string nameOfCopy(const std::string& name, std::optional<int> copy);

}  // namespace warpix
