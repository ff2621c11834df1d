#include "commands/framework/planning.hpp"

#include <algorithm>

#include "commands/framework/image_step.hpp"
#include "core/error.hpp"
#include "io/atomic_file.hpp"
#include "pipeline/process.hpp"

namespace warpix {

Options inputOutputOptions(const std::string& outputHelp, const std::string& outputValue) {
  return forWholeChain({{"--output", outputValue, outputHelp, "", "-o"},
                        {.name = "--list",
                         .value = "FILE|-",
                         .help = "More inputs, separated by newlines or NULs",
                         .readsFile = true}});
}

bool isImageExtension(std::string_view extension) { return findImageFormat(extension) != nullptr; }

std::vector<Input> inputsOf(const Invocation& call, const ExtensionFilter& reads,
                            const std::vector<Destination>& destinations) {
  InputSearch search{call.arguments.inputs(), call.arguments.optionalText("--list"), reads};
  const std::vector<std::string> filesRead = call.arguments.filesRead();
  const auto flagsOnStdin = std::count(filesRead.begin(), filesRead.end(), "-");
  if (search.arguments.empty() && !search.list) {
    if (stdinIsTerminal() || flagsOnStdin != 0) throw UsageError("no inputs: name files or folders");
    search.arguments.emplace_back("-");
  }
  if (flagsOnStdin + std::count(search.arguments.begin(), search.arguments.end(), "-") > 1) {
    throw UsageError("stdin (-) can be read only once");
  }
  for (const Destination& destination : destinations) {
    if (destination.isFolder()) search.outputFolders.push_back(destination.path());
  }
  std::vector<Input> inputs = findInputs(search);
  if (inputs.empty()) {
    throw UsageError("no inputs: {} has no file that this command reads",
                     search.arguments.empty() ? "the list" : search.arguments.front());
  }
  return inputs;
}

std::vector<Input> missingInputs(const Invocation& call, const std::vector<Input>& inputs) {
  std::vector<Input> missing = call.steps.join(inputs);
  const bool oneFile = inputs.size() == 1 && call.arguments.inputs() == std::vector{inputs[0].path};
  if (oneFile || std::ranges::any_of(inputs, &Input::isStdin)) missing.clear();
  return missing;
}

void settleOutputs(const Invocation& call, OutputPlan& plan) {
  const std::vector<std::string> folders = plan.check();
  if (!call.settings().resume || call.settings().dryRun) return;
  for (const std::string& folder : folders) removeStaleTemporaries(folder);
}

void checkFrameOutput(const Task& task, const OutputPlan& plan, const Destination& destination,
                      const std::string& path) {
  if (!task.input().isStdin()) return;
  if (destination.isFile() && task.index() != 0) {
    throw Error("{} holds the first frame alone; write a stream to a folder or to stdout", path);
  }
  if (plan.isInput(path)) throw Error("its output {} is also an input", path);
}

void forEachCopy(Task& task, const std::vector<std::optional<int>>& copies,
                 const std::function<void(std::optional<int>)>& make) {
  Record& record = task.record();
  bool madeAny = false;
  for (const std::optional<int>& copy : copies) {
    if (&copy != &copies.front()) {
      // The runner prints the last record, after this text.
      if (task.settings().json) task.text() += record.line();
      record = Record(task.input().name);
    }
    if (copy) record.set("copy", *copy);
    try {
      make(copy);
    } catch (const DeviceError&) {
      throw;
    } catch (const Error& error) {
      if (!copy || &copy == &copies.front()) throw;
      // Throwing would drop the records of the copies that exist.
      record = Record(task.input().name);
      record.set("copy", *copy);
      return record.setStatus(Status::Error, fmt::format("copy {}: {}", *copy, error.what()));
    }
    if (record.status() == Status::NoModel) return;
    madeAny = madeAny || record.status() == Status::Ok;
  }
  // The summary counts inputs, and one is skipped only if all its copies are.
  if (madeAny && !task.settings().json) record.setStatus(Status::Ok);
}

bool skipsOutput(Task& task, const std::string& output) {
  const bool done = task.settings().resume && isUpToDate(output, task.input());
  if (!done) announceDryRun(task, output);
  if (!done && !task.settings().dryRun) return false;
  task.record().setStatus(Status::Skipped);
  return true;
}

void announceDryRun(Task& task, const std::string& output) {
  if (!task.settings().dryRun || task.settings().json) return;
  task.text() +=
      fmt::format("{} -> {}\n", printable(task.input().path), output.empty() ? "stdout" : printable(output));
}

}  // namespace warpix
