#include <algorithm>
#include <map>

#include "pipeline/executor.hpp"
#include "pipeline/reference.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/operations.hpp"
#include "vision/geometry/common_area.hpp"

namespace warpix {
namespace {

class AlignSink final : public ImageSink {
 public:
  AlignSink(const ImageOutput& output, std::unique_ptr<Reference> reference, const AlignOptions& options)
      : ImageSink(output),
        reference_(std::move(reference)),
        registration_(options.registration),
        warp_(options.warp),
        convert_(options.conversion),
        crops_(options.crop) {
    const std::optional<Size> size = reference_->features().imageSize;
    if (!size) throw UsageError("the reference does not say how large its image is; give the image itself");
    box_.size = *size;
  }

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override {
    std::vector<Input> inputs = ImageSink::findInputs(pipeline, threads);
    if (crops_ && std::ranges::any_of(inputs, &Input::isStdin))
      throw UsageError("--crop reads each input twice, so it cannot take stdin");
    if (crops_ && pipeline.copying()) throw UsageError("--crop cannot follow a step that makes copies");
    return inputs;
  }

  void start(Executor& executor, const std::vector<Input>& inputs) override {
    reference_->describe(executor);
    if (!crops_ || executor.settings().dryRun) return;
    Survey survey(*this);
    executor.survey(inputs, survey);

    CommonArea area(box_.size);
    for (const auto& [path, pages] : surveyed_) {
      if (pages.fits.empty() || !pages.fits.back().matrix) continue;
      for (size_t i = 0; i < pages.fits.size(); ++i) {
        const Matrix3& matrix = pages.fits[i].matrix.value();
        area.intersect(matrix, pages.sizes[i], warp_.marginFor(matrix));
      }
    }
    const std::optional<CommonArea::Box> box = area.largestBox();
    if (!box) throw Error("the aligned images share no area; leave out --crop, or the inputs that lie apart");
    box_ = *box;
    executor.addToFingerprint(Fingerprint().add(box_.left, box_.top, box_.size.width, box_.size.height));
  }

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override {
    return std::make_unique<AlignedFile>(*this, task, copy, inputFormat);
  }

 private:
  struct PageFits {
    /// In order, up to the first that has no model.
    std::vector<Fit> fits;
    std::vector<Size> sizes;
    /// If not empty, why the input could not be read.
    std::string problem;
  };

  /// Fits every input, and writes nothing.
  class Survey final : public Consumer {
   public:
    explicit Survey(AlignSink& sink) : sink_(sink) {}

    std::unique_ptr<Result> open(Task& task, std::optional<int> /*copy*/,
                                 const ImageFormat& /*inputFormat*/) override {
      return std::make_unique<Pages>(*this, task);
    }

    void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
      if (outcome.record.status() == Status::Error)
        keep(outcome.input, {.problem = outcome.record.message()});
    }

   private:
    struct Pages final : Result {
      Pages(Survey& owner, Task& own) : survey(owner), task(own) {}

      std::optional<Demand> plan(const PageTrace& trace) override {
        count = trace.page.count;
        return survey.sink_.demandOfFitting(trace.page.shape);
      }
      void take(Stream& stream, Image page, const Metadata& /*metadata*/) override {
        if (survey.sink_.fitPage(stream, page, count, found)) return;
        task.record().setStatus(Status::NoModel);
        finish();
      }
      void finish() override { survey.keep(task.input(), found); }

      Survey& survey;
      Task& task;
      int count = 0;
      PageFits found;
    };

    void keep(const Input& input, PageFits fits) {
      const std::lock_guard lock(mutex_);
      sink_.surveyed_[input.path] = std::move(fits);
    }

    AlignSink& sink_;
    std::mutex mutex_;
  };

  /// A lone page is decoded once. Several are all fitted in a first pass, since a file is written whole or
  /// not at all.
  class AlignedFile final : public ImageFile {
   public:
    AlignedFile(const AlignSink& sink, Task& task, std::optional<int> copy, const ImageFormat& inputFormat)
        : ImageFile(sink, task, copy, inputFormat),
          sink_(sink),
          wantsMatrix_(!skipped() || (task.settings().json && !task.settings().dryRun)) {
      task.warn(record(), sink.reference_->warnings());
      const auto found = sink.surveyed_.find(task.input().path);
      if (!wantsMatrix_ || found == sink.surveyed_.end()) return;
      if (!found->second.problem.empty()) throw Error(found->second.problem);
      pages_ = found->second;
      if (!pages_.fits.back().matrix) recordFit(record(), pages_.fits.back(), sink.registration_);
    }

    std::optional<OutputLimits> limits() const override { return std::nullopt; }

    std::optional<Demand> plan(const PageTrace& trace) override {
      trace_ = trace;
      const Page& page = trace.page;
      if (record().status() == Status::NoModel) return std::nullopt;
      task().warn(record(), lumaWarnings(page.shape));
      if (!wantsMatrix_) {
        describe({trace.input,
                  {.shape = page.shape.resized(sink_.box_.size.width, sink_.box_.size.height),
                   .count = page.count}});
        return std::nullopt;
      }
      fitting_ = pages_.fits.size() <= size_t(page.index);
      if (!fitting_) return planWarp();
      // A lone page is written while it holds its memory, when it is too late to wait for stdout.
      const Plan unmoved = sink_.warp_.planOnto(page, {sink_.box_.size, Matrix3()});
      if (page.count == 1) begin({sink_.convert_.plan({unmoved.shape}).shape});
      Demand demand = sink_.demandOfFitting(page.shape);
      demand.bytes += unmoved.scratchBytes;
      demand.anotherPass = page.count > 1;
      return demand;
    }

    void take(Stream& stream, Image page, const Metadata& metadata) override {
      if (fitting_) {
        if (!sink_.fitPage(stream, page, trace_.page.count, pages_))
          return recordFit(record(), pages_.fits.back(), sink_.registration_);
        if (trace_.page.count > 1 || !planWarp()) return;
      }
      ImageFile::take(stream, sink_.convert_.converted(stream, sink_.warp_.apply(stream, page, warpPlan_)),
                      metadata);
    }

    void finish() override {
      ImageFile::finish();
      if (!firstMatrix_) return;
      pages_.fits.front().matrix = firstMatrix_;
      recordFit(record(), pages_.fits.front(), sink_.registration_);
    }

   private:
    std::optional<Demand> planWarp() {
      const CommonArea::Box& box = sink_.box_;
      const Matrix3 matrix =
          Matrix3::shift(-box.left, -box.top) * pages_.fits.at(trace_.page.index).matrix.value();
      warpPlan_ = sink_.warp_.planOnto(trace_.page, {box.size, matrix});
      trace_.add(warpPlan_);
      trace_.add(sink_.convert_.plan(trace_.page));
      task().warn(record(), trace_.warnings);
      if (trace_.page.index == 0) firstMatrix_ = trace_.matrix();
      std::optional<Demand> demand = ImageFile::plan(trace_);
      if (demand)
        demand = {demand->bytes + warpPlan_.shape.storageBytes() + warpPlan_.scratchBytes,
                  demand->cpuSeconds + warpPlan_.cpuSeconds};
      return demand;
    }

    const AlignSink& sink_;
    bool wantsMatrix_;
    PageFits pages_;
    std::optional<Matrix3> firstMatrix_;
    // Of the page that was planned last.
    PageTrace trace_;
    bool fitting_ = false;
    Plan warpPlan_;
  };

  Demand demandOfFitting(const ImageShape& shape) const {
    const Demand features = featureDemand(shape, reference_->method());
    return {features.bytes + 2 * shape.resized(box_.size.width, box_.size.height).storageBytes(),
            features.cpuSeconds + Reference::kFitSeconds};
  }

  /// Adds the next of an input's pages. False if it has no model.
  bool fitPage(Stream& stream, const Image& page, int pageCount, PageFits& pages) const {
    pages.sizes.push_back({page.width(), page.height()});
    Fit& fit = pages.fits.emplace_back(locate(stream, Shot(page), reference_->shot(), registration_).fit);
    if (!fit.matrix && pageCount > 1) fit.problem += fmt::format(" (page {})", pages.fits.size());
    return fit.matrix.has_value();
  }

  std::unique_ptr<Reference> reference_;
  RegistrationOptions registration_;
  Warp warp_;
  Convert convert_;
  bool crops_;
  /// The part of the reference that results show.
  CommonArea::Box box_;
  /// By path, if it crops.
  std::map<std::string, PageFits> surveyed_;
};

}  // namespace

std::unique_ptr<Sink> alignSink(const ImageOutput& output, std::unique_ptr<Reference> reference,
                                const AlignOptions& options) {
  return std::make_unique<AlignSink>(output, std::move(reference), options);
}

}  // namespace warpix
