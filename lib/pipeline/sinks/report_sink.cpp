#include "pipeline/sinks/report_sink.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/sinks/image_targets.hpp"
#include "vision/features/features.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {

ReportSink::ReportSink(const ReportOutput& output, Analysis analysis)
    : analysis_(std::move(analysis)), output_(output.path), drawings_(output.drawings) {
  std::vector<ReportFormat>& formats = analysis_.formats;
  if (analysis_.recordsHoldResults) formats.insert(formats.begin(), {"json", "json"});
  std::string extension = output_.isFile() ? extensionOf(output_.path()) : "";
  if (extension == "jsonl" || extension == "ndjson") extension = "json";
  if (extension == "yaml") extension = "yml";
  const std::string name =
      lowerCase(output.format.value_or(output_.isFolder() ? analysis_.folderFormat : formats[0].name));
  const ReportFormat* byName = nullptr;
  const ReportFormat* byExtension = nullptr;
  std::string names;
  for (const ReportFormat& format : formats) {
    if (format.name == name) byName = &format;
    if (format.extension == extension) byExtension = &format;
    names += (names.empty() ? "" : "|") + format.name;
  }
  if (byName == nullptr)
    throw UsageError("--format: expected one of {}, not '{}'", names, output.format.value_or(name));
  if (output.format && byExtension != nullptr && byExtension != byName)
    throw UsageError("-f {} contradicts the extension of {}", name, output_.path());
  if (!output.format && !extension.empty() && byExtension == nullptr)
    throw UsageError("{}: cannot tell the format from the extension; give -f {}", output_.path(), names);
  format_ = byExtension != nullptr ? *byExtension : *byName;

  if (analysis_.total && output_.isFolder()) throw UsageError("--total is one record; give -o a file");
  if (output.drawings && drawings_.isStdout())
    throw UsageError("--draw: expected a file or a folder, not '-'");
  if (drawings_.isFile()) writableFormat(extensionOf(drawings_.path()), drawings_.path());
}

std::vector<Input> ReportSink::findInputs(Pipeline& pipeline, ThreadPool& threads) {
  if (pipeline.copying()) throw UsageError("a chain that makes copies must end in a step that writes images");
  followsOperations_ = !pipeline.operations.empty();
  printsRecords_ = pipeline.settings.json && !output_.isStdout();
  std::vector<Input> inputs =
      pipeline.source.find(followsOperations_ ? isImageExtension : analysis_.reads, {output_, drawings_});
  if (analysis_.split) inputs = analysis_.split(inputs, threads);
  const auto isPair = [&](const Input& input) { return !referenceOf(input).empty(); };
  if (!format_.header.empty() && std::ranges::any_of(inputs, isPair))
    format_.header.insert(format_.header.find(','), ",reference");
  if (analysis_.arrange) analysis_.arrange(pipeline, inputs);
  if (!output_.isStdout()) return inputs;
  if (pipeline.settings.resume) throw UsageError("--resume needs -o with a file or a folder");
  if (pipeline.settings.json && !isJson()) throw UsageError("--json with -f {} needs -o", format_.name);
  if (!sharesTable() && inputs.size() > 1)
    throw UsageError("-f {} holds one input; give -o with a folder", format_.name);
  if (format_.binary && stdoutIsTerminal())
    throw UsageError("-f {} is never written to a terminal; give -o", format_.name);
  return inputs;
}

void ReportSink::planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& inputs,
                             OutputPlan& plan) {
  if (sharesTable()) plan.add(output_.path(), "the table");
  for (const Input& input : inputs) {
    plan.add(ownPath(input), input.path);
    plan.add(drawingPath(input), input.path);
  }
}

void ReportSink::start(Executor& executor, const std::vector<Input>& /*inputs*/) {
  if (analysis_.start) analysis_.start(executor);
  if (sharesTable() && output_.isFile() && !executor.settings().dryRun) table_.emplace(output_.path());
}

std::string ReportSink::outputName(const Input& input) const {
  std::string reference = referenceOf(input);
  if (reference.empty()) return input.name;
  reference.resize(withoutExtension(reference).size());
  std::ranges::replace_if(
      reference, [](char byte) { return byte == '/' || byte == '\0'; }, '_');
  // The extension is always there, so that a dot in the reference is not taken for its start.
  return fmt::format("{}_to_{}.{}", withoutExtension(input.name), reference, extensionOf(input.name));
}

std::string ReportSink::ownPath(const Input& input) const {
  if (sharesTable()) return "";
  const std::string name = outputName(input);
  return output_.pathFor(format_.keepsInputExtension ? name + '.' + format_.extension
                                                     : withExtension(name, format_.extension));
}

bool ReportSink::takeFile(Task& task) const {
  if (const std::string reference = referenceOf(task.input()); !reference.empty())
    task.record().set("reference", reference);
  const std::string path = ownPath(task.input());
  const std::string drawing = drawingPath(task.input());
  if (!sharesTable()) task.checkFrameOutput(output_, path);
  task.checkFrameOutput(drawings_, drawing);
  const bool done = task.isDone(path) && (drawing.empty() || task.isDone(drawing));
  if (done || task.settings().dryRun) {
    task.record().setStatus(Status::Skipped);
    if (!path.empty()) task.record().set("output", path);
    if (!done) task.announce(sharesTable() ? output_.path() : path);
    return true;
  }
  Report report(*this, task);
  if (!analysis_.measureFile || !analysis_.measureFile(report)) return false;
  report.finish();
  return true;
}

std::unique_ptr<Result> ReportSink::open(Task& task, std::optional<int> /*copy*/,
                                         const ImageFormat& /*inputFormat*/) {
  return analysis_.begin ? analysis_.begin(*this, task) : std::make_unique<Report>(*this, task);
}

void ReportSink::emit(const Outcome& outcome, const RunSettings& settings) {
  if (settings.dryRun) return writeStdout(settings.json ? outcome.record.line() : outcome.text);
  const bool failed = outcome.record.status() == Status::Error;
  if (sharesTable() && !std::exchange(started_, true)) put(headerLine());
  anySucceeded_ = anySucceeded_ || !failed;
  if (analysis_.total && !failed) return;
  put(sharesTable() && isJson() && failed ? outcome.record.line() : outcome.text);
  if (printsRecords_) writeStdout(outcome.record.line());
}

void ReportSink::finish(int exitCode) {
  if (analysis_.total && anySucceeded_) {
    Record total("total");
    const std::string rows = analysis_.total(total);
    put(isJson() ? total.line() : rows);
    if (printsRecords_) writeStdout(total.line());
  }
  // A run that has nothing to show leaves an older table alone.
  if (!table_ || (!anySucceeded_ && exitCode == kExitFailure && !isJson())) return;
  if (table_->size() == 0) table_->write(headerLine());
  table_->commit();
}

std::optional<Demand> Report::plan(const PageTrace& trace) {
  task_.warn(record(), lumaWarnings(trace.page.shape));
  return sink_.analysis_.demand(trace.page);
}

/// Drawings are made in turn, in the memory that the pyramids had.
Demand Report::afterExamination(Stream& /*stream*/, Image& page, const Metadata& /*metadata*/) {
  return {.pyramidBytes = wantsDrawing() ? pyramidBytes(page.shape(), FeatureMethod::Sift) : 0};
}

void Report::draw(const Image& picture) const {
  const ScopedTimer timer(task_.profile(), "write drawing");
  const std::string path = sink_.drawingPath(task_.input());
  task_.write(path, encodeImage(picture, *findImageFormat(extensionOf(path)), task_.threads()));
}

void Report::finish() {
  if (sink_.isJson()) task_.text() = record().line();
  const std::string path = sink_.ownPath(task_.input());
  if (path.empty() || (task_.text().empty() && sink_.format_.header.empty())) return;
  const ScopedTimer timer(task_.profile(), "write");
  task_.write(path, sink_.headerLine() + std::exchange(task_.text(), {}));
  record().set("output", path);
}

}  // namespace warpix
