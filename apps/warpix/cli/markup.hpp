// A document that is written once, and comes out as a manual page or as Markdown.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpix {

class Markup {
 public:
  enum class Language { Roff, Markdown };

  struct Definition {
    /// What a user types.
    std::string term;
    std::string meaning;
  };

  Markup(Language language, std::string preamble) : language_(language), text_(std::move(preamble)) {}

  void section(std::string_view title);
  void subsection(std::string_view title);
  /// Words between backticks are what a user types.
  void paragraph(std::string_view text);
  void code(const std::vector<std::string>& lines);
  /// `kind` heads the terms of a table, such as "Flag". Nothing is written for no definitions.
  void definitions(std::string_view kind, const std::vector<Definition>& definitions);

  const std::string& text() const { return text_; }

 private:
  bool isRoff() const { return language_ == Language::Roff; }

  Language language_;
  std::string text_;
};

}  // namespace warpix
