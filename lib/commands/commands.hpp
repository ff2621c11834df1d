// The table of commands.
#pragma once

#include <vector>

#include "commands/framework/command.hpp"

namespace warpix {

Command rotateCommand();
Command transformCommand();
Command featuresCommand();
Command matchCommand();
Command infoCommand();

/// In the order of the help.
inline std::vector<Command> allCommands() {
  return {
      rotateCommand(), transformCommand(), featuresCommand(), matchCommand(), infoCommand(),
  };
}

}  // namespace warpix
