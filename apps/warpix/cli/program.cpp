#include "cli/program.hpp"

#include <algorithm>

#include "cli/completion.hpp"
#include "cli/manual.hpp"
#include "commands/commands.hpp"
#include "core/text.hpp"

namespace warpix {

const std::vector<Command>& programCommands() {
  static const std::vector<Command> commands = [] {
    std::vector<Command> all = allCommands();
    all.insert(all.end(), {completionCommand(), manualCommand()});
    return all;
  }();
  return commands;
}

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(programCommands(), name, &Command::name);
  return found == programCommands().end() ? nullptr : &*found;
}

std::vector<std::string_view> choicesIn(std::string_view value) {
  if (value.find('|') == std::string_view::npos) return {};
  std::vector<std::string_view> choices = split(value, '|');
  for (std::string_view& choice : choices) choice = choice.substr(0, choice.find('['));
  std::erase_if(choices, [](std::string_view choice) {
    return choice.empty() || choice == "-" ||
           choice.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos;
  });
  return choices;
}

const std::vector<std::string>& programExamples() {
  static const std::vector<std::string> examples = {
      "warpix rotate -a 17 photos/ -o rotated/",
      "warpix rotate -a 5 photos/ then sobel -f png -o edges/",
      "warpix align -r burst/0.jpg burst/ --crop -o aligned/",
      "warpix compare golden/ actual/ --html report.html",
  };
  return examples;
}

}  // namespace warpix
