#include "commands/framework/image_task.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "vision/convert.hpp"

namespace warpix {

std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view flag) {
  const auto count = int(values.size());
  const float white = whiteOf(shape.type);
  // A colour whose three values are equal also suits a grey image.
  const bool grey =
      count >= 3 && values[0] == values[1] && values[1] == values[2] && shape.colourChannels() == 1;
  std::array<float, 4> result = {};
  for (int c = 0; c < shape.channels; ++c) {
    const bool isAlpha = c == shape.colourChannels();
    double value = values[0];
    if (count == shape.channels || count == shape.colourChannels() || grey) {
      if (count > 1) value = !isAlpha ? values[c] : count % 2 == 0 ? values.back() : white;
    } else if (count != 1) {
      throw Error("{} has {} values, which do not suit a {} image", flag, count, describe(shape));
    }
    const bool fits =
        shape.type == SampleType::F32 ? !std::isinf(float(value)) : value >= 0 && value <= white;
    if (!fits) throw Error("{} {} is outside the range of this {} image", flag, value, depthName(shape.type));
    result.at(c) = float(value);
  }
  return result;
}

ImageTask::ImageTask(Task& task, ImageReader& reader, const ImageFormat& outputFormat, std::string outputPath,
                     ImageStorage storage, bool skipped)
    : task_(task),
      reader_(reader),
      outputFormat_(outputFormat),
      outputPath_(std::move(outputPath)),
      storage_(std::move(storage)),
      skipped_(skipped) {
  storage_.write.pageCount = reader.pageCount();
  // Pages flow out one by one, so that a long clip or a deep volume is never held whole.
  if (outputPath_.empty() && !skipped && reader.pageCount() > 1 && !seeksWhileWriting(outputFormat))
    task.takeStdout();
}

void ImageTask::applyToPages(const PagePlanner& planner) {
  for (int page = 0; page < reader_.pageCount(); ++page) {
    const ImageShape input = reader_.shape();
    const PagePlan plan = planner(input);
    checkPixelLimit("the result", plan.output.width, plan.output.height, task_.settings().read.maxPixels);
    if (page == 0) describe(input, plan.output, plan.matrix);
    if (skipped_) return;
    // Each side is held twice at worst: as pixels, and encoded or converted.
    task_.reserve(2 * (input.storageBytes() + plan.output.storageBytes()) + plan.scratchBytes);
    Stream& stream = task_.stream((plan.cpuSeconds + codecSeconds(plan.output)) * reader_.pageCount());
    Image result = plan.apply(stream, readPage(stream));
    writePage(stream, std::move(result));
  }
}

void ImageTask::describe(const ImageShape& input, const ImageShape& output,
                         const std::optional<Matrix3>& matrix) {
  Record& record = task_.record();
  record.set("output", outputPath_);
  record.set("size", std::array{input.width, input.height});
  record.set("output_size", std::array{output.width, output.height});
  if (matrix) record.set("matrix", matrix->normalized().values);
  if (reader_.pageCount() > 1) record.set("pages", reader_.pageCount());
}

double ImageTask::codecSeconds(const ImageShape& output) {
  constexpr double kEncodingSecondsPerByte = 2e-9;
  const size_t bytes = encodesOnDevice(outputFormat_, storage_.write, output) ? output.storageBytes() : 0;
  return task_.decodingSeconds(reader_) + kEncodingSecondsPerByte * double(bytes);
}

Image ImageTask::readPage(Stream& stream) { return task_.readPage(reader_, stream); }

void ImageTask::writePage(Stream& stream, Image page) {
  if (!storage_.background.empty() && page.shape().hasAlpha() && storage_.write.vectorComponents == 0) {
    const ImageShape flat{page.width(), page.height(), page.shape().colourChannels(), page.type()};
    const std::array<float, 4> colour = channelValues(storage_.background, flat, "--background");
    page = flattenAlpha(stream, page, {colour[0], colour[1], colour[2]});
  }
  if (storage_.depth && *storage_.depth != page.type()) page = convertDepth(stream, page, *storage_.depth);
  if (!encodesOnDevice(outputFormat_, storage_.write, page.shape())) page = stream.toHost(std::move(page));

  const ScopedTimer timer(task_.profile(), "encode and write");
  if (!writer_) writer_.emplace(outputFormat_, sink(), storage_.write, task_.threads());
  Metadata metadata = reader_.metadata();
  if (!storage_.keepsColours) metadata.icc.clear();
  if (page.onHost()) return writer_->write(page, metadata);
  writer_->writeOnDevice(stream, page, metadata);
}

Sink& ImageTask::sink() {
  if (task_.holdsStdout()) return stdout_;
  if (outputPath_.empty()) return memory_;
  return file_.emplace(outputPath_);
}

void ImageTask::finish() {
  if (!writer_) return;
  const ScopedTimer timer(task_.profile(), "close and rename");
  writer_->finish();
  if (file_) {
    file_->commit();
  } else {
    task_.text() = memory_.take();
  }
}

}  // namespace warpix
