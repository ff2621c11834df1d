#include "io/text_file.hpp"

#include <iconv.h>

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// `bytes` starts with a byte-order mark. An unpaired surrogate becomes U+FFFD, the replacement character.
std::string fromUtf16(ByteSpan bytes) {
  if (bytes.size() % 2 != 0) throw Error("the UTF-16 text is cut short");
  std::string text(bytes.size() / 2 * 3, '\0');
  char* in = const_cast<char*>(asText(bytes).data());
  char* out = text.data();
  size_t inLeft = bytes.size(), outLeft = text.size();
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (intptr_t(converter) == -1) throw Error("cannot convert UTF-16: {}", systemMessage());
  for (; iconv(converter, &in, &inLeft, &out, &outLeft) == size_t(-1); in += 2, inLeft -= 2, outLeft -= 3)
    out = std::copy_n("\xEF\xBF\xBD", 3, out);
  iconv_close(converter);
  text.resize(text.size() - outLeft);
  return text;
}

}  // namespace

ByteSource openFileOrStdin(const std::string& path) {
  return path == "-" ? ByteSource::standardInput() : ByteSource::open(path);
}

ByteSpan readAtMost(ByteSource& source, size_t limit) {
  constexpr size_t kFirstGuess = size_t(1) << 16;
  const uint64_t size = source.size().value_or(kFirstGuess - 1);
  for (size_t wanted = size + 1; !source.size() || size <= limit; wanted *= 4) {
    if (wanted >= limit) wanted = limit + 1;
    const size_t held = source.peek(wanted).size();
    if (held > limit) break;
    if (held < wanted) return source.rest();
  }
  throw Error("the file is larger than {} MiB, the most that is read of its kind", limit >> 20);
}

std::string_view decodeText(ByteSpan bytes, std::string& converted) {
  std::string_view text = asText(bytes);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    text = converted = fromUtf16(bytes);
  } else if (text.starts_with("\xEF\xBB\xBF")) {
    text.remove_prefix(3);
  }
  if (text.find('\0') != std::string_view::npos)
    throw Error("the file is not text (UTF-8, or UTF-16 with its mark)");
  return text;
}

std::string decodeText(ByteSpan bytes) {
  std::string converted;
  return std::string(decodeText(bytes, converted));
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
