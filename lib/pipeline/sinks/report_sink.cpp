#include "pipeline/sinks/report_sink.hpp"

#include "core/error.hpp"
#include "pipeline/process.hpp"
#include "pipeline/sinks/image_sink.hpp"

namespace warpix {
namespace {

ReportFormat reportFormatOf(const Arguments& arguments, const ReportJob& job,
                            const Destination& destination) {
  std::vector<ReportFormat> formats = {{"json", "json"}};
  formats.insert(formats.end(), job.formats.begin(), job.formats.end());
  std::string extension = destination.isFile() ? extensionOf(destination.path()) : "";
  if (extension == "jsonl" || extension == "ndjson") extension = "json";
  if (extension == "yaml") extension = "yml";
  const bool asked = arguments.has("--format");
  const std::string name = asked                    ? lowerCase(arguments.text("--format"))
                           : destination.isFolder() ? job.folderFormat
                                                    : "json";

  const ReportFormat* byName = nullptr;
  const ReportFormat* byExtension = nullptr;
  std::string names;
  for (const ReportFormat& format : formats) {
    if (format.name == name) byName = &format;
    if (format.extension == extension) byExtension = &format;
    names += (names.empty() ? "" : "|") + format.name;
  }
  if (byName == nullptr) arguments.reject("--format", "one of " + names);
  if (asked && byExtension != nullptr && byExtension != byName) {
    throw UsageError("-f {} contradicts the extension of {}", name, destination.path());
  }
  if (asked || extension.empty()) return *byName;
  if (byExtension == nullptr)
    throw UsageError("{}: cannot tell the format from the extension; give -f {}", destination.path(), names);
  return *byExtension;
}

class ReportRun {
 public:
  ReportRun(Invocation& call, const ReportJob& job)
      : settings_(call.settings()),
        steps_(call.steps),
        job_(job),
        output_(call.arguments.optionalText("--output")),
        drawings_(call.arguments.has("--draw") ? call.arguments.optionalText("--draw") : std::nullopt),
        format_(reportFormatOf(call.arguments, job, output_)),
        isJson_(format_.name == "json"),
        shared_(!output_.isFolder() && (isJson_ || !format_.header.empty())),
        inputs_(inputsOf(call, steps_.empty() ? job.reads : isImageExtension, {output_, drawings_})),
        plan_(inputs_, call.arguments.filesRead()) {
    if (call.arguments.has("--draw") && drawings_.isStdout())
      call.arguments.reject("--draw", "a file or a folder");
    if (drawings_.isFile()) writableFormat(extensionOf(drawings_.path()), drawings_.path());
    if (steps_.copying()) throw UsageError("a chain that makes copies must end in a step that writes images");
    if (job.split) inputs_ = job.split(inputs_);
    if (output_.isStdout()) checkStdout();
    if (shared_) plan_.add(output_.path(), "the table");
    for (const Input& input : inputs_) {
      if (!shared_) plan_.add(outputPath(input), input.path);
      plan_.add(drawingPath(input), input.path);
    }
    settleOutputs(call, plan_);
    for (Input& missing : missingInputs(call, inputs_)) inputs_.push_back(std::move(missing));
  }

  int run(Runner& runner) {
    if (shared_ && output_.isFile() && !settings_.dryRun) table_.emplace(output_.path());
    const int code = runner.run(
        std::move(inputs_), [this](Task& task) { process(task); },
        [this](const Outcome& outcome) { emit(outcome); });
    // A run that has nothing to show leaves an older table alone.
    if (table_ && (anySucceeded_ || code != kExitFailure || isJson_)) {
      if (table_->size() == 0) table_->write(headerLine());
      table_->commit();
    }
    return code;
  }

 private:
  void checkStdout() const {
    if (settings_.resume) throw UsageError("--resume needs -o with a file or a folder");
    if (settings_.json && !isJson_) throw UsageError("--json with -f {} needs -o", format_.name);
    if (!shared_ && inputs_.size() > 1)
      throw UsageError("-f {} holds one input; give -o with a folder", format_.name);
    if (format_.binary && stdoutIsTerminal())
      throw UsageError("-f {} is never written to a terminal; give -o", format_.name);
  }

  std::string outputPath(const Input& input) const {
    return output_.pathFor(format_.keepsInputExtension ? input.name + '.' + format_.extension
                                                       : withExtension(input.name, format_.extension));
  }

  std::string drawingPath(const Input& input) const {
    return drawings_.pathFor(withExtension(input.name, "png"));
  }

  std::string headerLine() const { return format_.header.empty() ? "" : format_.header + '\n'; }

  void process(Task& task) const {
    const std::string path = outputPath(task.input());
    const std::string drawing = drawingPath(task.input());
    if (!shared_) checkFrameOutput(task, plan_, output_, path);
    checkFrameOutput(task, plan_, drawings_, drawing);
    const bool ownFile = !shared_ && !path.empty();
    const bool done = settings_.resume && ownFile && isUpToDate(path, task.input()) &&
                      (drawing.empty() || isUpToDate(drawing, task.input()));
    if (done || settings_.dryRun) {
      task.record().setStatus(Status::Skipped);
      if (ownFile) task.record().set("output", path);
      if (!done) announceDryRun(task, path);
      return;
    }
    ReportTask report(task, steps_, format_.name, drawing);
    job_.process(report);
    if (isJson_) task.text() = task.record().line();
    if (!ownFile || (task.text().empty() && format_.header.empty())) return;
    const ScopedTimer timer(task.profile(), "write");
    writeFileAtomically(path, headerLine() + std::exchange(task.text(), {}));
    task.record().set("output", path);
  }

  void emit(const Outcome& outcome) {
    const bool failed = outcome.record.status() == Status::Error;
    if (settings_.dryRun) return writeStdout(settings_.json ? outcome.record.line() : outcome.text);
    const auto put = [&](std::string_view text) { table_ ? table_->write(text) : writeStdout(text); };
    if (shared_ && !std::exchange(started_, true)) put(headerLine());
    put(shared_ && isJson_ && failed ? outcome.record.line() : outcome.text);
    if (settings_.json && !output_.isStdout()) writeStdout(outcome.record.line());
    anySucceeded_ = anySucceeded_ || !failed;
  }

  const RunSettings& settings_;
  const ImageSteps& steps_;
  const ReportJob& job_;
  Destination output_;
  Destination drawings_;
  ReportFormat format_;
  bool isJson_;
  bool shared_;  // All inputs go into one table, in a file or on stdout.
  std::vector<Input> inputs_;
  OutputPlan plan_;
  std::optional<AtomicFile> table_;
  bool started_ = false;
  bool anySucceeded_ = false;
};

}  // namespace

Options reportOptions(const std::string& formats) {
  return inputOutputOptions("One file, or a folder with one file per input (default: stdout)") +
         forWholeChain({{"--format", formats, "The output's format", "", "-f"}});
}

Options drawnReportOptions(const std::string& formats) {
  return reportOptions(formats) + Options{{"--draw", "FILE|dir/", "Also write a picture of the result"}};
}

void ReportTask::draw(const Image& picture) {
  const ScopedTimer timer(task_.profile(), "write drawing");
  AtomicFile file(drawingPath_);
  ImageWriter writer(*findImageFormat(extensionOf(drawingPath_)), file, {}, task_.threads());
  writer.write(picture);
  writer.finish();
  file.commit();
}

std::string reportFormatName(const Arguments& arguments, const ReportJob& job) {
  return reportFormatOf(arguments, job, Destination(arguments.optionalText("--output"))).name;
}

int runReportJob(Invocation& call, const ReportJob& job) { return ReportRun(call, job).run(call.runner); }

}  // namespace warpix
