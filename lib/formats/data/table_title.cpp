#include "formats/data/table_title.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

constexpr std::string_view kDecimalDigits = "0123456789";

bool isAsciiLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }

/// What R, Python and spreadsheets write in place of a number.
bool isMissingValue(std::string_view word) {
  constexpr std::array<std::string_view, 5> kWords = {"na", "n/a", "#n/a", "null", "none"};
  return std::ranges::count(kWords, lowerCase(word)) != 0 ||
         (word.starts_with('#') && (word.ends_with('!') || word.ends_with('?')));
}

bool hasFractionSign(std::string_view word) {
  // The last is how the UTF-8 of the thirds, fifths and eighths starts.
  constexpr std::array<std::string_view, 4> kSigns = {"\u00BC", "\u00BD", "\u00BE", "\xE2\x85"};
  return std::ranges::any_of(kSigns, [&](auto sign) { return word.find(sign) != std::string_view::npos; });
}

bool isMeantAsNumber(std::string_view word) {
  if (parseNumber(word) || isMissingValue(word) || hasFractionSign(word)) return true;
  const size_t digit = word.find_first_of(kDecimalDigits);
  if (digit == std::string_view::npos) return false;
  const std::string_view before = word.substr(0, digit), rest = word.substr(digit);
  // A name such as x1, unless the digits are an operand.
  if (std::ranges::any_of(before, isAsciiLetter))
    return before.find_first_of("(/*") != std::string_view::npos;
  const bool dateOrTime = std::ranges::count(rest, ':') != 0 || std::ranges::count(rest, '-') >= 2 ||
                          std::ranges::count(rest, '/') >= 2;
  const size_t cross = rest.find_first_not_of(kDecimalDigits);
  const bool size = cross != std::string_view::npos && rest[cross] == 'x' && rest[0] != '0';
  return !dateOrTime && !size;
}

}  // namespace

bool isCommentLine(std::string_view line) {
  line = trimmed(line);
  return line == "#" || line.starts_with("# ");
}

std::optional<std::string_view> misspeltNumberIn(std::string_view line, size_t columns) {
  if (isCommentLine(line)) return std::nullopt;
  const std::vector<std::string_view> words = wordsOf(line, " \t,;\"|&");
  const auto numbers = size_t(std::ranges::count_if(words, isMeantAsNumber));
  // Half is enough if the line starts with one, as where each has a unit.
  const bool most = 2 * numbers > words.size() ||
                    (numbers >= 2 && 2 * numbers == words.size() && isMeantAsNumber(words[0]));
  const bool hasCells = line.find_first_of(",;\t") != std::string_view::npos;
  // Such as "a -b 5" or "cos(a) -sin(a) tx" above rows of three.
  const bool formulas = words.size() == columns && std::ranges::any_of(words, [](auto word) {
                          return word.size() > 1 && word[0] == '-' && isAsciiLetter(word[1]);
                        });
  if (!formulas && (!most || (numbers == 1 && columns != 1 && !hasCells))) return std::nullopt;
  const auto bad = std::ranges::find_if(words, [](auto word) { return !parseTypedNumber(word); });
  return bad == words.end() ? trimmed(line) : *bad;
}

}  // namespace warpix
