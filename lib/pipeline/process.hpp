// The process's standard streams, signals and exit codes.
#pragma once

#include <string_view>

namespace warpix {

constexpr int kExitOk = 0;
constexpr int kExitNegative = 1;
constexpr int kExitUsage = 2;
constexpr int kExitFailure = 3;
constexpr int kExitInterrupted = 130;

/// From here on, Ctrl-C and other requests to end remove the temporary files and end the process at once.
/// Call it before any other thread starts.
void handleSignals();

/// If the reader has gone, the process ends quietly by SIGPIPE. Other failures are Errors.
void writeStdout(std::string_view bytes);

/// Prints "warpix: message" on stderr as one line that is safe on a terminal.
void printProblem(std::string_view message);

bool stdinIsTerminal();
bool stdoutIsTerminal();

}  // namespace warpix
