#include "vision/pixels/integral.hpp"

#include "commands/commands.hpp"
#include "commands/output_flags.hpp"
#include "formats/data/npy.hpp"
#include "vision/compare/comparison.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

/// One array for all pages of a file, in the shape that they would have as an image.
class IntegralReport final : public Report {
 public:
  using Report::Report;

  std::optional<Demand> plan(const PageTrace& trace) override {
    const Page& page = trace.page;
    refuseWideLabels(page.shape);
    if (page.index == 0) {
      shape_ = page.shape;
      pages_ = page.count;
      trace.describe(record());
    } else if (!haveSameSamples(page.shape, shape_)) {
      throw Error("one array cannot hold both {} and {}", describe(shape_), describe(page.shape));
    }
    // The sums take longer to fetch from a GPU than to add up.
    return Demand{.bytes = integralBytes(shape_) * (pages_ + 1),
                  .cpuSeconds = -0.2e-9 * double(integralBytes(shape_))};
  }

  void take(Stream& stream, Image page, const Metadata& /*metadata*/) override {
    std::string& file = task().text();
    const size_t bytes = integralBytes(shape_);
    if (file.empty()) {
      file = header();
      file.reserve(file.size() + bytes * pages_);
    }
    file.resize(file.size() + bytes);
    char* sums = file.data() + file.size() - bytes;
    if (!stream.onGpu()) return integrate(stream, page, sums);
    const Buffer onDevice = stream.array<uint8_t>(bytes);
    integrate(stream, page, onDevice.data());
    stream.download(sums, onDevice.data(), bytes);
  }

 private:
  std::string header() const {
    NpyShape axes = {uint64_t(shape_.height), uint64_t(shape_.width)};
    if (shape_.channels > 1 || pages_ > 1) axes.push_back(shape_.channels);
    if (pages_ > 1) axes.insert(axes.begin(), pages_);
    return formatNpyHeader(shape_.type == SampleType::F32 ? kNumberTypeOf<double> : kNumberTypeOf<int64_t>,
                           axes);
  }

  ImageShape shape_;
  int pages_ = 0;
};

struct IntegralStep : Step {
  ReportFlags reports{flags, "npy"};

  void build(Pipeline& pipeline) const override {
    const auto begin = [](const ReportSink& sink, Task& task) {
      return std::make_unique<IntegralReport>(sink, task);
    };
    reports.connect(pipeline, {.formats = {{"npy", "npy", "", true}},
                               .folderFormat = "npy",
                               .begin = begin,
                               .recordsHoldResults = false});
  }
};

}  // namespace

Command integralCommand() {
  return {
      .name = "integral",
      .summary = "Write summed-area tables, as NPY of 64-bit integers or doubles",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix integral scan.png -o sums.npy",
                   "warpix threshold --otsu cells/ then integral -o areas/"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<IntegralStep>,
  };
}

}  // namespace warpix
