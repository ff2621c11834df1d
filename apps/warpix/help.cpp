#include "apps/warpix/help.hpp"

namespace warpix {
namespace {

std::string optionsHelp(std::string_view title, const Options& options) {
  constexpr size_t kHelpColumn = 34;
  std::string text = options.empty() ? "" : fmt::format("\n{}:\n", title);
  for (const Option& option : options) {
    std::string line = fmt::format("  {:<4}{} {}", option.shortName.empty() ? "" : option.shortName + ',',
                                   option.name, option.value);
    if (line.size() >= kHelpColumn) text += std::exchange(line, "") + '\n';
    const std::string fallback =
        option.fallback.empty() ? "" : fmt::format(" (default: {})", option.fallback);
    text += fmt::format("{:<{}}{}{}\n", line, kHelpColumn, option.help, fallback);
  }
  return text;
}

}  // namespace

std::string programHelp(const std::vector<Command>& commands) {
  std::string text =
      "warpix: image geometry and classic computer vision, with the same bytes on the CPU and the GPU\n\n"
      "Usage: warpix COMMAND [flags] INPUT... [-o OUTPUT]\n\nCommands:\n";
  for (const Command& command : commands) text += fmt::format("  {:<12}{}\n", command.name, command.summary);
  return text +
         "\nAn INPUT is a file, a folder or - for stdin. 'warpix COMMAND --help' gives flags and examples.\n"
         "Exit codes: 0 done, 1 a negative answer, 2 wrong usage, 3 a failure, 130 interrupted.\n";
}

std::string commandHelp(const Command& command) {
  std::string text = fmt::format("{}\n\nUsage: warpix {} {}\n", command.summary, command.name, command.usage);
  text += optionsHelp("Flags", command.options) + optionsHelp("Flags of every command", commonOptions());
  text += "\nExamples:\n";
  for (const std::string& example : command.examples) text += fmt::format("  {}\n", example);
  return text;
}

}  // namespace warpix
