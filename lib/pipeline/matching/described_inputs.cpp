#include "pipeline/matching/described_inputs.hpp"

#include "formats/data/colmap_text.hpp"
#include "io/text_file.hpp"
#include "pipeline/executor.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

class DescribedPage final : public Result {
 public:
  DescribedPage(Task& task, FeatureMethod method, DescribedInput& described)
      : task_(task), method_(method), described_(described) {}

  std::optional<Demand> plan(const PageTrace& trace) override {
    checkOnePage(trace.page.count, "features");
    task_.warn(task_.record(), lumaWarnings(trace.page.shape));
    return featureDemand(trace.page.shape, method_);
  }
  void take(Stream& /*stream*/, Image /*page*/, const Metadata& /*metadata*/) override {
    described_.features = std::any_cast<Features>(std::move(finding));
  }
  void finish() override { described_.imageName = task_.input().name; }

 private:
  Task& task_;
  FeatureMethod method_;
  DescribedInput& described_;
};

class FeatureSurvey final : public Consumer {
 public:
  FeatureSurvey(std::optional<FeatureMethod> method, FeatureSources sources,
                std::span<DescribedInput> described)
      : method_(method), sources_(sources), described_(described) {}

  bool takeFile(Task& task) const override {
    std::optional<Features> stored = read(task);
    if (!stored) return false;
    if (method_ && stored->method && stored->method != method_)
      throw Error("it holds {}, which --features contradicts", describe(*stored));
    checkMatchable(stored->descriptors);
    DescribedInput& described = described_[task.input().part];
    described.imageName = imageNameWithin(task.input().name).value_or(stored->imageName);
    described.features = std::move(stored);
    return true;
  }

  std::unique_ptr<Result> open(Task& task, std::optional<int> /*copy*/,
                               const ImageFormat& /*inputFormat*/) override {
    return std::make_unique<DescribedPage>(task, method_.value_or(FeatureMethod::Sift),
                                           described_[task.input().part]);
  }

  std::vector<std::any> examine(Stream& stream, std::span<const Image* const> pages) const override {
    return examineFeatures(stream, pages, {method_.value_or(FeatureMethod::Sift)});
  }

  void emit(const Outcome& outcome, const RunSettings& /*settings*/) override {
    DescribedInput& described = described_[outcome.input.part];
    described.warnings = outcome.warnings;
    if (outcome.record.status() != Status::Ok) described.fail(outcome.record.message());
  }

 private:
  std::optional<Features> read(Task& task) const {
    if (sources_ == FeatureSources::Images || extensionOf(task.input().name) != "txt")
      return readStoredFeatures(task.source(), sources_);
    std::string converted;
    return parseColmapFeatures(decodeText(readAtMost(task.source()), converted));
  }

  std::optional<FeatureMethod> method_;
  FeatureSources sources_;
  std::span<DescribedInput> described_;
};

}  // namespace

std::optional<std::string> imageNameWithin(std::string_view name) {
  const std::string_view stem = withoutExtension(name);
  return isImageExtension(extensionOf(stem)) ? std::make_optional<std::string>(stem) : std::nullopt;
}

void describeInputs(Executor& executor, std::vector<Input> inputs, std::optional<FeatureMethod> method,
                    std::span<DescribedInput> described) {
  const bool chained = !executor.pipeline().operations.empty();
  FeatureSurvey survey(method, chained ? FeatureSources::Images : FeatureSources::BareDescriptors, described);
  executor.survey(std::move(inputs), survey);
}

}  // namespace warpix
