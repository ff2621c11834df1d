// Numbers and names as text. Nothing here depends on the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

std::string lowerCase(std::string_view text);
std::string_view trimmed(std::string_view text);
/// Empty parts are kept.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The whole text as a decimal number, which may be "nan" or "inf".
std::optional<double> parseNumber(std::string_view text);

/// Such as "1 image" or "2 images".
std::string counted(size_t count, std::string_view noun);

/// The text with U+FFFD for each byte that is not part of valid UTF-8.
std::string validUtf8(std::string_view text);

/// A JSON string, with its quotes, of validUtf8(text).
std::string jsonString(std::string_view text);

/// Whether the text, after any apostrophes, starts as a spreadsheet's formula does.
bool needsFormulaGuard(std::string_view text);

/// A CSV field of validUtf8(text). An apostrophe goes before what a spreadsheet would run as a formula.
std::string csvField(std::string_view text);

/// One line that is safe to print to a terminal: control characters and invalid bytes become \xNN.
std::string printable(std::string_view text);

}  // namespace warpix
