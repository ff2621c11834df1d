#include "io/path_list.hpp"

#include "io/text_file.hpp"

namespace warpix {

std::vector<std::string> readPathList(ByteSource source) {
  const ByteSpan bytes = readAtMost(source);
  const std::string_view raw = asText(bytes);
  std::vector<std::string> paths;
  if (raw.find('\0') != std::string_view::npos && !raw.starts_with("\xFF\xFE") &&
      !raw.starts_with("\xFE\xFF")) {
    for (const std::string_view path : wordsOf(raw, {"\0", 1})) paths.emplace_back(path);
    return paths;
  }
  const std::string text = decodeText(bytes);
  for (const std::string_view line : wordsOf(text, "\r\n")) {
    if (line.find_first_not_of(" \t") != std::string_view::npos) paths.emplace_back(line);
  }
  return paths;
}

}  // namespace warpix
