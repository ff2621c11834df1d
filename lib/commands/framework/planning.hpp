// What every job does before its first input: find the inputs, and refuse outputs that clash.
#pragma once

#include "commands/command.hpp"

namespace warpix {

/// -o and --list.
Options inputOutputOptions(const std::string& outputHelp, const std::string& outputValue = "FILE|dir/");

/// The filter for folders of images.
bool isImageExtension(std::string_view extension);

/// From the arguments, --list or stdin. No input at all is a UsageError.
std::vector<Input> inputsOf(const Invocation& call, const ExtensionFilter& reads,
                            const std::vector<Destination>& destinations);

/// Shows the inputs to the run's steps. Gives those that a step misses, unless the run is for one named file,
/// or for frames, whose names are not known yet.
std::vector<Input> missingInputs(const Invocation& call, const std::vector<Input>& inputs);

/// Refuses clashes and, under --resume, clears what killed runs left in the output folders.
void settleOutputs(const Invocation& call, OutputPlan& plan);

/// A frame's outputs are not known in advance, so each is checked when its turn comes.
void checkFrameOutput(const Task& task, const OutputPlan& plan, const Destination& destination,
                      const std::string& path);

/// Calls `make` for each of an input's results. Under --json, each copy has a record of its own.
void forEachCopy(Task& task, const std::vector<std::optional<int>>& copies,
                 const std::function<void(std::optional<int>)>& make);

/// Whether --resume or --dry-run leaves this output of the task alone. If so, its record says "skipped".
bool skipsOutput(Task& task, const std::string& output);

/// Under --dry-run without --json, prints where an input would go.
void announceDryRun(Task& task, const std::string& output);

}  // namespace warpix
