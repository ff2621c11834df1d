#include "pipeline/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/atomic_file.hpp"

namespace warpix {
namespace {

[[noreturn]] void endBySignal(int number, bool fromKeyboard = false) {
  abandonAtomicFiles();
  // After Ctrl-C a shell leaves its loop only if the signal itself ended us, which it too reports as 130.
  if (number == SIGINT && !fromKeyboard) _exit(kExitInterrupted);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  std::raise(number);
  _exit(128 + number);
}

}  // namespace

void occupyStandardDescriptors() {
  // Opened for reading only, so that writing to a closed stdout still fails.
  for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) < 0 && open("/dev/null", O_RDONLY) < 0) _exit(kExitFailure);
  }
}

void allowManyOpenFiles() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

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
    siginfo_t signal{};
    while (sigwaitinfo(&ending, &signal) < 0) continue;
    endBySignal(signal.si_signo, signal.si_code == SI_KERNEL);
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

void StdoutSink::writeAt(uint64_t position, ByteSpan bytes) {
  if (position != size()) throw Error("cannot seek in stdout");
  writeStdout(asText(bytes));
}

void StdoutSink::readAt(uint64_t /*position*/, std::span<uint8_t> /*to*/) {
  throw Error("cannot read from stdout");
}

void printProblem(std::string_view message) {
  std::fputs(fmt::format("warpix: {}\n", printable(message)).c_str(), stderr);
}

bool stdinIsTerminal() { return isatty(STDIN_FILENO) != 0; }

bool stdoutIsTerminal() { return isatty(STDOUT_FILENO) != 0; }

}  // namespace warpix
