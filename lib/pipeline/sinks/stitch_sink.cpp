#include "pipeline/sinks/stitch_sink.hpp"

#include <algorithm>
#include <filesystem>

#include "formats/image/codec.hpp"
#include "io/atomic_file.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/spilling_memory.hpp"
#include "vision/filters/clipping.hpp"

namespace warpix {
namespace {

/// An overlap gets a warning if it is off by more pixels, and by a greater share of its image's width plus
/// height. Both are chosen values.
constexpr double kVisibleMisfit = 1.5;
constexpr double kVisibleMisfitShare = 0.0012;

/// Runs jobs on the executor's threads and devices, and pages spilled images out after each.
class StitchWorkers final : public stitching::Workers {
 public:
  StitchWorkers(Executor& executor, SpillingMemory& memory) : executor_(executor), memory_(memory) {}

  void forEach(size_t count, uint64_t bytesEach, const std::function<void(Stream&, size_t)>& job) override {
    if (count == 0) return;
    const uint64_t fitting = executor_.memory().limit() / 2 / (bytesEach + 1);
    std::atomic<size_t> next = 0;
    ThreadPool& threads = executor_.threads();
    threads.runWorkers(std::clamp<size_t>(fitting, 1, std::min<size_t>(count, threads.size())), [&] {
      const std::lock_guard core(threads.cores());
      for (size_t index = next++; index < count; index = next++) {
        executor_.withStream(0, [&](Stream& stream) { job(stream, index); });
        memory_.pageOut();
      }
    });
  }

 private:
  Executor& executor_;
  SpillingMemory& memory_;
};

/// Pages a spilled image out again while an encoder reads it.
class PagingSink final : public ByteSink {
 public:
  PagingSink(ByteSink& sink, SpillingMemory& memory) : sink_(sink), memory_(memory) {}

 private:
  void writeAt(uint64_t position, ByteSpan bytes) override {
    sink_.seek(position);
    sink_.write(bytes);
    if (position >> 20 != (position + bytes.size()) >> 20) memory_.pageOut();
  }
  void readAt(uint64_t position, std::span<uint8_t> to) override {
    sink_.seek(position);
    sink_.readUpTo(to.data(), to.size());
  }

  ByteSink& sink_;
  SpillingMemory& memory_;
};

/// What is kept of an input.
struct MosaicPart {
  Input input;
  Record record{input.name};
  PageTrace trace;
  Metadata metadata;
  stitching::View view;

  bool usable() const { return record.status() == Status::Ok; }
  /// What images must share in order to be blended.
  ImageShape pixelFormat() const { return trace.page.shape.resized(0, 0); }
};

/// Reads the inputs, and finds their features.
class PartCollector final : public Consumer {
 public:
  PartCollector(std::vector<MosaicPart>& parts, SpillingMemory& memory, std::optional<SampleType> depth)
      : parts_(parts), memory_(memory), depth_(depth) {}

  std::unique_ptr<Result> open(Task& task, std::optional<int> /*copy*/,
                               const ImageFormat& /*inputFormat*/) override {
    return std::make_unique<Reading>(*this, task);
  }
  void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
    parts_[emitted_++].record = outcome.record;
  }

 private:
  class Reading final : public Result {
   public:
    Reading(PartCollector& collector, Task& task)
        : collector_(collector), task_(task), part_(collector.parts_[task.index()]) {}

    std::optional<Demand> plan(const PageTrace& trace) override {
      if (trace.page.count > 1)
        throw Error("it has {} pages, and stitch takes one from each file", trace.page.count);
      if (trace.page.shape.kind == ChannelKind::Labels) throw Error("labels cannot be blended");
      part_.trace = trace;
      // Counting twice keeps those that are being read to half of the budget.
      return Demand{.bytes = trace.page.shape.storageBytes() + 2 * stitching::kDescribingBytes,
                    .downloaded = true};
    }
    void take(Stream& stream, Image page, const Metadata& metadata) override {
      part_.trace.page.shape = page.shape();
      part_.metadata = metadata;
      page = stream.toHost(std::move(page));
      Stream host(stream.threads());
      task_.warn(task_.record(), clippingWarnings(host, page, collector_.depth_));
      part_.view = stitching::View::of(stream, page, collector_.memory_);
      collector_.memory_.pageOut();
    }
    void finish() override {}

   private:
    PartCollector& collector_;
    Task& task_;
    MosaicPart& part_;
  };

  std::vector<MosaicPart>& parts_;
  SpillingMemory& memory_;
  /// Of the result, if it is converted.
  std::optional<SampleType> depth_;
  size_t emitted_ = 0;
};

/// Half of --memory holds the inputs and the mosaic, and the other half is for work.
class StitchSink final : public Sink {
 public:
  StitchSink(StitchOptions options, const ImageOutput& output)
      : options_(std::move(options)), targets_(output), write_(output.write), strip_(output.strip) {}

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    settings_ = pipeline.settings;
    targets_.checkDestination(settings_);
    if (pipeline.copying()) throw UsageError("stitch cannot follow a step that makes copies");
    if (settings_.shard.count > 1) throw UsageError("--shard cannot divide a mosaic, which needs all inputs");
    std::vector<Input> inputs = pipeline.source.find(isImageExtension, {});
    if (options_.anchor && std::ranges::none_of(inputs, [&](const Input& input) { return isAnchor(input); }))
      inputs.push_back({*options_.anchor, nameOfListedPath(*options_.anchor)});
    if (std::ranges::any_of(inputs, &Input::isStdin))
      throw UsageError("stitch cannot take frames from stdin; name files, a folder or an archive");
    return inputs;
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    plan.add(path(), "the mosaic");
  }

  void start(Executor& executor, const std::vector<Input>& inputs) override {
    if (settings_.dryRun) return;
    SpillingMemory& memory = memory_.emplace(settings_.memoryBytes / 2);
    for (const Input& input : inputs) parts_.push_back({input});
    PartCollector collector(parts_, memory, options_.conversion.depth);
    executor.survey(inputs, collector);
    const std::vector<MosaicPart*> chosen = partsOfOneFormat();
    if (!chosen.empty()) stitch(executor, chosen);
  }

  bool takeFile(Task& task) const override {
    if (settings_.dryRun) {
      task.record().set("output", path());
      task.record().setStatus(Status::Skipped);
      task.announce(path());
    } else {
      task.record() = parts_.at(task.index()).record;
    }
    return true;
  }

 private:
  /// Empty for stdout.
  const std::string& path() const { return targets_.destination().path(); }

  bool isAnchor(const Input& input) const {
    std::error_code ignored;
    return options_.anchor && (input.path == *options_.anchor ||
                               std::filesystem::equivalent(input.path, *options_.anchor, ignored));
  }

  /// Those with the depth and channels of the anchor, or else of the most. They are sorted by name, so that
  /// the order of the inputs does not matter.
  std::vector<MosaicPart*> partsOfOneFormat() {
    std::vector<MosaicPart*> usable;
    const MosaicPart* model = nullptr;
    for (MosaicPart& part : parts_) {
      if (part.usable()) usable.push_back(&part);
      if (!isAnchor(part.input)) continue;
      if (!part.usable()) throw Error("{}: {}", part.input.path, part.record.message());
      model = &part;
    }
    std::ranges::stable_sort(
        usable, {}, [](const MosaicPart* part) { return std::tie(part->input.name, part->input.path); });
    ptrdiff_t most = model != nullptr ? PTRDIFF_MAX : 0;
    for (size_t i = 0; i < usable.size() && most <= std::ssize(usable) / 2; ++i) {
      const ptrdiff_t alike = std::ranges::count(usable, usable[i]->pixelFormat(), &MosaicPart::pixelFormat);
      if (alike > most) std::tie(most, model) = std::pair(alike, usable[i]);
    }
    for (MosaicPart* part : usable) {
      if (part->pixelFormat() == model->pixelFormat()) continue;
      part->record.setStatus(
          Status::Error,
          fmt::format("it is {}, but {} is {}; begin the chain with convert --depth or --channels",
                      describe(part->trace.page.shape), model->input.name,
                      describe(model->trace.page.shape)));
    }
    std::erase_if(usable, [](const MosaicPart* part) { return !part->usable(); });
    return usable;
  }

  void stitch(Executor& executor, const std::vector<MosaicPart*>& parts) {
    std::vector<const stitching::View*> views;
    std::optional<int> anchor;
    for (const MosaicPart* part : parts) {
      if (isAnchor(part->input)) anchor = int(views.size());
      views.push_back(&part->view);
    }
    const ImageShape pixel = resultShape(views[0]->image.shape().resized(1, 1));
    const PixelValues fill = fillFor(resultShape(views[0]->image.shape()));
    checkFits(targets_.formatOfMerged(converted(pixel)), write_, converted(pixel));

    StitchWorkers workers(executor, memory_.value());
    const stitching::Layout layout = timed(executor, "lay out", [&] {
      return layOut(workers, views, options_.model, anchor, settings_.read.maxPixels);
    });
    if (!reportPlaces(parts, layout)) return;
    const ImageShape shape = pixel.resized(layout.size.width, layout.size.height), result = converted(shape);
    checkFits(targets_.formatOfMerged(result), write_, result);
    MosaicPart& first = *parts[layout.anchor];
    Warnings warnings = Convert(options_.conversion).plan({shape}).warnings;
    const Metadata metadata = updatedMetadata(first.metadata,
                                              {.from = first.trace.input,
                                               .to = result,
                                               .matrix = matrixOf(first, layout.poses[layout.anchor].value()),
                                               .format = &targets_.formatOfMerged(result),
                                               .strip = strip_,
                                               .keepsUnits = first.trace.keepsUnits,
                                               .keepsColourSpace = first.trace.keepsColourSpace},
                                              warnings);
    for (const Warning& warning : warnings) warn(first, warning);
    if (settings_.failFast && !std::ranges::all_of(parts_, &MosaicPart::usable))
      return printProblem("the mosaic is incomplete, and was not written");

    const bool evens = options_.evensExposure && pixel.kind == ChannelKind::Colour;
    const stitching::Exposure exposure = timed(executor, "even out exposure", [&] {
      return evens ? evenExposure(workers, views, layout, anchor.has_value())
                   : stitching::Exposure::unchanged(views);
    });
    const stitching::Blender blender(views, layout.poses, exposure, options_.blend, shape, fill);
    const Image mosaic = timed(executor, "blend", [&] { return blended(workers, blender, result); });
    timed(executor, "encode and write", [&] { write(mosaic, metadata, executor.threads()); });
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!layout.poses[i]) continue;
      parts[i]->record.set("gains", exposure.gains[i]);
      parts[i]->record.set("output", path());
    }
  }

  template <class Work>
  static std::invoke_result_t<Work> timed(Executor& executor, const char* stage, const Work& work) {
    const ScopedTimer timer(executor.profile(), stage);
    return work();
  }

  static Matrix3 matrixOf(const MosaicPart& part, const Matrix3& pose) {
    return (pose * part.trace.matrix().value_or(Matrix3())).normalized();
  }

  void warn(MosaicPart& part, const Warning& warning) const {
    if (settings_.strict) throw Error("{}: {} (--strict)", part.input.path, warning.text);
    part.record.warn(warning);
  }

  /// False if there is no mosaic, since no two of several images overlap.
  bool reportPlaces(const std::vector<MosaicPart*>& parts, const stitching::Layout& layout) const {
    const stitching::LinkGraph graph(parts.size(), layout.links);
    const bool joined = parts.size() == 1 || !graph.linksAt(layout.anchor).empty();
    for (int i = 0; i < int(parts.size()); ++i) {
      Record& record = parts[i]->record;
      const std::vector<const stitching::Link*>& links = graph.linksAt(i);
      if (!joined || !layout.poses[i]) {
        record.setStatus(Status::NoModel,
                         links.empty() ? "no overlap with another image was found"
                                       : fmt::format("it overlaps {}, but no chain of overlaps leads to {}",
                                                     parts[links[0]->other(i)]->input.name,
                                                     parts[layout.anchor]->input.name));
        continue;
      }
      constexpr std::array kModels = {"shift", "similarity", "affine", "homography"};
      double squares = 0;
      std::vector<std::string> neighbours;
      for (const stitching::Link* link : links) {
        squares += misfitOf(*link, layout.poses) * misfitOf(*link, layout.poses) / double(links.size());
        neighbours.push_back(parts[link->other(i)]->input.name);
      }
      record.set("size", std::array{parts[i]->trace.input.width, parts[i]->trace.input.height});
      record.set("output_size", std::array{layout.size.width, layout.size.height});
      record.set("matrix", matrixOf(*parts[i], layout.poses[i].value()).values);
      record.set("model", kModels.at(int(layout.model) - 1));
      record.set("anchor", parts[layout.anchor]->input.name);
      record.set("neighbours", neighbours);
      record.set("rmse", std::sqrt(squares));
    }
    for (const stitching::Link& link : layout.links) {
      const Size size = parts[link.second]->view.size();
      const double misfit = misfitOf(link, layout.poses);
      if (misfit > std::max(kVisibleMisfit, kVisibleMisfitShare * (size.width + size.height)))
        warn(*parts[link.first],
             Warning("it is {:.1f} px off {}; the scene may have depth, or --model be too simple", misfit,
                     parts[link.second]->input.name));
    }
    for (const auto& [first, second] : layout.conflicts)
      warn(*parts[first],
           Warning("it lies on {} in the mosaic, but does not match it there", parts[second]->input.name));
    if (!joined) printProblem("no overlap was found, so no mosaic was written");
    return joined;
  }

  ImageShape converted(const ImageShape& shape) const {
    return Convert(options_.conversion).plan({shape}).shape;
  }

  /// Before the conversion. Without --fill it gains alpha, unless something else can or must mark its gaps.
  ImageShape resultShape(ImageShape shape) const {
    if (shape.hasAlpha()) return shape;
    if (options_.fill.transparent && shape.kind != ChannelKind::Colour)
      throw Error("--fill transparent adds alpha, which bands cannot have; give a number");
    const Conversion& conversion = options_.conversion;
    const bool keepsAlpha = targets_.formatOfMerged(converted(shape)).has(kHoldsRgba) &&
                            conversion.channels.value_or(Channels::Rgba) == Channels::Rgba;
    const bool byDefault = options_.fill.empty() && shape.kind == ChannelKind::Colour && !shape.hasNoData &&
                           (keepsAlpha || !conversion.background.empty());
    if (options_.fill.transparent || byDefault) ++shape.channels;
    return shape;
  }

  PixelValues fillFor(const ImageShape& shape) const {
    if (!options_.fill.empty()) return channelValues(options_.fill, shape, "--fill");
    const bool holdsNan =
        shape.kind == ChannelKind::Numbers && shape.type == SampleType::F32 && !shape.hasNoData;
    return holdsNan ? channelValues({NAN}, shape, "--fill") : defaultFill(shape);
  }

  Image blended(StitchWorkers& workers, const stitching::Blender& blender, const ImageShape& result) {
    Image mosaic(result, memory_.value());
    const std::vector<stitching::Box> pieces = blender.pieces();
    workers.forEach(pieces.size(), blender.pieceBytes(), [&](Stream& stream, size_t i) {
      const Image piece =
          stream.toHost(Convert(options_.conversion).converted(stream, blender.make(stream, pieces[i])));
      stitching::copyRows(piece.view(), partOf(mosaic, pieces[i]));
    });
    return mosaic;
  }

  void write(const Image& mosaic, const Metadata& metadata, ThreadPool& threads) {
    const ImageFormat& format = targets_.formatOfMerged(mosaic.shape());
    std::optional<AtomicFile> file;
    if (!path().empty()) file.emplace(path());
    if (seeksWhileWriting(format) && (!file || file->isDirect())) {
      const std::string bytes = encodeImage(mosaic, format, threads, write_, metadata);
      file ? file->write(bytes) : writeStdout(bytes);
    } else {
      StdoutSink standardOutput;
      PagingSink sink(file ? static_cast<ByteSink&>(*file) : standardOutput, memory_.value());
      ImageWriter writer(format, sink, write_, threads);
      writer.write(mosaic, metadata);
      writer.finish();
    }
    if (file) file->commit();
  }

  StitchOptions options_;
  ImageTargets targets_;
  WriteOptions write_;
  Strip strip_;
  RunSettings settings_;
  std::optional<SpillingMemory> memory_;
  /// For each input. They hold that memory.
  std::vector<MosaicPart> parts_;
};

}  // namespace

std::unique_ptr<Sink> stitchSink(const StitchOptions& options, const ImageOutput& output) {
  return std::make_unique<StitchSink>(options, output);
}

}  // namespace warpix
