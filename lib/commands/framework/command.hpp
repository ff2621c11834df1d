// What a command is. Its help and its parser come from this description.
#pragma once

#include <string>
#include <vector>

#include "commands/framework/arguments.hpp"
#include "pipeline/outputs.hpp"
#include "pipeline/runner.hpp"

namespace warpix {

/// One run of a command.
struct Invocation {
  const Arguments& arguments;
  Runner& runner;

  const RunSettings& settings() const { return runner.settings(); }
};

struct Command {
  std::string name;
  /// One line, for the list of commands.
  std::string summary;
  /// What follows the name in the help, such as "-a DEGREES INPUT... [-o OUTPUT]".
  std::string usage;
  /// Besides commonOptions().
  Options options;
  /// Whole command lines.
  std::vector<std::string> examples;
  /// Gives the exit code. A UsageError exits with 2, and any other exception with 3.
  int (*run)(Invocation& call);
};

/// The flags of every command.
const Options& commonOptions();

/// Reads the common flags and runs the command.
int runCommand(const Command& command, const Arguments& arguments);

}  // namespace warpix
