// From the words of a command line to a command's arguments.
#pragma once

#include <string>
#include <vector>

#include "commands/framework/command.hpp"

namespace warpix {

/// `words` follow the command's name. Gives nothing if they ask for help; wrong usage is a UsageError.
std::optional<Arguments> parseArguments(const Command& command, const std::vector<std::string>& words);

}  // namespace warpix
