#include <csignal>

#include "apps/bench/bench.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace {

constexpr const char* kBenchUsage = R"(usage: warpix-bench [--json] [-j THREADS] [TEXT]

Times each kernel beside its peer, and prints how many times faster it is.
TEXT selects the rows whose names contain it, such as "gpu" or "cpu warp".
Peers: NPP, and Python's OpenCV and PyTorch. A row whose peer is missing or disagrees makes the exit code 3.
)";

}  // namespace

int main(int argc, char** argv) {
  using namespace warpix;
  std::string filter;
  bool json = false;
  int threads = ThreadPool::usableCores();
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--json") {
      json = true;
    } else if (word == "-j" && i + 1 < argc) {
      threads = int(clampTo(parseNumber(argv[++i]).value_or(1), 1.0, 1024.0));
    } else if (word.starts_with('-')) {
      std::fputs(kBenchUsage, stderr);
      return word == "--help" ? 0 : 2;
    } else {
      filter = word;
    }
  }
  try {
    std::signal(SIGPIPE, SIG_IGN);  // Python may have ended.
    stopRestoringCudaContexts();
    bench::Bench bench(filter, json, threads);
    bench::runSuites(bench);
    return bench.failed() ? 3 : 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "warpix-bench: %s\n", error.what());
    return 3;
  }
}
