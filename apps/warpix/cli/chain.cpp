// From the steps of a command line, with `then` between them, to a pipeline.
#include <algorithm>

#include "cli/command_line.hpp"

namespace warpix {
namespace {

void checkPlacesInChain(const std::vector<ChainLink>& links) {
  for (const ChainLink& link : links) {
    const Command& command = *link.command;
    if (command.chaining == Chaining::Alone)
      throw UsageError("{} does not take one image at a time, so it cannot be in a chain", command.name);
    if (command.chaining == Chaining::Last && &link != &links.back())
      throw UsageError("{} can only be the last step of a chain", command.name);
  }
}

/// Hands a flag that one step was given to another step that reads it.
void passOn(const FlagBase& flag, const ChainLink& to) {
  const std::vector<FlagBase*>& flags = to.step->declared;
  const auto found = std::ranges::find_if(flags, [&](const FlagBase* own) {
    return own->option.name == flag.option.name && own->option.scope == flag.option.scope;
  });
  if (found == flags.end() && flag.option.scope == Scope::EveryStep)
    throw UsageError("{} holds for the whole chain, and {} does not keep labels", flag.option.name,
                     to.command->name);
  if (found == flags.end())
    throw UsageError("{} is about the chain's output, and {} writes no image", flag.option.name,
                     to.command->name);
  if ((*found)->given() && (*found)->text() != flag.text())
    throw UsageError("{} holds for the whole chain, and is given twice", flag.option.name);
  (*found)->words = flag.words;
}

}  // namespace

Pipeline buildPipeline(const std::vector<ChainLink>& links) {
  if (links.size() > 1) checkPlacesInChain(links);
  Pipeline pipeline;
  for (const ChainLink& link : links) {
    link.step->isLast = &link == &links.back();
    std::ranges::copy(link.step->inputs, std::back_inserter(pipeline.source.paths));
    for (FlagBase* flag : link.step->declared) {
      if (!flag->given()) continue;
      if (flag->option.scope == Scope::EveryStep) {
        for (const ChainLink& other : links) passOn(*flag, other);
      }
      if (flag->option.scope == Scope::Chain && !link.step->isLast) {
        passOn(*flag, links.back());
      } else if (flag->option.readsFile) {
        pipeline.source.otherFiles.push_back(flag->text());
      }
    }
  }
  pipeline.settings = links.back().step->run.settings();
  for (const ChainLink& link : links) {
    link.step->build(pipeline);
    ++pipeline.steps;
  }
  return pipeline;
}

}  // namespace warpix
