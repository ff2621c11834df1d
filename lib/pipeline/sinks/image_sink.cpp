#include "pipeline/sinks/image_sink.hpp"

#include "commands/framework/planning.hpp"
#include "core/error.hpp"
#include "pipeline/process.hpp"

namespace warpix {
namespace {

std::string writableFormatNames() {
  std::string names;
  for (const CodecDescription& codec : describeCodecs()) {
    if (codec.writable) names += (names.empty() ? "" : ", ") + codec.name;
  }
  return names;
}

bool losesSamples(const ImageFormat& format, const WriteOptions& options) {
  const std::string_view name = nameOf(format);
  return name == "jpg" || name == "hdr" || (name == "webp" && options.quality);
}

/// The format and the path of each input's output.
class ImageTargets {
 public:
  ImageTargets(const Arguments& arguments, const ImageJob& job)
      : destination_(arguments.optionalText("--output")) {
    const std::optional<std::string> asked = arguments.optionalText("--format");
    const std::string fallback =
        destination_.isStdout() && !job.stdoutFormat.empty() ? job.stdoutFormat : job.defaultFormat;
    extension_ = lowerCase(asked.value_or(fallback));
    if (!extension_.empty()) format_ = &writableFormat(extension_, "-f");
    const std::string own = destination_.isFile() ? extensionOf(destination_.path()) : "";
    if (own.empty() || (asked && !isImageExtension(own))) return;
    const ImageFormat& named = writableFormat(own, destination_.path());
    if (asked && format_ != &named && !(isNetpbm(own) && isNetpbm(extension_))) {
      throw UsageError("-f {} contradicts the extension of {}", *asked, destination_.path());
    }
    format_ = &named;
  }

  const Destination& destination() const { return destination_; }
  const ImageFormat* requested() const { return format_; }

  const ImageFormat& formatFor(PageReader& pages, const ImageStorage& storage) const {
    if (format_ != nullptr) return *format_;
    if (destination_.isStdout()) return streamFormatFor(storage.depth.value_or(pages.page().type));
    return isWritable(pages.format()) ? pages.format() : *findImageFormat("png");
  }

  /// Known before the file is opened, so that clashes are too.
  std::string pathForFile(const std::string& name) const {
    if (!extension_.empty()) return destination_.pathFor(withExtension(name, extension_));
    const ImageFormat* named = findImageFormat(extensionOf(name));
    return destination_.pathFor(named != nullptr && !isWritable(*named) ? withExtension(name, "png") : name);
  }

  std::string pathForFrame(const std::string& name, const ImageFormat& format) const {
    return destination_.pathFor(withExtension(name, extension_.empty() ? nameOf(format) : extension_));
  }

 private:
  static bool isNetpbm(std::string_view name) {
    return name == "pnm" || name == "pbm" || name == "pgm" || name == "ppm" || name == "pam";
  }

  Destination destination_;
  const ImageFormat* format_ = nullptr;
  std::string extension_;
};

class ImageRun {
 public:
  ImageRun(Invocation& call, const ImageJob& job)
      : call_(call),
        settings_(call.settings()),
        job_(job),
        storage_(storageOf(call.arguments)),
        targets_(call.arguments, job),
        inputs_(checkedInputs()),
        plan_(inputs_, call.arguments.filesRead()) {
    const std::vector<Input> missing = missingInputs(call, inputs_);
    for (const Input& input : inputs_) {
      const std::vector<std::optional<int>> copies = call.steps.copiesOf(input.name);
      if (copies.size() > 1 && targets_.destination().isFile())
        throw UsageError("{} holds one image; give -o a folder for the copies",
                         targets_.destination().path());
      for (const std::optional<int> copy : copies)
        plan_.add(targets_.pathForFile(nameOfCopy(input.name, copy)), input.path);
    }
    settleOutputs(call, plan_);
    if (job.prepare) job.prepare(inputs_);
    inputs_.insert(inputs_.end(), missing.begin(), missing.end());
  }

  int run() {
    return call_.runner.run(
        std::move(inputs_), [this](Task& task) { process(task); },
        [this](const Outcome& outcome) {
          writeStdout(outcome.text);
          if (settings_.json) writeStdout(outcome.record.line());
        });
  }

 private:
  std::vector<Input> checkedInputs() const {
    const Destination& destination = targets_.destination();
    std::vector<Input> inputs = inputsOf(call_, isImageExtension, {destination});
    checkImageDestination(destination, settings_);
    return inputs;
  }

  void process(Task& task) const {
    PageReader pages(task, call_.steps, task.open());
    forEachCopy(task, call_.steps.copiesOf(task.input().name), [&](std::optional<int> copy) {
      pages.startCopy(copy);
      writeResult(task, pages, copy);
    });
  }

  void writeResult(Task& task, PageReader& pages, std::optional<int> copy) const {
    const Input& input = task.input();
    const std::string name = nameOfCopy(input.name, copy);
    const ImageFormat& format = targets_.formatFor(pages, storage_);
    const std::string path =
        input.isStdin() ? targets_.pathForFrame(name, format) : targets_.pathForFile(name);
    checkFrameOutput(task, plan_, targets_.destination(), path);
    if (settings_.read.kind == ChannelKind::Labels && losesSamples(format, storage_.write))
      throw Error("{} would change the labels of --mask; give -f png", nameOf(format));
    const bool skipped = skipsOutput(task, path);
    // Pages and copies flow out one by one, so that a long clip or a deep volume is never held whole.
    if (path.empty() && !skipped && (copy || pages.pageCount() > 1) && !seeksWhileWriting(format))
      task.takeStdout();
    ImageTask image(task, pages, format, path, storage_, skipped);
    job_.process(image);
    image.finish();
  }

  Invocation& call_;
  const RunSettings& settings_;
  const ImageJob& job_;
  ImageStorage storage_;
  ImageTargets targets_;
  std::vector<Input> inputs_;
  OutputPlan plan_;
};

void writeResultOfSteps(ImageTask& image) {
  // The writer would advise --depth, which takes 1 as white and so saturates derivatives.
  if (image.pages().page().type == SampleType::F32 && image.pages().measured() && !image.storage().depth &&
      !holdsExactFloats(image.outputFormat())) {
    throw Error(
        "{} cannot hold the exact derivatives of an earlier step; give that step --range, or write tif or "
        "npy",
        nameOf(image.outputFormat()));
  }
  image.applyToPages({});
}

/// A step inside a chain converts its result as it would for a file.
PagePlanner withConversion(PagePlanner planner, ImageStorage storage) {
  return [planner = std::move(planner), storage = std::move(storage)](const Page& page) {
    PagePlan plan = planner(page);
    if (plan.measures || storage.converted(plan.output) == plan.output) return plan;
    plan.scratchBytes += plan.output.storageBytes();
    plan.output = storage.converted(plan.output);
    plan.apply = [&storage, apply = std::move(plan.apply)](Stream& stream, const Image& image) {
      return storage.converted(stream, apply(stream, image));
    };
    return plan;
  };
}

}  // namespace

const ImageFormat* requestedFormat(const Arguments& arguments) {
  return ImageTargets(arguments, {}).requested();
}

const ImageFormat& streamFormatFor(SampleType type) {
  return *findImageFormat(type == SampleType::F32 ? "npy" : "pnm");
}

void checkImageDestination(const Destination& destination, const RunSettings& settings) {
  if (!destination.isStdout()) return;
  if (settings.json || settings.resume)
    throw UsageError("{} needs -o with a file or a folder", settings.json ? "--json" : "--resume");
  if (stdoutIsTerminal() && !settings.dryRun)
    throw UsageError("an image is never written to a terminal; give -o, or redirect stdout");
}

const ImageFormat& writableFormat(std::string_view name, std::string_view what) {
  const ImageFormat* format = findImageFormat(name);
  if (format == nullptr || !isWritable(*format)) {
    throw UsageError("{}: cannot write '{}' images; the formats are {}", what, name, writableFormatNames());
  }
  return *format;
}

Options imageOutputOptions() {
  return inputOutputOptions("One image, or a folder with one file per input (default: stdout)") +
         imageStorageOptions();
}

int runImageJob(Invocation& call, const ImageJob& job) { return ImageRun(call, job).run(); }

int runImageStep(Invocation& call, ImageStep step) {
  if (call.runRest) step.plan = withConversion(std::move(step.plan), storageOf(call.arguments));
  call.steps.add(std::move(step));
  if (call.runRest) return call.runRest();
  return runImageJob(call, {.process = writeResultOfSteps});
}

}  // namespace warpix
