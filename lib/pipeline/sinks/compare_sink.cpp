#include <algorithm>

#include "core/text.hpp"
#include "pipeline/compare/finding.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/sinks.hpp"
#include "visualize/html_report.hpp"
#include "visualize/junit_report.hpp"

namespace warpix {
namespace {

/// The source's two paths are the golden and the actual file or folder.
class CompareSink final : public Sink {
 public:
  explicit CompareSink(CompareOptions options) : options_(std::move(options)) {}

  std::vector<Input> findInputs(Pipeline& pipeline, ThreadPool& /*threads*/) override {
    sides_ = pipeline.source.paths;
    writes_ = !pipeline.settings.dryRun;
    pairs_ = findPairs({sides_.at(0),
                        sides_.at(1),
                        options_.update,
                        options_.diffs,
                        {options_.htmlPath, options_.junitPath},
                        pipeline.settings.memoryBytes});
    pipeline.source.destinations = {options_.diffs};
    pipeline.source.otherFiles.insert(pipeline.source.otherFiles.end(), sides_.begin(), sides_.end());
    std::vector<Input> inputs;
    for (const FilePair& pair : pairs_) {
      inputs.push_back(pair.input());
      pipeline.source.otherFiles.push_back(pair.golden.path);
    }
    return inputs;
  }

  void planOutputs(const Pipeline& /*pipeline*/, const std::vector<Input>& /*inputs*/,
                   OutputPlan& plan) override {
    plan.add(options_.htmlPath, "--html");
    plan.add(options_.junitPath, "--junit");
    for (const FilePair& pair : pairs_) {
      plan.add(pair.diffPath, pair.name);
      if (options_.update && !pair.golden.exists) plan.add(pair.golden.path, "a new golden");
    }
  }

  bool takeFile(Task& task) const override {
    const FilePair& pair = *std::ranges::lower_bound(pairs_, task.input().name, {}, &FilePair::name);
    const bool html = writes_ && !options_.htmlPath.empty();
    const bool diff = writes_ && !pair.diffPath.empty();
    const FindingNeeds needs = {.ssim = task.settings().json || options_.criteria.minSsim || html,
                                .pages = html || diff};
    Finding finding = examinePair(task, pair, options_.criteria, needs);
    task.warn(task.record(), finding.warnings);
    recordFigures(finding, task.record());
    if (finding.mismatch.empty() && options_.criteria.admit(finding.figures)) return true;
    task.record().setStatus(Status::Differs, describe(finding));

    if (diff || (html && html_.takesPictures())) {
      const ScopedTimer timer(task.profile(), "draw");
      const PairPictures pictures = takePictures(task.threads(), finding);
      if (html) task.text() = html_.render(task.threads(), pictures);
      if (diff && pictures.marks && pictures.golden) {
        const Image picture = paintMarks(task.threads(), *pictures.marks, *pictures.golden);
        task.write(pair.diffPath,
                   encodeImage(picture, *findImageFormat(extensionOf(pair.diffPath)), task.threads()));
        task.record().set("diff", pair.diffPath);
      }
    }
    if (options_.update && pair.actual.exists) accept(task, pair, finding);
    return true;
  }

  void emit(const Outcome& outcome, const RunSettings& settings) override {
    const Record& record = outcome.record;
    if (settings.json) {
      writeStdout(record.line());
    } else if (record.status() != Status::Error && !record.message().empty()) {
      writeStdout(printable(outcome.input.name + ": " + record.message()) + '\n');
    }
    if (!options_.junitPath.empty()) junit_.add(record);
    if (!options_.htmlPath.empty()) html_.add(record, outcome.text);
  }

  void finish(int /*exitCode*/) override {
    if (writes_ && !options_.junitPath.empty()) junit_.write(options_.junitPath);
    if (writes_ && !options_.htmlPath.empty()) html_.write(options_.htmlPath, sides_[0], sides_[1]);
  }

 private:
  /// Moves the pages out of the finding.
  PairPictures takePictures(ThreadPool& threads, Finding& finding) const {
    PairPictures pages = std::exchange(finding.pages, {});
    if (pages.golden && pages.actual && finding.mismatch.empty()) {
      const IgnoredArea ignored(pages.golden->shape(), options_.criteria.ignored);
      pages.marks = markPixels(threads, *pages.golden, *pages.actual, options_.criteria.tolerance, ignored,
                               options_.criteria.slack);
    }
    return displayable(threads, std::move(pages));
  }

  void accept(Task& task, const FilePair& pair, const Finding& finding) const {
    // Equal bytes always pass, so a damaged file must never become a golden.
    if (!finding.mismatch.empty()) checkDecodes(task, pair);
    if (!writes_) return task.record().setStatus(Status::Differs, "would be updated: " + describe(finding));
    acceptActual(pair);
    task.record().setStatus(Status::Ok, "updated: " + describe(finding));
    task.record().setJson("updated", "true");
  }

  CompareOptions options_;
  std::vector<std::string> sides_;
  bool writes_ = true;
  std::vector<FilePair> pairs_;
  JunitReport junit_;
  HtmlReport html_;
};

}  // namespace

std::unique_ptr<Sink> compareSink(const CompareOptions& options) {
  return std::make_unique<CompareSink>(options);
}

}  // namespace warpix
