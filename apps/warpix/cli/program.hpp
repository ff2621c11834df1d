// The program as a whole: what the help, the manual and the completions describe.
#pragma once

#include "commands/command.hpp"

namespace warpix {

constexpr std::string_view kProgramSummary =
    "image geometry and classic computer vision, with the same bytes on the CPU and the GPU";
constexpr std::string_view kProgramUsage = "warpix COMMAND [flags] INPUT... [-o OUTPUT]";
constexpr std::string_view kChainUsage =
    "warpix COMMAND [flags] INPUT... then COMMAND [flags] ... [-o OUTPUT]";

/// allCommands(), then those that describe the program itself.
const std::vector<Command>& programCommands();

/// Null if there is none of that name.
const Command* findCommand(std::string_view name);

/// The literal words in the description of a value: "auto" of "LO:HI|auto", and nothing of "FILE|dir/".
std::vector<std::string_view> choicesIn(std::string_view value);

/// Whole command lines for a newcomer.
const std::vector<std::string>& programExamples();

}  // namespace warpix
