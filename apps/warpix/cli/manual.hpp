// The manual page and docs/commands.md, from the declared commands and options.
#pragma once

#include "commands/command.hpp"

namespace warpix {

Command manualCommand();

}  // namespace warpix
