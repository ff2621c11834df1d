// Text as editors, shells and spreadsheets save it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.hpp"

namespace warpix {

/// The most that is read of a table or of a file of records.
constexpr size_t kMaxTextBytes = size_t(256) << 20;

/// A file that a flag names, where "-" is stdin.
ByteSource openFileOrStdin(const std::string& path);

/// All that is left in the source, valid until its next use. More than `limit` bytes is an Error.
ByteSpan readAtMost(ByteSource& source, size_t limit = kMaxTextBytes);

/// The text without its byte-order mark, and as UTF-8 if that mark says UTF-16. Binary data is an Error.
std::string decodeText(ByteSpan bytes);
/// The same without a copy: a part of `bytes`, or for UTF-16, of `converted`.
std::string_view decodeText(ByteSpan bytes, std::string& converted);

/// The runs of characters between any of the `separators`.
std::vector<std::string_view> wordsOf(std::string_view text, std::string_view separators);

/// As parseNumber, but it also takes a decimal comma, and the minus sign of word processors.
std::optional<double> parseTypedNumber(std::string_view text);

/// The start of `text` in quotes, short enough for a message.
std::string excerpt(std::string_view text);

}  // namespace warpix
