// The only file that includes CLI11, which is slow to compile.
#include "cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/help.hpp"
#include "core/error.hpp"

namespace warpix {

size_t stepLength(const Command& command, std::span<const std::string> words) {
  const Options options = command.allOptions();
  for (size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
    if (words[at] == "then") return at;
    const Option* option = findOption(options, words[at]);
    if (option != nullptr && !option->value.empty()) ++at;
  }
  return words.size();
}

std::unique_ptr<Step> parseStep(const Command& command, std::span<const std::string> words) {
  const Options options = command.allOptions();
  CLI::App parser;
  // Inputs are taken from the leftovers, because CLI11 would split a positional such as `[a,b]`.
  parser.allow_extras();
  for (const Option& option : options) {
    const std::string names = option.shortName.empty() ? option.name : option.shortName + ',' + option.name;
    if (option.value.empty()) {
      parser.add_flag(names)->disable_flag_override();
    } else {
      parser.add_option(names)->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
  }

  const auto endOfFlags = std::find(words.begin(), words.end(), "--");
  // CLI11 would read -angle as -a with the value "ngle".
  for (const std::string& word : std::span(words.begin(), endOfFlags)) {
    if (word.starts_with('-') && findOption(options, '-' + word) != nullptr) rejectFlag(command, word);
  }
  try {
    parser.parse(std::vector<std::string>(std::make_reverse_iterator(endOfFlags), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return nullptr;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see 'warpix {} --help'", error.what(), command.name);
  }

  std::unique_ptr<Step> step = command.makeStep();
  std::vector<std::string>& inputs = step->inputs = parser.remaining();
  for (const std::string& word : inputs) {
    if (word.starts_with('-') && word != "-") rejectFlag(command, word);
  }
  if (endOfFlags != words.end()) inputs.insert(inputs.end(), endOfFlags + 1, words.end());

  for (FlagBase* flag : step->declared) {
    const Option& option = flag->option;
    const std::vector<std::string>& values = flag->words = parser.get_option(option.name)->results();
    if (values.size() > 1 && !option.repeatable && !option.value.empty())
      throw UsageError("{} is given twice", option.name);
    // As in `-o $UNSET --json`.
    if (!values.empty() && findOption(options, values[0]) != nullptr)
      throw UsageError("{} needs a value", option.name);
  }
  return step;
}

}  // namespace warpix
