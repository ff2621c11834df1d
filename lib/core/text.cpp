#include "core/text.hpp"

#include <fmt/core.h>

#include <charconv>
#include <cstdint>

namespace warpix {
namespace {

struct Character {
  std::string_view bytes;
  /// Nothing for a single byte that starts no valid UTF-8 sequence.
  std::optional<uint32_t> code;
};

Character takeCharacter(std::string_view& text) {
  const auto lead = uint8_t(text[0]);
  const size_t length = lead < 0x80   ? 1
                        : lead < 0xC0 ? 0
                        : lead < 0xE0 ? 2
                        : lead < 0xF0 ? 3
                        : lead < 0xF8 ? 4
                                      : 0;
  bool valid = length != 0 && length <= text.size();
  uint32_t code = length == 1 ? lead : lead & (0x7FU >> length);
  for (size_t i = 1; valid && i < length; ++i) {
    valid = (uint8_t(text[i]) & 0xC0) == 0x80;
    code = code << 6 | (uint8_t(text[i]) & 0x3F);
  }
  constexpr uint32_t kSmallestOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  valid = valid && code >= kSmallestOfLength[length] && code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
  const Character character{text.substr(0, valid ? length : 1), valid ? std::optional(code) : std::nullopt};
  text.remove_prefix(character.bytes.size());
  return character;
}

/// C0 and C1 controls, line separators, and the marks that reverse the direction of text.
bool steersTerminal(uint32_t code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

constexpr std::string_view kReplacementCharacter = "\xEF\xBF\xBD";

}  // namespace

std::string lowerCase(std::string_view text) {
  std::string result(text);
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? char(c - 'A' + 'a') : c;
  return result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  const size_t first = text.find_first_not_of(kSpace);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kSpace) - first + 1);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<double> parseNumber(std::string_view text) {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string validUtf8(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const Character character = takeCharacter(text);
    result += character.code ? character.bytes : kReplacementCharacter;
  }
  return result;
}

std::string jsonString(std::string_view text) {
  std::string result = "\"";
  while (!text.empty()) {
    const auto [bytes, code] = takeCharacter(text);
    if (!code) {
      result += kReplacementCharacter;
    } else if (steersTerminal(*code)) {
      result += *code == '\n' ? "\\n" : fmt::format("\\u{:04x}", *code);
    } else {
      if (*code == '"' || *code == '\\') result += '\\';
      result += bytes;
    }
  }
  return result + '"';
}

bool needsFormulaGuard(std::string_view text) {
  return text.find_first_not_of('\'') != std::string_view::npos &&
         text.find_first_not_of('\'') == text.find_first_of("=+-@\t\r");
}

std::string csvField(std::string_view text) {
  std::string field(text);
  if (needsFormulaGuard(field)) field.insert(0, 1, '\'');
  if (field.find_first_of("#,;\"\t\r\n") == std::string::npos && trimmed(field) == field) return field;
  std::string quoted = "\"";
  for (const char c : field) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const auto [bytes, code] = takeCharacter(text);
    if (code && !steersTerminal(*code)) {
      result += bytes;
      continue;
    }
    for (const char byte : bytes) result += fmt::format("\\x{:02x}", uint8_t(byte));
  }
  return result;
}

}  // namespace warpix
