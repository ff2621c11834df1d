#include "io/text_file.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

void appendUtf8(std::string& text, uint32_t code) {
  const int following = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  text += char(kLeads[following] | code >> (6 * following));
  for (int i = following - 1; i >= 0; --i) text += char(0x80 | (code >> (6 * i) & 0x3F));
}

std::string fromUtf16(ByteSpan bytes, bool bigEndian) {
  if (bytes.size() % 2 != 0) throw Error("the UTF-16 text is cut short");
  const auto unitAt = [&](size_t at) {
    return uint32_t(bigEndian ? bytes[at] << 8 | bytes[at + 1] : bytes[at + 1] << 8 | bytes[at]);
  };
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    uint32_t code = unitAt(at);
    if (code >> 10 == 0x36 && at + 2 < bytes.size() && unitAt(at + 2) >> 10 == 0x37) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10) + (unitAt(at) & 0x3FF);
    }
    appendUtf8(text, code);
  }
  return text;
}

}  // namespace

ByteSpan readAtMost(ByteSource& source, size_t limit) {
  for (size_t wanted = size_t(1) << 16; source.size().value_or(0) <= limit; wanted *= 4) {
    const size_t held = source.peek(std::min(wanted, limit + 1)).size();
    if (held > limit) break;
    if (held < wanted) return source.rest();
  }
  throw Error("the file is larger than {} MiB, the most that is read of its kind", limit >> 20);
}

std::string decodeText(ByteSpan bytes) {
  const std::string_view raw = asText(bytes);
  const bool utf16 = raw.starts_with("\xFF\xFE") || raw.starts_with("\xFE\xFF");
  std::string text = utf16 ? fromUtf16(bytes.subspan(2), bytes[0] == 0xFE)
                           : std::string(raw.substr(raw.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  if (text.find('\0') != std::string::npos)
    throw Error("the file is not text (UTF-8, or UTF-16 with its mark)");
  return text;
}

std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> words;
  for (size_t begin = 0; begin < text.size();) {
    const size_t end = std::min(text.size(), text.find_first_of(separators, begin));
    if (end > begin) words.push_back(text.substr(begin, end - begin));
    begin = end + 1;
  }
  return words;
}

std::optional<double> parseTypedNumber(std::string_view text) {
  if (const auto value = parseNumber(text)) return value;
  constexpr std::string_view kMinusSign = "\xE2\x88\x92";
  std::string plain(text);
  if (plain.starts_with(kMinusSign)) plain.replace(0, kMinusSign.size(), "-");
  std::replace(plain.begin(), plain.end(), ',', '.');
  return parseNumber(plain);
}

std::string excerpt(std::string_view text) {
  constexpr size_t kLength = 40;
  return fmt::format("'{}{}'", text.substr(0, kLength), text.size() > kLength ? "..." : "");
}

}  // namespace warpix
