// The process's standard streams, signals and exit codes.
#pragma once

#include <string_view>

#include "io/byte_sink.hpp"

namespace warpix {

constexpr int kExitOk = 0;
constexpr int kExitNegative = 1;
constexpr int kExitUsage = 2;
constexpr int kExitFailure = 3;
constexpr int kExitInterrupted = 130;

/// If one of them is closed, the next output file would take its number and receive messages. Call it first.
void occupyStandardDescriptors();

/// Raises the limit on open files to the most that is allowed, since each input of a batch may be open.
void allowManyOpenFiles();

/// From here on, Ctrl-C and other requests to end remove the temporary files and end the process at once.
/// Call it before any other thread starts.
void handleSignals();

/// If the reader has gone, the process ends quietly by SIGPIPE. Other failures are Errors.
void writeStdout(std::string_view bytes);

/// For formats that never go back in their output.
class StdoutSink final : public ByteSink {
  void writeAt(uint64_t position, ByteSpan bytes) override;
  void readAt(uint64_t position, std::span<uint8_t> to) override;
};

/// Prints "warpix: message" on stderr as one line that is safe on a terminal.
void printProblem(std::string_view message);

bool stdinIsTerminal();
bool stdoutIsTerminal();

}  // namespace warpix
