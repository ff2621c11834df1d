#include <map>
#include <mutex>

#include "commands/commands.hpp"
#include "commands/common/registration.hpp"
#include "commands/common/warp_step.hpp"
#include "core/error.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "vision/geometry/common_area.hpp"

namespace warpix {
namespace {

struct PageFits {
  /// In order, up to the first that has no model.
  std::vector<Fit> fits;
  std::vector<Size> sizes;
  /// If not empty, why the input could not be read.
  std::string problem;
};

class Alignment {
 public:
  explicit Alignment(Invocation& call) : call_(call), step_(call.arguments), registrar_(call) {
    const std::optional<Size> size = registrar_.reference().features().imageSize;
    if (!size) throw UsageError("the reference does not say how large its image is; give the image itself");
    box_.size = *size;
  }

  /// Fits every input, and narrows the canvas to what they all cover.
  void cropTo(const std::vector<Input>& inputs) {
    for (const Input& input : inputs) {
      if (input.isStdin()) throw UsageError("--crop reads each input twice, so it cannot take stdin");
    }
    if (call_.steps.copying()) throw UsageError("--crop cannot follow a step that makes copies");
    if (call_.settings().dryRun) return;
    std::mutex mutex;
    const auto keep = [&](const Input& input, PageFits fits) {
      const std::lock_guard lock(mutex);
      surveyed_[input.path] = std::move(fits);
    };
    call_.runner.survey(
        inputs,
        [&](Task& task) {
          keep(task.input(), fitPages({task, call_.steps, task.open()}));
        },
        [&](const Outcome& outcome) {
          if (outcome.record.status() == Status::Error)
            keep(outcome.input, {.problem = outcome.record.message()});
        });
    CommonArea area(box_.size);
    for (const auto& [path, pages] : surveyed_) {
      if (pages.fits.empty() || !pages.fits.back().matrix) continue;
      for (size_t i = 0; i < pages.fits.size(); ++i) {
        const Matrix3& matrix = pages.fits[i].matrix.value();
        area.intersect(matrix, pages.sizes[i], step_.marginFor(matrix));
      }
    }
    const std::optional<CommonArea::Box> box = area.largestBox();
    if (!box) throw Error("the aligned images share no area; leave out --crop, or the inputs that lie apart");
    box_ = *box;
  }

  void process(ImageTask& image) const {
    Task& task = image.task();
    const bool wantsMatrix = !image.skipped() || (task.settings().json && !task.settings().dryRun);
    PageReader& pages = image.pages();
    PageTrace trace = pages.trace();
    if (!wantsMatrix) return image.describe({trace.input, box_.size});

    // A lone page is decoded once. Several are all fitted first, since a file is written whole or not at all.
    std::optional<Image> page;
    std::vector<Fit> fits;
    if (const auto found = surveyed_.find(task.input().path); found != surveyed_.end()) {
      if (!found->second.problem.empty()) throw Error(found->second.problem);
      fits = found->second.fits;
    } else if (pages.pageCount() > 1) {
      fits = fitPages(pages.reopened()).fits;
    } else {
      page = pages.read(streamFor(pages));
      fits = {fitPage(task.stream(0), *page)};
    }
    if (!fits.back().matrix) return recordFit(task.record(), fits.back(), call_.arguments);

    const auto planPage = [&](const ImageShape& shape, int index) {
      return planFor(shape, Matrix3::shift(-box_.left, -box_.top) * fits.at(index).matrix.value());
    };
    const PagePlan first = planPage(page ? page->shape() : pages.page(), 0);
    trace.add(first);
    if (page) {
      image.describe(trace);
      if (!image.skipped()) image.writePage(task.stream(0), first.apply(task.stream(0), *page));
    } else {
      image.applyToPages([&](const Page& next) { return planPage(next, next.index); });
    }
    fits.front().matrix = trace.matrix();
    recordFit(task.record(), fits.front(), call_.arguments);
  }

 private:
  PagePlan planFor(const ImageShape& page, const Matrix3& matrix) const {
    return step_.plan(page, {box_.size, matrix});
  }

  /// Reserves what the next page needs.
  Stream& streamFor(PageReader& pages) const {
    const ImageShape shape = pages.page();
    const FeatureMethod method = registrar_.reference().method();
    const ImageShape result{box_.size.width, box_.size.height, shape.channels, shape.type};
    return pages.prepare(featureMemoryBytes(shape, method) + 2 * result.storageBytes(),
                         featureCpuSeconds(shape, method) + Registrar::kCpuSeconds);
  }

  Fit fitPage(Stream& stream, const Image& page) const {
    return registrar_.locate(stream, findFeatures(stream, page, {registrar_.reference().method()}), &page)
        .fit;
  }

  PageFits fitPages(PageReader reader) const {
    PageFits pages;
    for (int number = 1; number <= reader.pageCount(); ++number) {
      Stream& stream = streamFor(reader);
      const Image page = reader.read(stream);
      pages.sizes.push_back({page.width(), page.height()});
      Fit& fit = pages.fits.emplace_back(fitPage(stream, page));
      if (fit.matrix) continue;
      if (reader.pageCount() > 1) fit.problem += fmt::format(" (page {})", number);
      break;
    }
    return pages;
  }

  Invocation& call_;
  WarpStep step_;
  Registrar registrar_;
  /// The part of the reference that results show.
  CommonArea::Box box_;
  std::map<std::string, PageFits> surveyed_;
};

int runAlign(Invocation& call) {
  Alignment alignment(call);
  ImageJob job{.process = [&](ImageTask& image) { alignment.process(image); }};
  if (call.arguments.has("--crop"))
    job.prepare = [&](const std::vector<Input>& inputs) { alignment.cropTo(inputs); };
  return runImageJob(call, job);
}

}  // namespace

Command alignCommand() {
  const Options own = {{"--crop", "", "Trim all results to the area that they share"}};
  return {
      .name = "align",
      .summary = "Warp images onto a reference",
      .usage = "-r REFERENCE INPUT... [-o OUTPUT]",
      .options = registrationOptions() + own + samplingOptions() + imageOutputOptions(),
      .examples = {"warpix align -r burst/0.jpg burst/ --crop -o aligned/",
                   "warpix align -r form.png scans/ --model similarity --fill 255 --json -o straight/"},
      .run = runAlign,
      .chaining = Chaining::Last,
  };
}

}  // namespace warpix
