// One image on its way from an input to its output.
#pragma once

#include "commands/framework/image_storage.hpp"
#include "commands/framework/page_reader.hpp"
#include "io/atomic_file.hpp"
#include "pipeline/process.hpp"

namespace warpix {

/// Only a command that does more than an ImageStep can needs it.
class ImageTask {
 public:
  /// `outputPath` is empty for stdout.
  ImageTask(Task& task, PageReader& pages, const ImageFormat& outputFormat, std::string outputPath,
            ImageStorage storage, bool skipped);

  Task& task() { return task_; }
  PageReader& pages() { return pages_; }
  const ImageFormat& outputFormat() const { return outputFormat_; }
  /// A command may change this until it writes its first page.
  ImageStorage& storage() { return storage_; }
  /// Under --resume or --dry-run: fill in the record, and write nothing.
  bool skipped() const { return skipped_; }

  /// Reads and writes each page, after a further step if there is a planner, and fills in the record.
  void applyToPages(const PagePlanner& planner);

  /// Puts the sizes and the matrix of the first page into the record.
  void describe(const PageTrace& trace);
  /// Applies --background and --depth to an image on the stream's device, and encodes it.
  void writePage(Stream& stream, Image page);

  /// Completes the output, if any page was written. The job calls it.
  void finish();

 private:
  /// Roughly what the GPU's encoders would spare one core.
  double encodingSeconds(const ImageShape& output) const;
  ByteSink& sink();

  Task& task_;
  PageReader& pages_;
  const ImageFormat& outputFormat_;
  std::string outputPath_;
  ImageStorage storage_;
  bool skipped_;
  std::optional<AtomicFile> file_;
  MemorySink memory_;
  StdoutSink stdout_;
  std::optional<ImageWriter> writer_;
};

}  // namespace warpix
