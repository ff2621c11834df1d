// The table of commands.
#pragma once

#include <vector>

#include "commands/command.hpp"

namespace warpix {

Command rotateCommand();
Command transformCommand();
Command undistortCommand();
Command resizeCommand();
Command cropCommand();
Command convertCommand();
Command tileCommand();
Command untileCommand();
Command labelsCommand();
Command packCommand();
Command adjustCommand();
Command thresholdCommand();
Command combineCommand();
Command cannyCommand();
Command integralCommand();
Command sobelCommand();
Command gradientCommand();
Command magnitudeCommand();
Command convolveCommand();
Command stackCommand();
Command statsCommand();
Command cornersCommand();
Command featuresCommand();
Command matchCommand();
Command homographyCommand();
Command alignCommand();
Command stitchCommand();
Command compareCommand();
Command infoCommand();

/// In the order of the help.
inline std::vector<Command> allCommands() {
  return {
      rotateCommand(),  transformCommand(), undistortCommand(), resizeCommand(),   cropCommand(),
      convertCommand(), tileCommand(),      untileCommand(),    labelsCommand(),   packCommand(),
      adjustCommand(),  thresholdCommand(), combineCommand(),   cannyCommand(),    integralCommand(),
      sobelCommand(),   gradientCommand(),  magnitudeCommand(), convolveCommand(), stackCommand(),
      statsCommand(),   cornersCommand(),   featuresCommand(),  matchCommand(),    homographyCommand(),
      alignCommand(),   stitchCommand(),    compareCommand(),   infoCommand(),
  };
}

}  // namespace warpix
