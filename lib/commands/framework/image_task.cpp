#include "commands/framework/image_task.hpp"

#include <algorithm>

namespace warpix {

ImageTask::ImageTask(Task& task, PageReader& pages, const ImageFormat& outputFormat, std::string outputPath,
                     ImageStorage storage, bool skipped)
    : task_(task),
      pages_(pages),
      outputFormat_(outputFormat),
      outputPath_(std::move(outputPath)),
      storage_(std::move(storage)),
      skipped_(skipped) {
  storage_.write.pageCount = pages.pageCount();
}

void ImageTask::applyToPages(const PagePlanner& planner) {
  std::vector<std::array<double, 9>> matrices;
  for (int index = 0; index < pages_.pageCount(); ++index) {
    const Page page = pages_.page();
    const PagePlan plan = planner ? planner(page) : PagePlan{page};
    checkPixelLimit("the result", plan.output.width, plan.output.height, task_.settings().read.maxPixels);
    PageTrace trace = pages_.trace();
    trace.add(plan);
    if (index == 0) describe(trace);
    if (const std::optional<Matrix3> matrix = trace.matrix()) matrices.push_back(matrix->values);
    if (skipped_) {
      pages_.skip();
      continue;
    }
    // The result is held twice at worst: as pixels, and encoded or converted.
    Stream& stream = pages_.prepare(2 * plan.output.storageBytes() + plan.scratchBytes,
                                    plan.cpuSeconds + encodingSeconds(plan.output));
    Image result = pages_.read(stream);
    if (plan.apply) result = plan.apply(stream, result);
    writePage(stream, std::move(result));
  }
  if (std::ranges::adjacent_find(matrices, std::not_equal_to()) != matrices.end())
    task_.record().set("page_matrices", matrices);
}

void ImageTask::describe(const PageTrace& trace) {
  Record& record = task_.record();
  record.set("output", outputPath_);
  record.set("size", std::array{trace.input.width, trace.input.height});
  record.set("output_size", std::array{trace.output.width, trace.output.height});
  if (const std::optional<Matrix3> matrix = trace.matrix()) record.set("matrix", matrix->values);
  if (const std::optional<Polygon> visible = trace.visible()) {
    std::vector<std::array<double, 2>> vertices;
    for (const Point& vertex : *visible) vertices.push_back({vertex.x, vertex.y});
    record.set("visible", vertices);
  }
  if (pages_.pageCount() > 1) record.set("pages", pages_.pageCount());
}

double ImageTask::encodingSeconds(const ImageShape& output) const {
  constexpr double kSecondsPerByte = 2e-9;
  const bool onDevice = encodesOnDevice(outputFormat_, storage_.write, storage_.converted(output));
  return onDevice ? kSecondsPerByte * double(output.storageBytes()) : 0;
}

void ImageTask::writePage(Stream& stream, Image page) {
  page = storage_.converted(stream, std::move(page));
  Metadata metadata = pages_.metadata();
  if (!storage_.keepsColours) metadata.icc.clear();
  if (!metadata.palette.empty() || !encodesOnDevice(outputFormat_, storage_.write, page.shape()))
    page = stream.toHost(std::move(page));

  const ScopedTimer timer(task_.profile(), "encode and write");
  if (page.onHost()) {
    if (!writer_) writer_.emplace(outputFormat_, sink(), storage_.write, task_.threads());
    return writer_->write(page, metadata);
  }
  const PageToEncode only{&page, &metadata};
  encodeOnDevice(stream, outputFormat_, storage_.write, {&only, 1},
                 [&](size_t, std::span<const ByteSpan> pieces) {
                   ByteSink& to = sink();
                   for (const ByteSpan piece : pieces) to.write(piece);
                 });
}

ByteSink& ImageTask::sink() {
  if (task_.holdsStdout()) {
    task_.beginPrinting();
    return stdout_;
  }
  if (outputPath_.empty()) return memory_;
  return file_.emplace(outputPath_);
}

void ImageTask::finish() {
  if (!writer_ && !file_ && memory_.size() == 0) return;
  const ScopedTimer timer(task_.profile(), "close and rename");
  if (writer_) writer_->finish();
  if (file_) {
    file_->commit();
  } else {
    task_.text() = task_.text().empty() ? memory_.take() : std::move(task_.text()) + memory_.take();
  }
}

}  // namespace warpix
