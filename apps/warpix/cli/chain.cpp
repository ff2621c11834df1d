// From the steps of a command line, with `then` between them, to a pipeline.
#include <algorithm>

#include "cli/command_line.hpp"
#include "io/file_status.hpp"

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

/// The flags that a step reads and that were given. Those of the chain have gone to its last step.
std::vector<const FlagBase*> givenFlagsOf(const Step& step) {
  std::vector<const FlagBase*> given;
  for (const FlagBase* flag : step.declared) {
    if (flag->given() && (step.isLast || flag->option.scope != Scope::Chain)) given.push_back(flag);
  }
  return given;
}

/// Of the bytes of the file that a flag names. Its value may also be no path, as for a matrix.
Fingerprint fingerprintOfFile(const std::string& path) {
  constexpr size_t kPiece = size_t(1) << 20;
  const std::optional<FileStatus> status = statusOf(path);
  if (path == "-" || (status && !status->isRegular)) return Fingerprint::unknown();
  Fingerprint fingerprint;
  if (!status) return fingerprint.add(path);
  ByteSource file = withErrorPrefix<UsageError>(path + ": ", [&] { return ByteSource::open(path); });
  for (ByteSpan piece; !(piece = file.peek(kPiece)).empty(); file.skip(piece.size()))
    fingerprint.add(asText(piece));
  return fingerprint;
}

Fingerprint recipeOf(const std::vector<ChainLink>& links) {
  Fingerprint recipe;
  recipe.add(WARPIX_VERSION);
  for (const ChainLink& link : links) {
    recipe.add(link.command->name);
    for (const FlagBase* flag : givenFlagsOf(*link.step)) {
      const Option& option = flag->option;
      if (!option.changesResults) continue;
      recipe.add(option.name);
      option.readsFile ? recipe.add(fingerprintOfFile(flag->text())) : recipe.add(flag->words);
    }
  }
  return recipe;
}

std::vector<std::string> idleFlagsOf(const std::vector<ChainLink>& links, const OutputExtensions& written) {
  std::vector<std::string> remarks;
  for (const ChainLink& link : links) {
    for (const FlagBase* flag : givenFlagsOf(*link.step)) {
      const auto unmet = std::ranges::find_if(
          flag->conditions, [&](const Condition& condition) { return !condition.holds(written); });
      if (unmet != flag->conditions.end())
        remarks.push_back(fmt::format("{} has no effect {}", flag->option.name, unmet->otherwise));
    }
  }
  return remarks;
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
  const bool resumes = pipeline.sink && pipeline.sink->resumes();
  links.back().step->run.resume.needsOutputs(
      [resumes](const OutputExtensions& written) { return resumes && !written.contains("tar"); },
      "where an output comes from many inputs; it is made again");
  pipeline.recipe = recipeOf(links);
  pipeline.idleFlags = [&links](const OutputExtensions& written) { return idleFlagsOf(links, written); };
  return pipeline;
}

}  // namespace warpix
