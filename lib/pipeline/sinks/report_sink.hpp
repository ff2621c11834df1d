// Commands that measure each input, and give records, tables or data files.
#pragma once

#include <functional>

#include "commands/command.hpp"
#include "commands/framework/page_reader.hpp"
#include "commands/framework/planning.hpp"

namespace warpix {

/// A format besides "json", which every such command has.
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

/// -o, --list, and -f with these choices, such as "json|csv|npy".
Options reportOptions(const std::string& formats);
/// Those and --draw, for a command that calls ReportTask::draw().
Options drawnReportOptions(const std::string& formats);

class ReportTask {
 public:
  ReportTask(Task& task, const ImageSteps& steps, std::string_view format, std::string drawingPath)
      : task_(task), steps_(steps), format_(format), drawingPath_(std::move(drawingPath)) {}

  Task& task() { return task_; }
  Record& record() { return task_.record(); }

  /// Whether earlier steps of a chain work on the input, which is then an image.
  bool followsSteps() const { return !steps_.empty(); }
  /// The input's pages, after those steps.
  PageReader openPages() const { return openPages(task_.open()); }
  PageReader openPages(ByteSource input) const { return {task_, steps_, std::move(input)}; }

  /// The name of the output's format.
  std::string_view format() const { return format_; }
  /// Whether anyone will see the record's fields.
  bool wantsRecord() const { return format_ == "json" || task_.settings().json; }
  /// Adds to this input's output in a format other than json: rows of the table, or the whole file.
  void write(std::string_view contents) { task_.text() += contents; }

  bool wantsDrawing() const { return !drawingPath_.empty(); }
  /// Writes the picture for --draw, from a host image.
  void draw(const Image& picture);

 private:
  Task& task_;
  const ImageSteps& steps_;
  std::string_view format_;
  std::string drawingPath_;
};

struct ReportJob {
  /// Runs on many threads at once.
  std::function<void(ReportTask&)> process;
  std::vector<ReportFormat> formats;
  /// For `-o dir/` without -f.
  std::string folderFormat = "json";
  ExtensionFilter reads = isImageExtension;
  /// If set, it turns the files that were found into the inputs, for files that hold several.
  std::function<std::vector<Input>(const std::vector<Input>&)> split;
};

/// The format that the command line chooses, for a command that must check it against its other flags.
std::string reportFormatName(const Arguments& arguments, const ReportJob& job);

/// Gives the exit code.
int runReportJob(Invocation& call, const ReportJob& job);

}  // namespace warpix
