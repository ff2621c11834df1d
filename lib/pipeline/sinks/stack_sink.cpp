#include <algorithm>

#include "formats/image/tiff/planes.hpp"
#include "io/atomic_file.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/frame_store.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/image_targets.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/filters/clipping.hpp"
#include "vision/filters/fusion.hpp"
#include "vision/filters/operations.hpp"
#include "vision/filters/stacking.hpp"

namespace warpix {
namespace {

/// Sending a frame to the GPU costs as much as folding it, so only decoding there gains. This is an estimate
/// of the time that it spares one core, at about what libjpeg-turbo takes for a byte.
double gpuDecodingSeconds(const std::vector<Input>& inputs) {
  constexpr double kSecondsPerFileByte = 1e-8;
  const auto isDecodedThere = [](const Input& input) {
    const ImageFormat* format = findImageFormat(extensionOf(input.name));
    return format != nullptr && (nameOf(*format) == "jpg" || nameOf(*format) == "png");
  };
  return std::ranges::all_of(inputs, isDecodedThere)
             ? kSecondsPerFileByte * sampledMeanBytes(inputs) * double(inputs.size())
             : 0;
}

bool pagesAreChannels(const Metadata& firstPage, int pages) {
  const auto planes = planesOf(firstPage.tiff.stack.description, pages);
  return planes && std::ranges::any_of(*planes, [](const StackPlane& plane) { return plane.channel != 0; });
}

/// Of --memory, a quarter is for the inputs that wait, half for the frames that are stored, and a quarter for
/// the parts of them that are being combined.
class StackSink final : public Sink {
 public:
  StackSink(const StackOptions& options, const ImageOutput& output, Conversion conversion)
      : options_(options),
        targets_(output),
        write_(output.write),
        strip_(output.strip),
        conversion_(std::move(conversion)) {}

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    settings_ = pipeline.settings;
    targets_.checkDestination(settings_);
    return pipeline.source.find(isImageExtension, {});
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    plan.add(path(), "the stack");
  }

  void start(Executor& executor, const std::vector<Input>& inputs) override {
    if (settings_.dryRun) return;
    DeviceChooser& devices = executor.devices();
    stream_ = devices.lease({.cpuSecondsLeft = storesFrames() ? 0 : gpuDecodingSeconds(inputs)});
    // The sums cannot move to the CPU if the card runs out of memory.
    if (devices.fallsBack() && devices.freeBytes() < 2 * settings_.memoryBytes)
      stream_ = executor.streams().lease(false);
    partBytes_ = std::min(settings_.memoryBytes, stream_->onGpu() ? devices.freeBytes() : UINT64_MAX) / 4;
    running_.emplace(*stream_, options_.operation, options_.skipEmpty);
    focus_.emplace(*stream_);
    store_.emplace(settings_.memoryBytes / 2);
  }

  std::unique_ptr<Result> open(Task& task, std::optional<int> /*copy*/,
                               const ImageFormat& /*inputFormat*/) override {
    return std::make_unique<Frames>(*this, task);
  }

  void emit(const Outcome& outcome, const RunSettings& settings) override {
    settings.json ? records_.push_back(outcome.record) : writeStdout(outcome.text);
  }

  void finish(int exitCode) override {
    if (shape_ && (partial_ != 0 || (settings_.failFast && exitCode != kExitOk))) {
      constexpr const char* kCause = "the stack is incomplete, and was not written";
      printProblem(kCause);
      for (Record& record : records_) {
        if (record.status() == Status::Ok) record.setStatus(Status::Error, kCause);
      }
    } else if (shape_) {
      write(*shape_);
    }
    for (const Record& record : records_) writeStdout(record.line());
  }

 private:
  /// The pages of one input.
  class Frames final : public Result {
   public:
    Frames(StackSink& stack, Task& task) : stack_(stack), task_(task), skipped_(task.settings().dryRun) {}

    std::optional<Demand> plan(const PageTrace& trace) override {
      const Page& page = trace.page;
      if (page.index == 0) {
        Record& record = task_.record();
        record.set("output", stack_.path());
        record.set("size", std::array{page.shape.width, page.shape.height});
        record.set("output_size", std::array{page.shape.width, page.shape.height});
        if (page.count > 1) record.set("pages", page.count);
        const ImageShape result = Convert(stack_.conversion_).plan({page.shape}).shape;
        change_ = {.from = trace.input,
                   .to = result,
                   .matrix = trace.matrix().value_or(Matrix3()),
                   .pagesFrom = page.count,
                   .format = &stack_.targets_.formatOfMerged(result),
                   .strip = stack_.strip_};
        if (skipped_) {
          record.setStatus(Status::Skipped);
          task_.announce(stack_.path());
        }
      }
      task_.warn(task_.record(), Convert(stack_.conversion_).plan({page.shape}).warnings);
      if (skipped_) return std::nullopt;
      // The executor counts the page itself. Counting eight keeps those that wait to a quarter of the budget.
      return Demand{.bytes = 7 * page.shape.storageBytes(),
                    .inOrder = true,
                    .onHost = stack_.storesFrames() || !stack_.stream_->onGpu()};
    }

    void take(Stream& stream, Image page, const Metadata& metadata) override {
      task_.warn(task_.record(), clippingWarnings(stream, page, stack_.conversion_.depth));
      if (!stack_.shape_) {
        Warnings warnings;
        stack_.metadata_ = updatedMetadata(metadata, change_, warnings);
        task_.warn(task_.record(), warnings);
        stack_.firstGeo_ = metadata.tiff.geo;
        stack_.shape_ = page.shape();
        stack_.firstName_ = task_.input().name;
      }
      if (taken_ == 0 && stack_.choosesAmongFrames() && pagesAreChannels(metadata, change_.pagesFrom))
        task_.warn(task_.record(), {Warning("its pages are of several channels, and the stack mixes them")});
      const GeoTags &geo = metadata.tiff.geo, &first = stack_.firstGeo_;
      if (std::tie(geo.pixelScale, geo.tiePoints, geo.transformation) !=
          std::tie(first.pixelScale, first.tiePoints, first.transformation))
        task_.warn(task_.record(), {Warning("its place on the map is not that of {}, which the stack gets",
                                            stack_.firstName_)});
      // Whether the last channel of an NPY array is alpha depends on its values. The first frame decides.
      page.setKind(stack_.shape_->kind, stack_.shape_->components);
      if (page.shape() != *stack_.shape_) {
        throw Error("{} is {}, but the first frame, {}, is {}",
                    taken_ == 0 ? "it" : fmt::format("page {}", taken_ + 1), describe(page.shape()),
                    stack_.firstName_, describe(*stack_.shape_));
      }
      stream.wait();
      task_.becomeUnrepeatable();
      if (taken_++ == 0) ++stack_.partial_;
      stack_.add(std::move(page));
    }

    void finish() override {
      if (taken_ != 0) --stack_.partial_;
    }

   private:
    StackSink& stack_;
    Task& task_;
    bool skipped_;
    int taken_ = 0;
    ImageChange change_;
  };

  /// Empty for stdout.
  const std::string& path() const { return targets_.destination().path(); }
  /// Whether the operation needs the frames again when it has seen them all.
  bool storesFrames() const {
    using enum StackOperation;
    return options_.operation == Median || options_.operation == SigmaClip || options_.operation == Exposure;
  }
  /// Whether the operation takes the frames for views of one thing. A mean of channels can be meant.
  bool choosesAmongFrames() const {
    using enum StackOperation;
    return options_.operation == SigmaClip || options_.operation == Focus || options_.operation == Exposure;
  }
  void add(Image frame) {
    if (storesFrames()) return store_.value().add(std::move(frame));
    frame = stream_->toDevice(std::move(frame));
    options_.operation == StackOperation::Focus ? focus_.value().add(std::move(frame))
                                                : running_.value().add(std::move(frame));
    stream_->wait();  // The page's own stream may reuse its memory from here on.
  }
  Image combined(const ImageShape& frame) {
    // What a background's numbers mean depends on the depth of the frames.
    const SampleType depth =
        conversion_.background.empty() ? conversion_.depth.value_or(frame.type) : frame.type;
    FrameStore& store = store_.value();
    const StoredFrames stored{frame, store.size(), std::bind_front(&FrameStore::read, &store)};
    switch (options_.operation) {
      case StackOperation::Median:
        return medianOfFrames(*stream_, stored, partBytes_, options_.skipEmpty);
      case StackOperation::SigmaClip:
        return clippedMeanOfFrames(*stream_, stored, partBytes_, options_.sigmas, depth);
      case StackOperation::Exposure:
        return fuseExposures(*stream_, stored, depth);
      case StackOperation::Focus:
        return focus_.value().finish();
      default:
        return running_.value().finish(depth);
    }
  }
  void write(const ImageShape& frame) {
    Stream& stream = *stream_;
    const Image image = stream.toHost(Convert(conversion_).converted(stream, combined(frame)));
    const std::string bytes =
        encodeImage(image, targets_.formatOfMerged(image.shape()), stream.threads(), write_, metadata_);
    path().empty() ? writeStdout(bytes) : writeFileAtomically(path(), bytes);
  }

  StackOptions options_;
  ImageTargets targets_;
  WriteOptions write_;
  Strip strip_;
  Conversion conversion_;
  RunSettings settings_;

  StreamPool::Lease stream_;
  /// How much of the stored frames is on the stream's device at once.
  uint64_t partBytes_ = 0;
  std::optional<RunningStack> running_;
  std::optional<FocusStack> focus_;
  std::optional<FrameStore> store_;
  /// Of the first frame.
  std::optional<ImageShape> shape_;
  std::string firstName_;
  GeoTags firstGeo_;
  Metadata metadata_;
  /// The inputs of which only a part is in the stack.
  int partial_ = 0;
  /// They name the output, so they wait until it exists.
  std::vector<Record> records_;
};

}  // namespace

std::unique_ptr<Sink> stackSink(const StackOptions& options, const ImageOutput& output,
                                const Conversion& conversion) {
  return std::make_unique<StackSink>(options, output, conversion);
}

}  // namespace warpix
