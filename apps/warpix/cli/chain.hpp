// Running a command line: one command, or several with `then` between them.
#pragma once

#include "commands/command.hpp"

namespace warpix {

struct ChainLink {
  const Command* command;
  Arguments arguments;
};

/// Reads the flags of the whole run from any of the links, runs them, and gives the exit code.
/// After using a GPU it ends the process with that code instead.
int runChain(std::vector<ChainLink> links);

}  // namespace warpix
