// The program as a whole: what the help, the manual and the completions describe.
#pragma once

#include "commands/command.hpp"

namespace warpix {

constexpr std::string_view kProgramSummary =
    "image geometry and classic computer vision, with the same bytes on the CPU and the GPU";
constexpr std::string_view kProgramUsage = "warpix COMMAND [flags] INPUT... [-o OUTPUT]";
constexpr std::string_view kChainUsage =
    "warpix COMMAND [flags] INPUT... then COMMAND [flags] ... [-o OUTPUT]";
/// Whole command lines for a newcomer.
inline const std::vector<std::string> kProgramExamples = {
    "warpix rotate -a 17 photos/ -o rotated/",
    "warpix rotate -a 5 photos/ then sobel -f png -o edges/",
    "warpix align -r burst/0.jpg burst/ --crop -o aligned/",
    "warpix compare golden/ actual/ --html report.html",
};

Command completionCommand();
Command manualCommand();

/// allCommands(), then those that describe the program itself.
const std::vector<Command>& programCommands();

/// Null if there is none of that name.
const Command* findCommand(std::string_view name);

}  // namespace warpix
