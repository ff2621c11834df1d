#include "pipeline/sinks/image_sink.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "vision/filters/derivative_operations.hpp"

namespace warpix {
namespace {

class VolumeFile final : public ImageFile {
 public:
  VolumeFile(const ImageSink& sink, Task& task, std::optional<int> copy, const ImageFormat& inputFormat,
             const Derivative& derivative)
      : ImageFile(sink, task, copy, inputFormat), derivative_(derivative) {}

  std::optional<OutputLimits> limits() const override { return std::nullopt; }

  std::optional<Demand> plan(const PageTrace& input) override {
    isLast_ = input.page.index == input.page.count - 1;
    if (!parameters_) {
      PageTrace trace = input;
      trace.page.output = ImageFile::limits();
      const Plan plan = derivative_.plan(trace.page);
      parameters_ = std::any_cast<Derivative::Parameters>(plan.parameters);
      trace.add(plan);
      task().warn(record(), plan.warnings);
      begin(trace.page);
      describe(trace);
      demand_ = {2 * (input.page.shape.storageBytes() + plan.shape.storageBytes()) + plan.scratchBytes,
                 plan.cpuSeconds};
    }
    // All pages share one range, so finding it takes a pass of its own.
    demand_.anotherPass = parameters_->picture && !parameters_->picture->range;
    return skipped() ? std::nullopt : std::optional(demand_);
  }

  void take(Stream& stream, Image next, const Metadata& metadata) override {
    if (page_) takeSlice(stream, &next, metadata);
    before_ = std::exchange(page_, std::move(next));
    if (!isLast_) return;
    takeSlice(stream, nullptr, metadata);
    before_.reset();
    page_.reset();
    if (demand_.anotherPass) parameters_.value().picture.value().range = range_.interval();
  }

 private:
  void takeSlice(Stream& stream, const Image* after, const Metadata& metadata) {
    const Slice slice{&page_.value(), before_ ? &*before_ : nullptr, after, true};
    if (demand_.anotherPass)
      return range_.add(stream, derivative_.differentiate(stream, slice, {parameters_.value().channels}));
    Image result = derivative_.differentiate(stream, slice, parameters_.value());
    ImageFile::take(stream, derivative_.finished(stream, std::move(result)), metadata);
  }

  const Derivative& derivative_;
  std::optional<Derivative::Parameters> parameters_;
  Demand demand_;
  bool isLast_ = false;
  std::optional<Image> before_;
  std::optional<Image> page_;
  AutomaticRange range_;
};

class VolumeSink final : public ImageSink {
 public:
  VolumeSink(const ImageOutput& output, const Derivative& derivative)
      : ImageSink(output), derivative_(derivative) {}

  std::unique_ptr<Result> open(Task& task, std::optional<int> copy, const ImageFormat& inputFormat) override {
    return std::make_unique<VolumeFile>(*this, task, copy, inputFormat, derivative_);
  }

 private:
  Derivative derivative_;
};

}  // namespace

std::unique_ptr<Sink> volumeSink(const ImageOutput& output, const Derivative& derivative) {
  return std::make_unique<VolumeSink>(output, derivative);
}

}  // namespace warpix
