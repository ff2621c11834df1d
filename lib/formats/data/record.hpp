// The outcome for one input, as a line of JSON.
#pragma once

#include <fmt/core.h>

#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "core/warning.hpp"

namespace warpix {

enum class Status { Ok, Skipped, Differs, NoModel, Error };

/// As records spell it.
const char* statusName(Status status);

/// Appends text, a number or a range of any of these. A float gets the fewest digits that read back exactly,
/// and null if it is not finite.
template <class T>
void appendJson(std::string& json, const T& value) {
  if constexpr (std::is_convertible_v<T, std::string_view>) {
    json += jsonString(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    json += std::isfinite(value) ? fmt::format("{}", value) : "null";
  } else if constexpr (std::is_arithmetic_v<T>) {
    json += fmt::format("{}", value);
  } else {
    json += '[';
    for (const auto& element : value) {
      if (json.back() != '[') json += ',';
      appendJson(json, element);
    }
    json += ']';
  }
}

/// Fields are serialised at once, since a record may hold millions of numbers, too many for a JSON tree.
class Record {
 public:
  explicit Record(std::string file) : file_(std::move(file)) {}

  const std::string& file() const { return file_; }
  Status status() const { return status_; }
  const std::string& message() const { return message_; }
  /// Differs, NoModel and Error come with a message.
  void setStatus(Status status, std::string message = {});
  const Warnings& warnings() const { return warnings_; }
  /// Only the first of a kind is kept, so the pages of a long file do not repeat it.
  void warn(const Warning& warning);

  /// Fields keep the order in which they were first set. Text that is not UTF-8 also gets its exact bytes, as
  /// KEY_hex.
  template <class T>
  void set(std::string_view key, const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      setText(key, value);
    } else {
      std::string json;
      appendJson(json, value);
      setJson(key, std::move(json));
    }
  }
  void setJson(std::string_view key, std::string json);
  /// Adds an element to a field that is a list, or begins one.
  void appendTo(std::string_view key, const std::string& json);
  /// About what the fields take up, in memory or in the line.
  size_t fieldBytes() const;

  /// With its newline. A name that is not UTF-8 also gets its exact bytes, as `file_hex`.
  std::string line() const;

 private:
  void setText(std::string_view key, std::string_view text);

  std::string file_;
  Status status_ = Status::Ok;
  std::string message_;
  Warnings warnings_;
  std::vector<std::pair<std::string, std::string>> fields_;
};

}  // namespace warpix
