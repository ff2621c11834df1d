// The text of --help, and of the answer to a mistyped word, from the declared commands and options.
#pragma once

#include "commands/command.hpp"

namespace warpix {

std::string programHelp();
std::string commandHelp(const Command& command);

/// The option's help, with its default.
std::string meaningOf(const Option& option);

/// A sentence on where the command may stand in a chain. Empty if nowhere.
std::string_view placeInChain(const Command& command);

// Each throws a UsageError that says what the word may have meant.
[[noreturn]] void rejectCommand(std::string_view word);
[[noreturn]] void rejectFlag(const Command& command, std::string_view word);

}  // namespace warpix
