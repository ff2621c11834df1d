// Commands that turn each input image into an output image.
#pragma once

#include <functional>

#include "commands/command.hpp"
#include "commands/framework/image_task.hpp"

namespace warpix {

/// -o and --list for one image per input, and imageStorageOptions().
Options imageOutputOptions();

struct ImageJob {
  /// Runs on many threads at once.
  std::function<void(ImageTask&)> process;
  /// The format where neither -f nor -o gives one. If empty, an image keeps its own, and stdout gets PNM or
  /// NPY.
  std::string defaultFormat;
  /// The format of stdout without -f, where that differs from the rule above.
  std::string stdoutFormat;
  /// If set, it is called once with all inputs, after the checks and before the first is processed.
  std::function<void(const std::vector<Input>&)> prepare;
};

/// For the last command of a chain. Gives the exit code.
int runImageJob(Invocation& call, const ImageJob& job);

/// Adds the step to the chain and runs the rest, or writes the results if it is the last. Gives the exit
/// code.
int runImageStep(Invocation& call, ImageStep step);

/// The format that -f or the extension of -o asks for, if either does.
const ImageFormat* requestedFormat(const Arguments& arguments);

/// The format of stdout without -f.
const ImageFormat& streamFormatFor(SampleType type);

/// Refuses stdout if it is a terminal, or if the run's flags need a file.
void checkImageDestination(const Destination& destination, const RunSettings& settings);

/// The format of this name or extension. `what` says where it came from, for the UsageError.
const ImageFormat& writableFormat(std::string_view name, std::string_view what);

}  // namespace warpix
