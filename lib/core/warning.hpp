// Something was read or done, but the user should know. As in an Error, the text holds only the cause.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

namespace warpix {

struct Warning {
  /// `format` is a literal.
  template <class... Values>
  explicit Warning(fmt::format_string<Values...> format, Values&&... values)
      : kind(fmt::string_view(format).data()), text(fmt::format(format, std::forward<Values>(values)...)) {}

  bool operator==(const Warning&) const = default;

  /// The text before its values were filled in. A long run prints only the first few of a kind.
  std::string_view kind;
  std::string text;
  /// It is about the run more than the input, so it is printed once, with no name.
  bool once = false;
};

struct Warnings : std::vector<Warning> {
  using vector::vector;

  /// emplace_back() cannot pass on a format string, which is checked at compile time.
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    emplace_back(format, std::forward<Values>(values)...);
  }
};

}  // namespace warpix
