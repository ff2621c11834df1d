// From the words of a command line to its commands' flags, and from those to a pipeline.
#pragma once

#include <span>
#include <string>

#include "commands/command.hpp"

namespace warpix {

/// How many of the words after a command's name are its own: all up to `then`, unless that is the value of a
/// flag or comes after `--`.
size_t stepLength(const Command& command, std::span<const std::string> words);

/// `words` follow the command's name. Gives null if they ask for help; wrong usage is a UsageError.
std::unique_ptr<Step> parseStep(const Command& command, std::span<const std::string> words);

struct ChainLink {
  const Command* command;
  std::unique_ptr<Step> step;
};

/// It has no sink if the command only answers a question.
Pipeline buildPipeline(const std::vector<ChainLink>& links);

}  // namespace warpix
