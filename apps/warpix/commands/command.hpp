// What a command is. Its help and its parser come from this description.
#pragma once

#include <string>
#include <vector>

#include "commands/flags.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/outputs.hpp"

namespace warpix {

class ImageSteps;

/// One run of a command.
struct Invocation {
  const Arguments& arguments;
  Runner& runner;
  /// What the commands before it in a chain do to each input.
  ImageSteps& steps;
  /// Runs the commands after it in a chain. Empty for the last, which has the inputs and the output.
  std::function<int()> runRest;

  const RunSettings& settings() const { return runner.settings(); }
};

/// Where a command may stand in a chain.
enum class Chaining {
  Alone,
  /// It reads its inputs through a PageReader.
  Last,
  /// It calls runImageStep().
  Anywhere,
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
  Chaining chaining = Chaining::Alone;
};

/// The flags of every command.
const Options& commonOptions();

/// Reads commonOptions().
RunSettings runSettingsOf(const Arguments& arguments);

}  // namespace warpix
