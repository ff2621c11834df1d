#include "cli/chain.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "commands/framework/image_step.hpp"
#include "core/error.hpp"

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

/// Labels stay labels from the first step to the last.
void spreadMaskFlag(std::vector<ChainLink>& links) {
  if (std::ranges::none_of(links, [](const ChainLink& link) { return link.arguments.has("--mask"); })) return;
  for (ChainLink& link : links) {
    if (!link.arguments.declares("--mask"))
      throw UsageError("--mask holds for the whole chain, and {} does not keep labels", link.command->name);
    link.arguments.switchOn("--mask");
  }
}

/// Each command runs inside the one before it, so a step may refer to the locals of its command.
int runLinks(std::span<const ChainLink> links, Runner& runner, ImageSteps& steps) {
  Invocation call{links.front().arguments, runner, steps};
  if (links.size() > 1) call.runRest = [&] { return runLinks(links.subspan(1), runner, steps); };
  return links.front().command->run(call);
}

}  // namespace

int runChain(std::vector<ChainLink> links) {
  if (links.size() > 1) checkPlacesInChain(links);
  spreadMaskFlag(links);
  ChainLink& last = links.back();
  for (auto link = links.rbegin() + 1; link != links.rend(); ++link)
    last.arguments.adopt(link->arguments, last.command->name);
  Runner runner(runSettingsOf(last.arguments));
  ImageSteps steps;
  const int code = runLinks(links, runner, steps);
  // All output is written by now, and the system frees a GPU sooner than its streams and libraries do.
  if (runner.devices().gpuStarted()) std::_Exit(code);
  return code;
}

}  // namespace warpix
