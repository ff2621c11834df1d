#include <atomic>

#include "commands/commands.hpp"
#include "commands/framework/planning.hpp"
#include "core/error.hpp"
#include "pipeline/frame_store.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "vision/filters/stacking.hpp"

namespace warpix {
namespace {

/// Inputs are decoded on many threads, and taken into the stack one at a time in their order. Of --memory, a
/// quarter is for those that wait, half for the frames of a median, and a quarter for finding it.
class FrameStack {
 public:
  FrameStack(const Invocation& call, StackOperation operation)
      : operation_(operation),
        quarter_(call.settings().memoryBytes / 4),
        // Sending a frame to the GPU costs as much as folding it, so `auto` stays on the CPU.
        stream_(call.runner.devices().lease(0)),
        running_(*stream_, operation),
        store_(2 * quarter_) {}

  Stream& stream() const { return *stream_; }
  const Metadata& metadata() const { return metadata_; }
  /// Nothing until a frame has been taken.
  const std::optional<ImageShape>& shape() const { return shape_; }
  /// Whether an input failed after part of it had been taken.
  bool spoiled() const { return spoiled_; }

  void take(Task& task, ImageReader& reader) {
    const size_t mayWait = quarter_ / (2 * reader.shape().storageBytes());
    task.threads().helpUntil([&] { return task.index() <= finished_ + mayWait; });
    Image first = decode(task, reader);
    task.threads().helpUntil([&] { return task.index() == finished_; });
    if (!shape_) {
      shape_ = first.shape();
      firstName_ = task.input().name;
      metadata_ = reader.metadata();
    }
    checkShape(first.shape(), "it");
    const bool wasSpoiled = std::exchange(spoiled_, true);
    add(std::move(first));
    for (int page = 2; page <= reader.pageCount(); ++page) {
      checkShape(reader.shape(), fmt::format("page {}", page));
      add(decode(task, reader));
    }
    spoiled_ = wasSpoiled;
  }

  /// Gives the next input its turn.
  void finishInput() { ++finished_; }

  /// On the stream's device.
  Image result(SampleType meanType) {
    if (operation_ != StackOperation::Median) return running_.finish(meanType);
    return stream_->toDevice(medianOfFrames(*stream_, shape_.value(), store_.size(), quarter_,
                                            std::bind_front(&FrameStore::read, &store_)));
  }

 private:
  static Image decode(const Task& task, ImageReader& reader) {
    const ScopedTimer timer(task.profile(), "read and decode");
    return reader.read();
  }

  void checkShape(const ImageShape& shape, std::string_view what) const {
    if (shape == shape_) return;
    throw Error("{} is {}, but the first frame, {}, is {}", what, describe(shape), firstName_,
                describe(shape_.value()));
  }

  void add(Image frame) {
    if (operation_ == StackOperation::Median) return store_.add(std::move(frame));
    running_.add(stream_->toDevice(std::move(frame)));
  }

  StackOperation operation_;
  uint64_t quarter_;
  StreamPool::Lease stream_;
  RunningStack running_;
  FrameStore store_;
  std::atomic<size_t> finished_ = 0;
  std::optional<ImageShape> shape_;
  std::string firstName_;
  Metadata metadata_;
  bool spoiled_ = false;
};

/// The one image that a stack makes.
class StackOutput {
 public:
  explicit StackOutput(const Invocation& call)
      : destination_(call.arguments.optionalText("--output")),
        storage_(storageOf(call.arguments)),
        format_(requestedFormat(call.arguments)) {
    if (destination_.isFolder())
      call.arguments.reject("--output", "the name of one image, such as stack.png");
    checkImageDestination(destination_, call.settings());
  }

  /// Empty for stdout.
  std::string path() const { return destination_.pathFor({}); }

  void write(FrameStack& stack) const {
    Stream& stream = stack.stream();
    const SampleType own = stack.shape().value().type;
    // --background is in the units of the frames.
    const SampleType meanType = storage_.background.empty() ? storage_.depth.value_or(own) : own;
    const Image image = stream.toHost(storage_.converted(stream, stack.result(meanType)));
    const ImageFormat& format = format_ != nullptr ? *format_ : streamFormatFor(image.type());
    const std::string bytes = encodeImage(image, format, stream.threads(), storage_.write, stack.metadata());
    destination_.isStdout() ? writeStdout(bytes) : writeFileAtomically(path(), bytes);
  }

 private:
  Destination destination_;
  ImageStorage storage_;
  const ImageFormat* format_;
};

int runStack(Invocation& call) {
  const RunSettings& settings = call.settings();
  const auto operation = call.arguments.choice<StackOperation>("--op");
  const StackOutput output(call);
  std::vector<Input> inputs = inputsOf(call, isImageExtension, {});
  OutputPlan plan(inputs, call.arguments.filesRead());
  plan.add(output.path(), "the stack");
  settleOutputs(call, plan);

  std::optional<FrameStack> stack;
  if (!settings.dryRun) stack.emplace(call, operation);
  const auto process = [&](Task& task) {
    ImageReader reader(task.open(), settings.read);
    const std::array size = {reader.shape().width, reader.shape().height};
    task.record().set("output", output.path());
    task.record().set("size", size);
    task.record().set("output_size", size);
    if (reader.pageCount() > 1) task.record().set("pages", reader.pageCount());
    if (stack) return stack->take(task, reader);
    task.record().setStatus(Status::Skipped);
    announceDryRun(task, output.path());
  };
  // Records name the output, so they wait until it exists.
  std::vector<Record> records;
  const int code = call.runner.run(std::move(inputs), process, [&](const Outcome& outcome) {
    if (stack) stack->finishInput();
    settings.json ? records.push_back(outcome.record) : writeStdout(outcome.text);
  });
  if (stack && stack->shape()) {
    if (stack->spoiled() || (settings.failFast && code != kExitOk)) {
      constexpr const char* kCause = "the stack is incomplete, and was not written";
      printProblem(kCause);
      for (Record& record : records) {
        if (record.status() == Status::Ok) record.setStatus(Status::Error, kCause);
      }
    } else {
      output.write(*stack);
    }
  }
  for (const Record& record : records) writeStdout(record.line());
  return code;
}

}  // namespace

Command stackCommand() {
  const Options own = {{"--op", "mean|max|min|median", "What becomes of each sample", "mean"}};
  return {
      .name = "stack",
      .summary = "Combine all inputs into their mean, maximum, minimum or median",
      .usage = "INPUT... [-o FILE]",
      .options = own + inputOutputOptions("The one image (default: stdout)", "FILE") + imageStorageOptions(),
      .examples = {"warpix stack aligned/ --depth 16 -o denoised.png",
                   "warpix stack --op median frames/ -o background.png",
                   "warpix stack --op max night/ -o star-trails.jpg"},
      .run = runStack,
  };
}

}  // namespace warpix
