#include "formats/data/json_text.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : text_(text) {}

  /// Calls `visit(key, value)` for each item of the object or list that comes next. A list has no keys.
  template <class Visit>
  void items(int depth, const Visit& visit) {
    if (depth > kMaxJsonDepth) fail(fmt::format("is nested over {} levels deep", kMaxJsonDepth));
    const char close = next() == '{' ? '}' : ']';
    ++at_;
    if (takes(close)) return;
    do {
      const std::string_view key = close == '}' ? string() : std::string_view();
      if (close == '}' && !takes(':')) fail("lacks a colon");
      visit(key, value(depth));
    } while (takes(','));
    if (!takes(close)) fail("lacks a comma or a bracket");
  }

  /// The character after any spaces, or 0 at the end.
  char next() {
    const auto isSpace = [](char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; };
    while (at_ < text_.size() && isSpace(text_[at_])) ++at_;
    return at_ < text_.size() ? text_[at_] : '\0';
  }

  void expectEnd() {
    next();
    if (at_ != text_.size()) fail("goes on after its end");
  }

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    if (at_ >= text_.size()) throw Error("the JSON is cut short");
    throw Error("line {}: the JSON {} at {}", 1 + std::count(text_.begin(), text_.begin() + at_, '\n'), cause,
                excerpt(text_.substr(at_)));
  }

  bool takes(char wanted) {
    if (next() != wanted) return false;
    ++at_;
    return true;
  }

  std::string_view string() {
    if (!takes('"')) fail("lacks a name in double quotes");
    const size_t start = at_ - 1;
    while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
    if (at_ >= text_.size()) fail("");
    return text_.substr(start, ++at_ - start);
  }

  std::string_view value(int depth) {
    const char first = next();
    const size_t start = at_;
    if (first == '"') return string();
    if (first == '{' || first == '[') {
      items(depth + 1, [](std::string_view, std::string_view) {});
    } else if (!word()) {
      at_ = start;
      fail("has no valid value");
    }
    return text_.substr(start, at_ - start);
  }

  bool word() {
    const auto skips = [&](char one, char other) {
      return at_ < text_.size() && (text_[at_] == one || text_[at_] == other) && ++at_ != 0;
    };
    const auto digits = [&] {
      const size_t start = at_;
      while (at_ < text_.size() && text_[at_] >= '0' && text_[at_] <= '9') ++at_;
      return at_ != start;
    };
    const size_t start = at_;
    skips('-', '-');
    if (digits()) {
      if (skips('.', '.') && !digits()) return false;
      if (!skips('e', 'E')) return true;
      skips('+', '-');
      return digits();
    }
    for (const std::string_view name : {"true", "false", "null", "NaN", "Infinity", "-Infinity"}) {
      at_ = start + name.size();
      if (text_.substr(start).starts_with(name)) return true;
    }
    return false;
  }

  std::string_view text_;
  size_t at_ = 0;
};

}  // namespace

JsonObject::JsonObject(std::string_view text) {
  JsonScanner scanner(text);
  if (scanner.next() != '{') throw Error("{} is not a JSON object", excerpt(text));
  scanner.items(1, [&](std::string_view key, std::string_view value) { members_.push_back({key, value}); });
  scanner.expectEnd();
}

const JsonObject::Member* JsonObject::last(std::string_view name) const {
  const auto found = std::find_if(members_.rbegin(), members_.rend(), [&](const Member& member) {
    return member.key.substr(1, member.key.size() - 2) == name;
  });
  return found == members_.rend() ? nullptr : &*found;
}

std::optional<std::string_view> JsonObject::find(std::string_view name) const {
  const Member* member = last(name);
  return member == nullptr || member->value == "null" ? std::nullopt : std::optional(member->value);
}

void JsonObject::set(std::string_view name, std::string json) {
  std::erase_if(changes_, [&](const auto& change) { return change.first == name; });
  changes_.emplace_back(name, std::move(json));
}

std::string JsonObject::text() const {
  std::string json = "{";
  const auto add = [&](std::string_view name, std::string_view value) {
    if (!value.empty()) json.append(json.size() == 1 ? "\"" : ",\"").append(name).append("\":").append(value);
  };
  for (const Member& member : members_) {
    const std::string_view name = member.key.substr(1, member.key.size() - 2);
    const auto change = std::ranges::find_if(changes_, [&](const auto& one) { return one.first == name; });
    add(name, change == changes_.end() ? member.value : change->second);
  }
  for (const auto& [name, value] : changes_) {
    if (last(name) == nullptr) add(name, value);
  }
  return json += '}';
}

void forEachJsonElement(std::string_view list, const std::function<void(std::string_view)>& visit) {
  JsonScanner scanner(list);
  if (scanner.next() != '[') throw Error("{} is not a list", excerpt(list));
  scanner.items(1, [&](std::string_view /*key*/, std::string_view value) { visit(value); });
}

double jsonNumber(std::string_view json) {
  const double value = parseNumber(json).value_or(NAN);
  if (!std::isfinite(value)) throw Error("{} is not a number", excerpt(json));
  return value;
}

std::vector<double> jsonNumbers(std::string_view list) {
  std::vector<double> numbers;
  forEachJsonElement(list, [&](std::string_view element) { numbers.push_back(jsonNumber(element)); });
  return numbers;
}

std::string jsonText(std::string_view json) {
  if (json.starts_with('"') && json.find('\\') == std::string_view::npos)
    return std::string(json.substr(1, json.size() - 2));
  if (json.starts_with('"')) {
    const nlohmann::json parsed = nlohmann::json::parse(json, nullptr, false);
    if (parsed.is_string()) return parsed.get<std::string>();
  }
  throw Error("{} is not a valid string", excerpt(json));
}

}  // namespace warpix
