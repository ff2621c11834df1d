#include <algorithm>

#include "apps/warpix/command_line.hpp"
#include "apps/warpix/help.hpp"
#include "commands/commands.hpp"
#include "commands/framework/chain.hpp"
#include "core/error.hpp"
#include "pipeline/process.hpp"

namespace warpix {
namespace {

int answer(const std::string& text) {
  writeStdout(text);
  return kExitOk;
}

int dispatch(std::vector<std::string> words) {
  const std::vector<Command> commands = allCommands();
  if (words.empty()) {
    std::fputs(programHelp(commands).c_str(), stderr);
    return kExitUsage;
  }
  if (words[0] == "--version") return answer("warpix " WARPIX_VERSION "\n");
  if (words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    if (words.size() == 1) return answer(programHelp(commands));
    words = {words[1], "--help"};
  }
  std::vector<ChainLink> links;
  for (auto name = words.begin();; ++name) {
    if (name == words.end()) throw UsageError("'then' needs a command after it");
    const auto command =
        std::find_if(commands.begin(), commands.end(), [&](const Command& c) { return c.name == *name; });
    if (command == commands.end()) throw UsageError("'{}' is not a command; see 'warpix --help'", *name);
    const auto end = name + 1 + ptrdiff_t(stepLength(*command, {name + 1, words.end()}));
    std::optional<Arguments> arguments = parseArguments(*command, {name + 1, end});
    if (!arguments) return answer(commandHelp(*command));
    links.push_back({&*command, std::move(*arguments)});
    if (end == words.end()) return runChain(std::move(links));
    name = end;
  }
}

}  // namespace
}  // namespace warpix

int main(int argc, char** argv) {
  using namespace warpix;
  try {
    occupyStandardDescriptors();
    handleSignals();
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
