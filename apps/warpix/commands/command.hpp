// What a command is: a description, and a class whose members are its flags and which adds to a pipeline.
#pragma once

#include "commands/run_flags.hpp"
#include "pipeline/pipeline.hpp"

namespace warpix {

/// One command of a command line. Wrong usage is a UsageError.
class Step {
 public:
  virtual ~Step() = default;

  /// Adds its operations, and if it is the last step, the sink. The settings and the source are there
  /// already.
  virtual void build(Pipeline& /*pipeline*/) const {}
  /// What a command without a sink prints.
  virtual std::string answer(const RunSettings& /*settings*/) const { return {}; }

  std::vector<FlagBase*> declared;
  const Flags flags{declared};
  RunFlags run{flags.in(Scope::Chain)};
  /// The words that are not flags.
  std::vector<std::string> inputs;
  bool isLast = true;
};

/// Where a command may stand in a chain.
enum class Chaining { Alone, Last, Anywhere };

struct Command {
  std::string name;
  /// One line, for the list of commands.
  std::string summary;
  /// What follows the name in the help, such as "-a DEGREES INPUT... [-o OUTPUT]".
  std::string usage;
  /// Whole command lines.
  std::vector<std::string> examples;
  Chaining chaining = Chaining::Alone;
  std::unique_ptr<Step> (*makeStep)();

  /// Its own, and then commonOptions().
  Options allOptions() const;
  Options options() const;
};

template <class ConcreteStep>
std::unique_ptr<Step> stepOf() {
  return std::make_unique<ConcreteStep>();
}

/// The flags of every command.
const Options& commonOptions();

}  // namespace warpix
