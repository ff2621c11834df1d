#include "pipeline/sinks/image_sink.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/filters/bands.hpp"
#include "vision/filters/clipping.hpp"
#include "vision/geometry/skew.hpp"

namespace warpix {
namespace {

/// A pixel's height over its width on paper, such as 2.08 for a fax.
double pixelAspectOf(const Metadata& read, const PageTrace& trace) {
  Warnings ignored;
  const std::optional<Resolution> resolution =
      updatedMetadata({.resolution = read.resolution},
                      {trace.input, trace.page.shape, trace.matrix().value_or(Matrix3())}, ignored)
          .resolution;
  const double aspect = resolution ? resolution->x / resolution->y : 1;
  // Chosen values: a smaller difference is rounding, and a larger one no scanner's.
  return std::abs(aspect - 1) > 0.01 && aspect >= 0.125 && aspect <= 8 ? aspect : 1;
}

class LevelSink final : public ImageSink {
 public:
  LevelSink(const ImageOutput& output, const WarpOptions& warp, const Conversion& conversion)
      : ImageSink(output), warp_(warp), convert_(conversion), inner_(warp.canvas == CanvasRule::Inner) {}

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override {
    return std::make_unique<LevelledFile>(*this, task, copy, inputFormat);
  }

 private:
  class LevelledFile final : public ImageFile {
   public:
    LevelledFile(const LevelSink& sink, Task& task, std::optional<int> copy, const ImageFormat& inputFormat)
        : ImageFile(sink, task, copy, inputFormat), sink_(sink) {}

    std::optional<OutputLimits> limits() const override { return std::nullopt; }

    std::optional<Demand> plan(const PageTrace& trace) override {
      trace_ = trace;
      const ImageShape& shape = trace.page.shape;
      refuseWideLabels(shape);
      task().warn(record(), lumaWarnings(shape));
      if (skipped() && (!task().settings().json || task().settings().dryRun)) return std::nullopt;
      // A page is written while it holds its memory, when it is too late to wait for stdout.
      const Plan usual = sink_.warp_.planAboutCentre(trace.page, Matrix3::rotation(kUsualSkew));
      begin({.shape = sink_.convert_.plan({usual.shape}).shape, .count = trace.page.count});
      return Demand{5 * shape.pixels() + 2 * usual.shape.storageBytes() + usual.scratchBytes,
                    usual.cpuSeconds};
    }

    void take(Stream& stream, Image page, const Metadata& metadata) override {
      const int index = trace_.page.index, count = trace_.page.count;
      const double aspect = pixelAspectOf(metadata, trace_);
      if (aspect != 1 && sink_.inner_) throw Error("its pixels are not square, which --canvas inner needs");
      const std::optional<double> angle = levellingAngle(stream, page, aspect);
      found_ = found_ || angle;
      if (!found_ && index == count - 1) {
        if (count > 1) record() = Record(record().file());  // Nothing of the earlier pages is written.
        return record().setStatus(Status::NoModel, "no model: it shows no lines to level");
      }
      if (!angle)
        task().warn(record(),
                    {Warning("pages that show no lines are not turned; the first is page {}", index + 1)});
      Matrix3 turn = Matrix3::rotation(angle.value_or(0));
      turn.values[1] *= aspect;
      turn.values[3] /= aspect;
      const Plan plan = sink_.warp_.planAboutCentre(trace_.page, turn);
      trace_.add(plan);
      trace_.add(sink_.convert_.plan(trace_.page));
      task().warn(record(), trace_.warnings);
      task().warn(record(), clippingWarnings(stream, page, trace_.page.shape.type));
      const bool writes = ImageFile::plan(trace_).has_value();
      recordFigures(record(), {{"angle", {angle.value_or(0)}}}, index, count);
      if (writes)
        ImageFile::take(stream, sink_.convert_.converted(stream, sink_.warp_.apply(stream, page, plan)),
                        metadata);
    }

    void finish() override {
      if (record().status() != Status::NoModel) ImageFile::finish();
    }

   private:
    /// In degrees, for the estimate of memory.
    static constexpr double kUsualSkew = 10;

    const LevelSink& sink_;
    /// Of the page that was planned last.
    PageTrace trace_;
    bool found_ = false;
  };

  Warp warp_;
  Convert convert_;
  bool inner_;
};

}  // namespace

std::unique_ptr<Sink> levelSink(const ImageOutput& output, const WarpOptions& warp,
                                const Conversion& conversion) {
  return std::make_unique<LevelSink>(output, warp, conversion);
}

}  // namespace warpix
