// Records, tables or data files that say what was measured in each input.
#pragma once

#include "io/atomic_file.hpp"
#include "pipeline/pipeline.hpp"

namespace warpix {

/// A format besides "json".
struct ReportFormat {
  /// For -f.
  std::string name;
  std::string extension;
  /// If not empty, the format is a table with this first line, and many inputs can share one.
  std::string header;
  /// Never written to a terminal.
  bool binary = false;
  /// In a folder, a.jpg gives a.jpg.txt rather than a.txt.
  bool keepsInputExtension = false;
};

struct ReportOutput {
  /// A file or a folder. Nothing for stdout.
  std::optional<std::string> path;
  std::optional<std::string> format;
  /// Where pictures of the results go, if anywhere.
  std::optional<std::string> drawings;
};

class Report;
class ReportSink;

/// What a command measures. The functions that take a Report or a Page run on many threads at once.
struct Analysis {
  std::vector<ReportFormat> formats;
  /// For a folder, when no format is given.
  std::string folderFormat = "json";
  std::function<Demand(const Page&)> demand;
  /// The page is on the stream's device.
  std::function<void(Report&, Stream&, Image page)> measure;

  // The rest may be left out.
  /// Consumer::examine(), where the demand asks for it. `measure` gets the result from Result::finding.
  std::function<std::vector<std::any>(Stream&, std::span<const Image* const> pages)> examine;
  /// In place of `demand` and `measure`, for an analysis that keeps state from page to page.
  std::function<std::unique_ptr<Report>(const ReportSink&, Task&)> begin;
  /// Measures an input that is not to be decoded as an image, and says so.
  std::function<bool(Report&)> measureFile;
  ExtensionFilter reads = isImageExtension;
  /// Turns the files that were found into the inputs, for files that hold several.
  std::function<std::vector<Input>(const std::vector<Input>&, ThreadPool&)> split;
  /// For inputs that are pairs of images: the second's name, or "". Records and outputs then name both, and a
  /// table has the column `reference` after `file`.
  std::function<std::string(const Input&)> referenceOf;
  std::function<void(Executor&)> start;
  /// Checks the inputs, and may put them in another order.
  std::function<void(const Pipeline&, std::vector<Input>&)> arrange;
  Preview* preview = nullptr;
  /// If set, inputs have no records or rows of their own unless they fail. At the end it fills in the one
  /// record of all the others, and gives its rows of a table.
  std::function<std::string(Record&)> total;
  /// If not, "json" is no format, and the first of the others is the default everywhere.
  bool recordsHoldResults = true;
};

class ReportSink final : public Sink {
 public:
  ReportSink(const ReportOutput& output, Analysis analysis);

  const std::string& format() const { return format_.name; }

  bool resumes() const override { return !sharesTable(); }
  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override;
  void planOutputs(const Pipeline& pipeline, const std::vector<Input>& inputs, OutputPlan& plan) override;
  void start(Executor& executor, const std::vector<Input>& inputs) override;
  Preview* preview() override { return analysis_.preview; }
  bool takeFile(Task& task) const override;
  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override;
  std::vector<std::any> examine(Stream& stream, std::span<const Image* const> pages) const override {
    return analysis_.examine(stream, pages);
  }
  void emit(const Outcome& outcome, const RunSettings& settings) override;
  void finish(int exitCode) override;

 private:
  friend class Report;

  bool isJson() const { return format_.name == "json"; }
  /// Whether all inputs go into one table, in a file or on stdout.
  bool sharesTable() const { return !output_.isFolder() && (isJson() || !format_.header.empty()); }
  std::string referenceOf(const Input& input) const {
    return analysis_.referenceOf ? analysis_.referenceOf(input) : "";
  }
  /// The input's name, or a_to_b.jpg for the pair of a.jpg and b.jpg.
  std::string outputName(const Input& input) const;
  /// Empty unless the input has a file of its own.
  std::string ownPath(const Input& input) const;
  std::string drawingPath(const Input& input) const {
    return drawings_.pathFor(withExtension(outputName(input), "png"));
  }
  void put(std::string_view text) { table_ ? table_->write(text) : writeStdout(text); }
  std::string headerLine() const { return format_.header.empty() ? "" : format_.header + '\n'; }

  Analysis analysis_;
  Destination output_;
  Destination drawings_;
  ReportFormat format_;
  bool followsOperations_ = false;
  std::optional<AtomicFile> table_;
  bool printsRecords_ = false;
  bool started_ = false;
  bool anySucceeded_ = false;
};

/// What is being written of one input.
class Report : public Result {
 public:
  Report(const ReportSink& sink, Task& task) : sink_(sink), task_(task) {}

  Task& task() const { return task_; }
  Record& record() const { return task_.record(); }
  const std::string& format() const { return sink_.format(); }
  /// Whether operations work on the input first, which is then an image.
  bool followsOperations() const { return sink_.followsOperations_; }
  /// Whether anyone will see the record's fields.
  bool wantsRecord() const { return sink_.isJson() || task_.settings().json; }
  /// Adds to the output in a format other than json: rows of the table, or the whole file.
  void write(std::string_view contents) const { task_.text() += contents; }

  bool wantsDrawing() const { return !sink_.drawings_.isStdout(); }
  /// From a host image.
  void draw(const Image& picture) const;

  /// Warns of bands, since Analysis::measure works on luma.
  std::optional<Demand> plan(const PageTrace& trace) override;
  Demand afterExamination(Stream& stream, Image& page, const Metadata& metadata) override;
  void take(Stream& stream, Image page, const Metadata& /*metadata*/) override {
    sink_.analysis_.measure(*this, stream, std::move(page));
  }
  void finish() override;

 private:
  const ReportSink& sink_;
  Task& task_;
};

/// A JSON list of lists that reads like the rows of a CSV table: `fieldsOf(row)` gives numbers with commas
/// between.
template <class Row, class Fields>
std::string jsonRows(const std::vector<Row>& rows, Fields fieldsOf) {
  std::string json = "[";
  // Growing would leave its outgrown copies in every thread's heap.
  if (!rows.empty()) json.reserve(rows.size() * (fieldsOf(rows.back()).size() + 4));
  for (const Row& row : rows) json.append(json.size() == 1 ? "[" : ",[").append(fieldsOf(row)).append("]");
  json += ']';
  return json;
}

}  // namespace warpix
