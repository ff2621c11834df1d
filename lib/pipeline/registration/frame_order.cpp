#include "pipeline/registration/frame_order.hpp"

#include <algorithm>
#include <cctype>
#include <span>
#include <utility>

#include "core/text.hpp"

namespace warpix {
namespace {

/// Takes a run of digits, without its leading zeros, or else one character.
std::string_view takeToken(std::string_view& text, bool isNumber) {
  std::string_view token = text.substr(0, isNumber ? text.find_first_not_of("0123456789") : 1);
  text.remove_prefix(token.size());
  while (isNumber && token.starts_with('0')) token.remove_prefix(1);
  return token;
}

bool isNaturallyBefore(std::string_view a, std::string_view b) {
  const auto isDigit = [](char c) { return c >= '0' && c <= '9'; };
  while (!a.empty() && !b.empty()) {
    const bool numbers = isDigit(a[0]) && isDigit(b[0]);
    const std::string_view left = takeToken(a, numbers), right = takeToken(b, numbers);
    if (left != right) return std::pair(left.size(), left) < std::pair(right.size(), right);
  }
  return a.empty() && !b.empty();
}

/// As a shell sorts under most locales: by letters and digits alone, in any case.
std::string collationKeyOf(const Input& input) {
  std::string key = lowerCase(input.path);
  std::erase_if(key, [](char c) { return std::ispunct(uint8_t(c)) != 0 || c == ' '; });
  return key;
}

/// False if they were in no alphabetical order.
bool sortIfAlphabetical(std::span<Input> inputs) {
  if (!std::ranges::is_sorted(inputs, {}, &Input::path) &&
      !std::ranges::is_sorted(inputs, {}, collationKeyOf))
    return false;
  std::ranges::stable_sort(inputs, isNaturallyBefore, &Input::path);
  return true;
}

std::string_view folderOfFrame(const Input& input) {
  return std::string_view(input.path).substr(0, input.path.find_last_of('/') + 1);
}

}  // namespace

void orderFrames(std::vector<Input>& inputs) {
  if (sortIfAlphabetical(inputs)) return;
  for (auto first = inputs.begin(); first != inputs.end();) {
    const auto end = std::find_if(first, inputs.end(), [&](const Input& input) {
      return folderOfFrame(input) != folderOfFrame(*first);
    });
    sortIfAlphabetical({std::exchange(first, end), end});
  }
}

bool archivesAreInOrder(const std::vector<Input>& inputs) {
  return std::ranges::adjacent_find(inputs, [](const Input& a, const Input& b) {
           return a.member && b.member && a.member->archive == b.member->archive &&
                  isNaturallyBefore(b.path, a.path);
         }) == inputs.end();
}

}  // namespace warpix
