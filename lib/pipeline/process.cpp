#include "pipeline/process.hpp"

#include <poll.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/atomic_file.hpp"

namespace warpix {
namespace {

[[noreturn]] void endBySignal(int number) {
  abandonAtomicFiles();
  if (number == SIGINT) {
    if (isatty(STDERR_FILENO) != 0) std::fputs("\n", stderr);  // Leaves the line of the progress bar.
    _exit(kExitInterrupted);
  }
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(128 + number);
}

}  // namespace

void handleSignals() {
  // Both then show as failed writes.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  sigset_t ending;
  sigemptyset(&ending);
  sigaddset(&ending, SIGINT);
  sigaddset(&ending, SIGTERM);
  struct sigaction hangUp {};
  sigaction(SIGHUP, nullptr, &hangUp);
  if (hangUp.sa_handler != SIG_IGN) sigaddset(&ending, SIGHUP);  // nohup ignores it.
  pthread_sigmask(SIG_BLOCK, &ending, nullptr);
  std::thread([ending] {
    int number = 0;
    if (sigwait(&ending, &number) == 0) endBySignal(number);
  }).detach();
}

void writeStdout(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(STDOUT_FILENO, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(written);
    } else if (errno == EPIPE) {
      endBySignal(SIGPIPE);
    } else if (errno == EAGAIN) {
      pollfd writable{STDOUT_FILENO, POLLOUT, 0};
      poll(&writable, 1, -1);
    } else if (errno != EINTR) {
      throw Error("stdout: cannot write: {}", systemMessage());
    }
  }
}

void printProblem(std::string_view message) {
  std::fputs(fmt::format("warpix: {}\n", printable(message)).c_str(), stderr);
}

bool stdinIsTerminal() { return isatty(STDIN_FILENO) != 0; }

bool stdoutIsTerminal() { return isatty(STDOUT_FILENO) != 0; }

}  // namespace warpix
