// Putting any text into XML or HTML.
#pragma once

#include "core/text.hpp"

namespace warpix {

/// For an element's content or a quoted attribute. What XML cannot hold at all becomes \xNN.
inline std::string markupText(std::string_view text) {
  std::string safe = printable(text);
  for (const auto& [character, replacement] : {std::pair<std::string_view, std::string_view>{"&", "&amp;"},
                                               {"<", "&lt;"},
                                               {">", "&gt;"},
                                               {"\"", "&quot;"},
                                               {"'", "&#39;"},
                                               {"\uFFFE", R"(\xef\xbf\xbe)"},
                                               {"\uFFFF", R"(\xef\xbf\xbf)"}}) {
    for (size_t at = 0; (at = safe.find(character, at)) != std::string::npos; at += replacement.size())
      safe.replace(at, character.size(), replacement);
  }
  return safe;
}

}  // namespace warpix
