#include "pipeline/sinks/image_sink.hpp"

#include <algorithm>

namespace warpix {
namespace {

/// About what libjpeg-turbo and the fast PNG encoder take on one core.
constexpr double kEncodingSecondsPerByte = 2e-9;
/// An estimate of a core's time for a byte that goes to the GPU or comes back.
constexpr double kTransferSecondsPerByte = 0.5e-9;
/// A choice: a PNG that is compressed more than this is taken for a mask or a drawing.
constexpr uint64_t kFlatPngRatio = 24;

bool isLossy(const ImageFormat& format, const WriteOptions& options) {
  const std::string_view name = nameOf(format);
  return name == "jpg" || name == "hdr" || (name == "webp" && options.quality);
}

/// NPY does not say what its last channel is, so it may be read back as something else. Four floats tell by
/// their values.
Warnings lastChannelWarnings(const ImageFormat& format, const ImageShape& shape, const ReadOptions& read) {
  const bool floats = shape.type == SampleType::F32;
  if (nameOf(format) != "npy" || read.lastChannel != LastChannel::Auto || shape.components != 1) return {};
  if (shape.kind == ChannelKind::Numbers && !floats && (shape.channels == 2 || shape.channels == 4))
    return {Warning(
        "npy cannot say that the last band is no alpha; read it with --last-channel data, or write tif")};
  if (shape.kind == ChannelKind::Colour && floats && shape.channels == 2)
    return {Warning(
        "npy cannot say that the second channel is alpha; read it with --last-channel alpha, or write tif")};
  return {};
}

}  // namespace

std::vector<Input> ImageSink::findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) {
  std::vector<Input> inputs = pipeline.source.find(isImageExtension, {targets_.destination()});
  targets_.checkDestination(pipeline.settings);
  return inputs;
}

void ImageSink::planOutputs(const Pipeline& pipeline, const std::vector<Input>& inputs, OutputPlan& plan) {
  if (pipeline.cutsTiles()) plan.identifyInputs();
  for (const Input& input : inputs) {
    const std::vector<std::optional<Copy>> copies = pipeline.copiesOf(input.name);
    if ((copies.size() > 1 || pipeline.cutsTiles()) && targets_.destination().isFile())
      throw UsageError("{} holds one image; give -o a folder for the copies", targets_.destination().path());
    for (const std::optional<Copy>& copy : copies)
      plan.add(targets_.pathForFile(nameOfCopy(input.name, copy)), input.path);
  }
}

std::unique_ptr<Result> ImageSink::open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) {
  return std::make_unique<ImageFile>(*this, task, copy, inputFormat);
}

ImageFile::ImageFile(const ImageSink& sink, Task& task, std::optional<int> copy,
                     const ImageFormat& inputFormat)
    : task_(task),
      record_(task.record()),
      isCopy_(copy.has_value()),
      fromPng_(nameOf(inputFormat) == "png"),
      format_(sink.targets_.formatFor(inputFormat)),
      options_(sink.write_),
      change_{.strip = sink.strip_} {
  const std::string& name = task.resultName();
  path_ = task.input().isStdin() ? sink.targets_.pathForFrame(name, inputFormat)
                                 : sink.targets_.pathForFile(name);
  task.checkFrameOutput(sink.targets_.destination(), path_);
  skipped_ = task.skips(path_);
}

std::optional<OutputLimits> ImageFile::limits() const {
  if (format_ == nullptr) return OutputLimits();
  const std::string_view name = nameOf(*format_);
  return OutputLimits{name, holdsExactFloats(*format_), name == "pfm" || name == "hdr"};
}

std::optional<Demand> ImageFile::plan(const PageTrace& trace) {
  const ImageShape& shape = trace.page.shape;
  if (trace.page.index == 0) {
    begin(trace.page);
    describe(trace);
  }
  if (const std::optional<Matrix3> matrix = trace.matrix(); matrix && !trace.camera)
    matrices_.push_back(matrix->values);
  checkFits(*format_, options_, shape);
  task_.warn(record_, lastChannelWarnings(*format_, shape, task_.settings().read));
  if (skipped_) return std::nullopt;
  change_ = {trace.input,
             shape,
             trace.matrix().value_or(Matrix3()),
             trace.changesPixels,
             trace.page.count,
             trace.page.count,
             format_,
             change_.strip,
             trace.keepsUnits,
             trace.keepsColourSpace};
  Demand demand{writingBytes(shape)};
  if (!encodesOnDevice(*format_, options_, shape)) return demand;
  demand.cpuSeconds = kEncodingSecondsPerByte * double(shape.storageBytes());
  // A flat PNG is decoded and compressed on the host, so a GPU spares neither and adds two transfers.
  const uint64_t inputBytes = trace.input.storageBytes();
  const bool flat = shape.kind == ChannelKind::Labels ||
                    (fromPng_ && task_.fileBytes() != 0 && inputBytes > kFlatPngRatio * task_.fileBytes());
  if (flat && nameOf(*format_) == "png")
    demand.cpuSeconds = -kTransferSecondsPerByte * double(inputBytes + shape.storageBytes());
  // Labels may turn out to have a palette, which only the host writes, and a page of several is no whole
  // file.
  if (shape.kind == ChannelKind::Labels || trace.page.count > 1) return demand;
  demand.format = format_;
  demand.options = &options_;
  demand.waitsForGpu = nameOf(*format_) != "jpg";
  return demand;
}

uint64_t ImageFile::writingBytes(const ImageShape& shape) const {
  // The file may be as large as the page.
  const uint64_t onDevice =
      encodesOnDevice(*format_, options_, shape) ? deviceEncodingBytes(*format_, shape) : 0;
  return std::max<uint64_t>(shape.storageBytes(), onDevice);
}

void ImageFile::begin(const Page& page) {
  if (std::exchange(begun_, true)) return;
  if (format_ == nullptr) format_ = &streamFormatFor(page.shape);
  if (page.shape.kind == ChannelKind::Labels && isLossy(*format_, options_))
    throw Error("{} would change the labels of --mask; give -f png", nameOf(*format_));
  options_.pageCount = page.count;
  // Pages and copies flow out one by one, so that a long clip or a deep volume is never held whole.
  streams_ = path_.empty() && !skipped_ && (isCopy_ || page.count > 1) && !seeksWhileWriting(*format_);
  if (streams_) task_.waitForStdout();
}

void ImageFile::describe(const PageTrace& trace) {
  record_.set("output", path_);
  trace.describe(record_);
}

Metadata ImageFile::metadataToWrite(const Metadata& metadata) {
  Warnings warnings;
  Metadata updated = updatedMetadata(metadata, change_, warnings);
  task_.warn(record_, warnings);
  return updated;
}

void ImageFile::take(Stream& stream, Image page, const Metadata& read) {
  const Metadata metadata = metadataToWrite(read);
  if (!metadata.palette.empty() || !encodesOnDevice(*format_, options_, page.shape()))
    page = stream.toHost(std::move(page));
  const ScopedTimer timer(task_.profile(), "encode and write");
  if (!page.onHost()) {
    const PageToEncode lone{&page, &metadata};
    return encodeOnDevice(stream, *format_, options_, {&lone, 1},
                          [&](size_t, std::span<const ByteSpan> pieces) { takeEncoded(pieces); });
  }
  if (!writer_) writer_.emplace(*format_, openOutput(), options_, task_.threads());
  writer_->write(page, metadata);
}

void ImageFile::takeEncoded(std::span<const ByteSpan> pieces) {
  if (path_.empty()) {
    for (ByteSink& output = openOutput(); const ByteSpan piece : pieces) output.write(piece);
  } else {
    task_.write(path_, pieces);
  }
}

ByteSink& ImageFile::openOutput() {
  if (streams_) {
    task_.becomeUnrepeatable();
    return stdout_;
  }
  if (path_.empty()) return memory_;
  file_ = task_.create(path_);
  return *file_;
}

void ImageFile::finish() {
  if (std::ranges::adjacent_find(matrices_, std::not_equal_to()) != matrices_.end())
    record_.set("page_matrices", matrices_);
  if (skipped_) return;
  const ScopedTimer timer(task_.profile(), "close and rename");
  if (writer_) writer_->finish();
  if (file_) return file_->commit();
  task_.text() = task_.text().empty() ? memory_.take() : std::move(task_.text()) + memory_.take();
}

}  // namespace warpix
