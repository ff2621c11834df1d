#include "cli/help.hpp"

#include <fmt/format.h>

#include "cli/program.hpp"
#include "commands/suggestion.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// `term`, then `meaning` folded between a column and the right margin.
std::string helpEntry(std::string term, std::string_view meaning, size_t column) {
  constexpr size_t kRightMargin = 100;
  std::string text;
  std::string line = std::move(term);
  for (const std::string_view word : split(meaning, ' ')) {
    const bool first = word.data() == meaning.data();
    const size_t unbroken =
        word == "(default:" ? meaning.size() - (word.data() - meaning.data()) : word.size();
    if (first ? line.size() + 2 > column : line.size() + 1 + unbroken > kRightMargin)
      text += std::exchange(line, "") + '\n';
    line = fmt::format("{:<{}} {}", line, column - 1, word);
  }
  return text + line + '\n';
}

std::string optionsHelp(std::string_view title, const Options& options) {
  std::string text = options.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const Option& option : options) {
    const std::string shortName = option.shortName.empty() ? "" : option.shortName + ',';
    text +=
        helpEntry(fmt::format("  {:<4}{} {}", shortName, option.name, option.value), meaningOf(option), 34);
  }
  return text;
}

std::string examplesHelp(const std::vector<std::string>& examples) {
  return fmt::format("\nExamples:\n  {}\n", fmt::join(examples, "\n  "));
}

/// The names of the commands that `suits`, with commas between.
std::string commandsWhere(const std::function<bool(const Command&)>& suits) {
  std::vector<std::string_view> names;
  for (const Command& command : programCommands()) {
    if (suits(command)) names.emplace_back(command.name);
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

/// Whether `word` is in the command's summary, or is one of its flags without the dashes.
bool speaksOf(const Command& command, const std::string& word) {
  return findOption(command.options(), "--" + word) != nullptr ||
         (word.size() >= 4 && lowerCase(' ' + command.summary).find(' ' + word) != std::string::npos);
}

}  // namespace

std::string programHelp() {
  std::string text = fmt::format("warpix: {}\n\nUsage: {}\n       {}\n\nCommands:\n", kProgramSummary,
                                 kProgramUsage, kChainUsage);
  for (const Command& command : programCommands())
    text += helpEntry("  " + command.name, command.summary, 14);
  return text + examplesHelp(kProgramExamples) +
         "\nAn INPUT is a file, a folder or - for stdin. 'warpix COMMAND --help' gives flags and examples.\n"
         "Exit codes: 0 done, 1 a negative answer, 2 wrong usage, 3 a failure, 130 interrupted.\n";
}

std::string commandHelp(const Command& command) {
  const std::string_view place = placeInChain(command);
  return fmt::format("{}\n\nUsage: warpix {} {}\n{}{}", command.summary, command.name, command.usage, place,
                     place.empty() ? "" : "\n") +
         optionsHelp("Flags", command.options()) + optionsHelp("Flags of every command", commonOptions()) +
         examplesHelp(command.examples);
}

std::string meaningOf(const Option& option) {
  return option.fallback.empty() ? option.help
                                 : fmt::format("{} (default: {})", option.help, option.fallback);
}

std::string_view placeInChain(const Command& command) {
  if (command.chaining == Chaining::Anywhere)
    return "It can be any step of a chain, with 'then' between steps.";
  return command.chaining == Chaining::Last ? "It can be the last step of a chain, after 'then'." : "";
}

void rejectCommand(std::string_view word) {
  std::vector<std::string_view> names = {"--help", "--version"};
  for (const Command& command : programCommands()) names.emplace_back(command.name);
  std::string hint = didYouMean(word, names);
  if (hint.empty() && word.starts_with('-')) hint = "; flags go after the command";
  if (hint.empty()) {
    const std::string related = commandsWhere([&](const Command& c) { return speaksOf(c, lowerCase(word)); });
    hint = related.empty() ? "; see 'warpix --help'" : "; try " + related;
  }
  throw UsageError("'{}' is not a command{}", word, hint);
}

void rejectFlag(const Command& command, std::string_view word) {
  const std::string_view flag = word.substr(0, word.find('='));
  const Options options = command.allOptions();
  std::vector<std::string_view> names = {"--help"};
  for (const Option& option : options) names.emplace_back(option.name);
  const std::string hint = didYouMean(flag, names);
  const std::string owners =
      commandsWhere([&](const Command& other) { return findOption(other.options(), flag) != nullptr; });
  throw UsageError("unknown flag {}{}{}", flag, owners.empty() ? "" : ", which belongs to " + owners,
                   hint.empty() ? fmt::format("; see 'warpix {} --help'", command.name) : hint);
}

}  // namespace warpix
