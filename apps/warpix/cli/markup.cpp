#include "cli/markup.hpp"

#include <fmt/core.h>

namespace warpix {
namespace {

/// Hyphens and quotes stay as they are typed, so that a flag can be searched for and an example pasted.
std::string roffText(std::string_view text) {
  std::string escaped = text.starts_with('.') ? "\\&" : "";
  bool bold = false;
  for (const char c : text) {
    if (c == '`') {
      bold = !bold;
      escaped += bold ? "\\fB" : "\\fR";
    } else {
      escaped += c == '\\' ? "\\e" : c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
    }
  }
  return escaped;
}

std::string markdownCell(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '|' ? "\\|" : std::string(1, c);
  return escaped;
}

}  // namespace

void Markup::section(std::string_view title) {
  std::string capitals(title);
  for (char& c : capitals) c = char(std::toupper(c));
  text_ += isRoff() ? fmt::format(".SH {}\n", capitals) : fmt::format("\n## {}\n", title);
}

void Markup::subsection(std::string_view title) {
  text_ += isRoff() ? fmt::format(".SS {}\n", title) : fmt::format("\n### {}\n", title);
}

void Markup::paragraph(std::string_view text) {
  // A heading starts a paragraph of its own.
  const bool afterHeading = text_.compare(text_.rfind('\n', text_.size() - 2) + 1, 2, ".S") == 0;
  text_ += isRoff() ? (afterHeading ? "" : ".PP\n") + roffText(text) + '\n' : fmt::format("\n{}\n", text);
}

void Markup::code(const std::vector<std::string>& lines) {
  text_ += isRoff() ? ".IP\n.EX\n" : "\n";
  for (const std::string& line : lines) text_ += (isRoff() ? roffText(line) : "    " + line) + '\n';
  if (isRoff()) text_ += ".EE\n";
}

void Markup::definitions(std::string_view kind, const std::vector<Definition>& definitions) {
  if (!isRoff() && !definitions.empty()) text_ += fmt::format("\n| {} | Meaning |\n| --- | --- |\n", kind);
  for (const auto& [term, meaning] : definitions) {
    text_ += isRoff() ? fmt::format(".TP\n\\fB{}\\fR\n{}\n", roffText(term), roffText(meaning))
                      : fmt::format("| `{}` | {} |\n", markdownCell(term), markdownCell(meaning));
  }
}

}  // namespace warpix
