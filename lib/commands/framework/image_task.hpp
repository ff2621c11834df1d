// One input image on its way through a command to its output.
#pragma once

#include <functional>
#include <optional>

#include "core/matrix3.hpp"
#include "io/atomic_file.hpp"
#include "io/image_file.hpp"
#include "pipeline/process.hpp"
#include "pipeline/runner.hpp"

namespace warpix {

/// How the command line asks for results to be stored.
struct ImageStorage {
  WriteOptions write;
  std::optional<SampleType> depth;
  /// Empty, or one or three values.
  std::vector<double> background;
  /// Whether an ICC profile still describes the results.
  bool keepsColours = true;
};

/// What a command will do to one page, worked out from its shape alone.
struct PagePlan {
  ImageShape output;
  /// For the record.
  std::optional<Matrix3> matrix;
  /// Memory that `apply` needs besides its input and its result.
  uint64_t scratchBytes = 0;
  /// A rough figure for `apply` on one core.
  double cpuSeconds = 0;
  /// Both images are on the stream's device.
  std::function<Image(Stream&, Image)> apply;
};

using PagePlanner = std::function<PagePlan(const ImageShape& page)>;

/// Most commands only call applyToPages().
class ImageTask {
 public:
  /// `outputPath` is empty for stdout.
  ImageTask(Task& task, ImageReader& reader, const ImageFormat& outputFormat, std::string outputPath,
            ImageStorage storage, bool skipped);

  Task& task() { return task_; }
  ImageReader& reader() { return reader_; }
  const ImageFormat& outputFormat() const { return outputFormat_; }
  /// A command may change this until it writes its first page.
  ImageStorage& storage() { return storage_; }
  /// Under --resume or --dry-run: fill in the record, and write nothing.
  bool skipped() const { return skipped_; }

  /// Plans, reads, processes and writes each page, and fills in the record from the first.
  void applyToPages(const PagePlanner& planner);

  /// Puts the sizes and the matrix into the record.
  void describe(const ImageShape& input, const ImageShape& output, const std::optional<Matrix3>& matrix = {});
  /// The next page, on the stream's device. Reserve memory first.
  Image readPage(Stream& stream);
  /// Applies --background and --depth to an image on the stream's device, and encodes it.
  void writePage(Stream& stream, Image page);

  /// Completes the output, if any page was written. The job calls it.
  void finish();

 private:
  /// Roughly what the GPU's codecs would spare one core on the next page.
  double codecSeconds(const ImageShape& output);
  Sink& sink();

  Task& task_;
  ImageReader& reader_;
  const ImageFormat& outputFormat_;
  std::string outputPath_;
  ImageStorage storage_;
  bool skipped_;
  std::optional<AtomicFile> file_;
  MemorySink memory_;
  StdoutSink stdout_;
  std::optional<ImageWriter> writer_;
};

/// A command line's values for the channels of an image: one for all, one for each, or one for each colour,
/// and then alpha is opaque. Values that the image cannot hold are an Error that names `flag`.
std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view flag);

}  // namespace warpix
