#include "cli/program.hpp"

#include <algorithm>

#include "commands/commands.hpp"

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

}  // namespace warpix
