// Completion for shells. Their scripts only ask `warpix --complete WORD...`, so none can go stale.
#pragma once

#include <span>
#include <string>

namespace warpix {

/// What the last of `words` may become; they follow the program's name. The first line is "files" if a path
/// would do, and otherwise "words". Each other line has a candidate, a tab and a description.
std::string completeWords(std::span<const std::string> words);

}  // namespace warpix
