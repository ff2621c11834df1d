// JSON that is edited as text, so that whatever is not set keeps its spelling: digits, escapes and order.
// A tree would round long numbers, and take ten times the memory of the file.
//
// Besides JSON it takes the NaN and Infinity that Python writes. Anything else is an Error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

constexpr int kMaxJsonDepth = 200;

/// It refers to the text that it was made from.
class JsonObject {
 public:
  struct Member {
    /// With its quotes.
    std::string_view key;
    std::string_view value;
  };

  /// Checks all of the text. An Error names the line within it.
  explicit JsonObject(std::string_view text);

  /// As they were read.
  const std::vector<Member>& members() const { return members_; }
  /// The text of a value as it was read, unless it is absent or null. Of two, the last counts.
  std::optional<std::string_view> find(std::string_view name) const;

  /// A new member goes last. `name` is a literal, and empty `json` removes the member.
  void set(std::string_view name, std::string json);
  std::string text() const;

 private:
  const Member* last(std::string_view name) const;

  std::vector<Member> members_;
  std::vector<std::pair<std::string_view, std::string>> changes_;
};

/// Calls `visit` with the text of each element of a list.
void forEachJsonElement(std::string_view list, const std::function<void(std::string_view)>& visit);

/// A finite number.
double jsonNumber(std::string_view json);
std::vector<double> jsonNumbers(std::string_view list);
/// The content of a string.
std::string jsonText(std::string_view json);

}  // namespace warpix
