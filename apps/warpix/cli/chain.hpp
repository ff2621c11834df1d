// From a command line, which is one command or several with `then` between them, to a pipeline.
#pragma once

#include "commands/command.hpp"

namespace warpix {

struct ChainLink {
  const Command* command;
  std::unique_ptr<Step> step;
};

/// It has no sink if the command only answers a question.
Pipeline buildPipeline(const std::vector<ChainLink>& links);

}  // namespace warpix
