// Running a command line: one command, or several with `then` between them.
#pragma once

#include <span>

#include "commands/framework/command.hpp"

namespace warpix {

struct ChainLink {
  const Command* command;
  Arguments arguments;
};

/// How many of the words after a command's name are its own: all up to `then`, unless that is the value of a
/// flag or comes after `--`.
size_t stepLength(const Command& command, std::span<const std::string> words);

/// Reads the flags of the whole run from any of the links, runs them, and gives the exit code.
int runChain(std::vector<ChainLink> links);

}  // namespace warpix
