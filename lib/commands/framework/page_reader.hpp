// The pages of one input as the image steps of a run leave them, without their leaving the device.
#pragma once

#include "commands/framework/image_step.hpp"
#include "formats/image/image_file.hpp"
#include "pipeline/executor.hpp"
#include "vision/geometry/polygon.hpp"

namespace warpix {

/// Where a page has been.
struct PageTrace {
  Size input;
  Size output;
  /// Of the steps that have a matrix, in order.
  std::vector<Canvas> moves;

  void add(const PagePlan& plan);
  /// From the input to the output: the product of the moves, if there are any.
  std::optional<Matrix3> matrix() const;
  /// The part of the output that shows the input, if earlier moves cut off some that matrix() puts there.
  std::optional<Polygon> visible() const;
};

class PageReader {
 public:
  /// Reads headers only. `source` holds the task's input.
  PageReader(Task& task, const ImageSteps& steps, ByteSource source);

  /// The input's own.
  const ImageFormat& format() const { return file_->format(); }
  int pageCount() const { return file_->pageCount(); }

  /// Starts again at the first page, for another copy. A lone page is decoded only once.
  void startCopy(std::optional<int> copy);
  /// Another reader of the same copy, at its first page.
  PageReader reopened() const;

  // These are about the next page, and are known without decoding it.
  Page page();
  PageTrace trace();

  /// Reserves memory and chooses the device, for the next page and the caller's own work on it.
  /// `cpuSeconds` is as for Task::stream, for one page.
  Stream& prepare(uint64_t bytes, double cpuSeconds);
  /// The next page, on the stream's device.
  Image read(Stream& stream);
  /// Passes over a page of a file that is not going to be read. The next is taken to have the same shape.
  void skip();

  /// Of the page that was read last.
  Metadata metadata() const;
  /// Whether a step that measures has been planned.
  bool measured() const { return measured_; }

 private:
  /// What the step at this place gets, once those before it are planned.
  Page pageAt(size_t place) const;
  void planSteps();
  Image applySteps(Stream& stream, Image image, size_t begin, size_t end) const;

  Task& task_;
  const ImageSteps& steps_;
  std::optional<ImageReader> file_;
  size_t results_;
  std::optional<int> copy_;
  int index_ = 0;
  std::optional<ImageShape> stored_;
  std::vector<PagePlan> plans_;
  /// What the step that makes copies starts from.
  std::optional<Image> original_;
  uint64_t reserved_ = 0;
  bool measured_ = false;
};

}  // namespace warpix
