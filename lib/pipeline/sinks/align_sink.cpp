#include <algorithm>

#include "formats/image/tiff/stack.hpp"
#include "pipeline/executor.hpp"
#include "pipeline/registration/fit_survey.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/clipping.hpp"
#include "vision/filters/operations.hpp"
#include "vision/geometry/common_area.hpp"

namespace warpix {
namespace {

class AlignSink final : public ImageSink {
 public:
  AlignSink(const ImageOutput& output, const Alignment& alignment, const AlignOptions& options)
      : ImageSink(output),
        survey_(alignment),
        warp_(options.warp),
        convert_(options.conversion),
        crops_(options.crop) {
    if (!alignment.reference) return;
    const std::optional<Size> size = alignment.reference->shot().size();
    if (!size) throw UsageError("the reference does not say how large its image is; give the image itself");
    box_ = {.size = *size};
  }

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& threads) override {
    std::vector<Input> inputs = ImageSink::findInputs(pipeline, threads);
    if (crops_ && std::ranges::any_of(inputs, &Input::isStdin))
      throw UsageError("--crop reads each input twice, so it cannot take stdin");
    if (crops_ && pipeline.copying()) throw UsageError("--crop cannot follow a step that makes copies");
    survey_.arrange(pipeline, inputs);
    return inputs;
  }

  void start(Executor& executor, const std::vector<Input>& inputs) override {
    if (alignment().reference) alignment().reference->describe(executor);
    if (crops_ && !executor.settings().dryRun) findCommonArea(executor, survey_.surveyAll(executor, inputs));
  }

  Preview* preview() override { return alignment().sequence && !crops_ ? &survey_ : nullptr; }

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override {
    return std::make_unique<AlignedFile>(*this, task, copy, inputFormat);
  }

  std::vector<std::any> examine(Stream& stream, std::span<const Image* const> pages) const override {
    return alignment().examine(stream, pages);
  }

 private:
  /// A lone page is decoded once, unless it was surveyed. Several are all fitted in a first pass, since a
  /// file is written whole or not at all.
  class AlignedFile final : public ImageFile {
   public:
    AlignedFile(const AlignSink& sink, Task& task, std::optional<int> copy, const ImageFormat& inputFormat)
        : ImageFile(sink, task, copy, inputFormat),
          sink_(sink),
          fitter_(sink.alignment(), task),
          fits_(fitter_.fits()),
          wantsMatrix_(!skipped() || (task.settings().json && !task.settings().dryRun)) {
      fits_ = sink.survey_.fitsOf(task);
      if (wantsMatrix_) reportFailure();
    }

    std::optional<OutputLimits> limits() const override { return std::nullopt; }

    std::optional<Demand> plan(const PageTrace& trace) override {
      trace_ = trace;
      const Page& page = trace.page;
      if (record().status() == Status::NoModel) return std::nullopt;
      if (!sink_.alignment().channel) task().warn(record(), lumaWarnings(page.shape));
      const Size canvas = box().size;
      if (!wantsMatrix_) {
        describe(
            {trace.input, {.shape = page.shape.resized(canvas.width, canvas.height), .count = page.count}});
        return std::nullopt;
      }
      next_ = fits_.pages.size() <= size_t(page.index) ? Step::Fit : Step::Warp;
      if (next_ == Step::Warp) {
        const std::optional<Demand> writing = planWarp();
        if (!writing) return std::nullopt;
        return Demand{writing->bytes + warpPlan_.shape.storageBytes() + warpPlan_.scratchBytes,
                      writing->cpuSeconds + warpPlan_.cpuSeconds};
      }
      // A lone page is written while it holds its memory, when it is too late to wait for stdout.
      const Plan unmoved = sink_.warp_.planOnto(page, {canvas, Matrix3()});
      const ImageShape written = sink_.convert_.plan({unmoved.shape}).shape;
      if (page.count == 1) begin({written});
      Demand demand = sink_.alignment().demandOf(page);
      if (demand.examined)
        demand.bytes = std::max(demand.bytes, written.storageBytes() + writingBytes(written));
      demand.bytes += unmoved.scratchBytes;
      demand.anotherPass = page.count > 1;
      return demand;
    }

    Demand afterExamination(Stream& stream, Image& page, const Metadata& metadata) override {
      fitter_.take(stream, page, metadata, 1, &std::any_cast<Registration&>(finding));
      const std::optional<Demand> writing = fits_.failed() ? std::nullopt : planWarp();
      next_ = writing ? Step::Write : Step::Report;
      if (writing) page = warped(stream, page);
      return writing.value_or(Demand());
    }

    void take(Stream& stream, Image page, const Metadata& metadata) override {
      if (next_ == Step::Fit) fitter_.take(stream, page, metadata, trace_.page.count);
      if (reportFailure() || next_ == Step::Report) return;
      if (next_ == Step::Fit && (trace_.page.count > 1 || !planWarp())) return;
      ImageFile::take(stream, next_ == Step::Write ? std::move(page) : warped(stream, page), metadata);
    }

    Metadata metadataToWrite(const Metadata& read) override {
      Metadata metadata = ImageFile::metadataToWrite(read);
      if (trace_.page.index != 0 || !fits_.pagesMoveApart()) return metadata;
      Warnings warnings;
      dropPlaces(metadata.tiff.stack, warnings);
      task().warn(record(), warnings);
      return metadata;
    }

    void finish() override {
      ImageFile::finish();
      if (!firstMatrix_) return;
      FrameFit first = fits_.fitOf(0);
      first.fit.matrix = firstMatrix_;
      recordFit(record(), first.fit, sink_.alignment().tracking.registration, first.foundBy);
    }

   private:
    /// Where take() starts. Report is for a page that has been fitted, and is not to be written.
    enum class Step { Fit, Warp, Write, Report };

    /// Until a sequence's first frame is known, it is taken to be as large as this page.
    CommonArea::Box box() const {
      return sink_.box_.value_or(CommonArea::Box{.size = fits_.canvas.value_or(trace_.page.size())});
    }

    /// False if no frame has failed.
    bool reportFailure() {
      if (fits_.failed())
        recordFit(record(), fits_.frames.back().fit, sink_.alignment().tracking.registration);
      return fits_.failed();
    }

    /// Gives what the warped page needs in order to be written.
    std::optional<Demand> planWarp() {
      const int index = trace_.page.index;
      if (index == 0) task().warn(record(), fits_.warnings());
      const Matrix3 matrix = Matrix3::shift(-box().left, -box().top) * fits_.fitOf(index).fit.matrix.value();
      warpPlan_ = sink_.warp_.planOnto(trace_.page, {box().size, matrix});
      trace_.add(warpPlan_);
      trace_.add(sink_.convert_.plan(trace_.page));
      task().warn(record(), trace_.warnings);
      if (index == 0) firstMatrix_ = trace_.matrix();
      return ImageFile::plan(trace_);
    }

    Image warped(Stream& stream, const Image& page) {
      task().warn(record(), clippingWarnings(stream, page, trace_.page.shape.type));
      return sink_.convert_.converted(stream, sink_.warp_.apply(stream, page, warpPlan_));
    }

    const AlignSink& sink_;
    PageFitter fitter_;
    InputFits& fits_;
    bool wantsMatrix_;
    std::optional<Matrix3> firstMatrix_;
    // Of the page that was planned last.
    PageTrace trace_;
    Step next_ = Step::Fit;
    Plan warpPlan_;
  };

  const Alignment& alignment() const { return survey_.alignment(); }

  void findCommonArea(Executor& executor, const std::map<size_t, InputFits>& surveyed) {
    std::optional<CommonArea> area;
    Fingerprint all;
    for (const auto& [place, fits] : surveyed) {
      if (alignment().sequence) all.add(fits.fingerprint());
      if (fits.frames.empty() || fits.failed()) continue;
      if (!area) area.emplace(fits.canvas.value());
      area->intersect(Matrix3(), fits.canvas.value());
      for (int page = 0; page < int(fits.pages.size()); ++page) {
        const Matrix3& matrix = fits.fitOf(page).fit.matrix.value();
        area->intersect(matrix, fits.pages[page].size, warp_.marginFor(matrix));
      }
    }
    if (!area) return;
    const std::optional<CommonArea::Box> box = area->largestBox();
    if (!box) throw Error("the aligned images share no area; leave out --crop, or the inputs that lie apart");
    box_ = box;
    executor.addToFingerprint(all.add(box->left, box->top, box->size.width, box->size.height));
  }

  FitSurvey survey_;
  Warp warp_;
  Convert convert_;
  bool crops_;
  /// The part of the reference that results show. Without one, each sequence has that of its first frame.
  std::optional<CommonArea::Box> box_;
};

}  // namespace

std::unique_ptr<Sink> alignSink(const ImageOutput& output, const Alignment& alignment,
                                const AlignOptions& options) {
  return std::make_unique<AlignSink>(output, alignment, options);
}

}  // namespace warpix
