#include "cli/command_line.hpp"
#include "cli/completion.hpp"
#include "cli/help.hpp"
#include "cli/program.hpp"
#include "core/error.hpp"
#include "pipeline/executor.hpp"

namespace warpix {
namespace {

int answer(const std::string& text) {
  writeStdout(text);
  return kExitOk;
}

int runChain(const std::vector<ChainLink>& links) {
  Pipeline pipeline = buildPipeline(links);
  if (!pipeline.sink) return answer(links.back().step->answer(pipeline.settings));
  Executor executor(std::move(pipeline));
  const int code = executor.run();
  // All output is written by now, and the system frees a GPU sooner than its streams and libraries do.
  if (executor.devices().gpuStarted()) std::_Exit(code);
  return code;
}

int runSteps(std::span<const std::string> words) {
  std::vector<ChainLink> links;
  for (;;) {
    const Command* command = findCommand(words[0]);
    if (command == nullptr) rejectCommand(words[0]);
    words = words.subspan(1);
    const size_t length = stepLength(*command, words);
    std::unique_ptr<Step> step = parseStep(*command, words.first(length));
    if (!step) return answer(commandHelp(*command));
    links.push_back({command, std::move(step)});
    if (length == words.size()) return runChain(links);
    words = words.subspan(length + 1);
    if (words.empty()) throw UsageError("'then' needs a command after it");
  }
}

int dispatch(std::vector<std::string> words) {
  if (words.empty()) {
    std::fputs(programHelp().c_str(), stderr);
    return kExitUsage;
  }
  if (words[0] == "--version") return answer("warpix " WARPIX_VERSION "\n");
  if (words[0] == "--complete") return answer(completeWords(std::span(words).subspan(1)));
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return answer(programHelp());
    words = {words[1], "--help"};
  }
  return runSteps(words);
}

}  // namespace
}  // namespace warpix

int main(int argc, char** argv) {
  using namespace warpix;
  try {
    occupyStandardDescriptors();
    allowManyOpenFiles();
    handleSignals();
    stopRestoringCudaContexts();
    return dispatch({argv + 1, argv + argc});
  } catch (const UsageError& error) {
    printProblem(error.what());
    return kExitUsage;
  } catch (const std::bad_alloc&) {
    printProblem("out of memory");
  } catch (const std::exception& error) {
    printProblem(error.what());
  }
  return kExitFailure;
}
