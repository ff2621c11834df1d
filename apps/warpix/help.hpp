// The text of --help, from the declared commands and options.
#pragma once

#include "commands/framework/command.hpp"

namespace warpix {

std::string programHelp(const std::vector<Command>& commands);
std::string commandHelp(const Command& command);

}  // namespace warpix
