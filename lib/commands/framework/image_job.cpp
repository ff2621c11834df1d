#include "commands/framework/image_job.hpp"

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

ImageStorage storageOf(const Arguments& arguments) {
  ImageStorage storage;
  if (arguments.has("--quality")) storage.write.quality = int(arguments.integer("--quality", 1, 100));
  storage.write.subsampleChroma = arguments.choice("--subsampling") == 0;
  storage.write.small = arguments.choice("--compression") == 1;
  storage.write.volume = arguments.has("--volume");
  if (arguments.has("--depth")) storage.depth = arguments.choice<SampleType>("--depth");
  if (arguments.has("--background")) storage.background = arguments.numbers("--background", 1, 3);
  if (storage.background.size() == 2) arguments.reject("--background", "one value or three");
  return storage;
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

  const ImageFormat& formatFor(ImageReader& reader, const ImageStorage& storage) const {
    if (format_ != nullptr) return *format_;
    if (destination_.isStdout()) {
      return *findImageFormat(storage.depth.value_or(reader.shape().type) == SampleType::F32 ? "npy" : "pnm");
    }
    return isWritable(reader.format()) ? reader.format() : *findImageFormat("png");
  }

  /// Known before the file is opened, so that clashes are too.
  std::string pathForFile(const Input& input) const {
    if (!extension_.empty()) return destination_.pathFor(withExtension(input.name, extension_));
    const ImageFormat* named = findImageFormat(extensionOf(input.name));
    return destination_.pathFor(named != nullptr && !isWritable(*named) ? withExtension(input.name, "png")
                                                                        : input.name);
  }

  std::string pathForFrame(const Input& input, const ImageFormat& format) const {
    return destination_.pathFor(withExtension(input.name, extension_.empty() ? nameOf(format) : extension_));
  }

 private:
  static bool isNetpbm(std::string_view name) {
    return name == "pnm" || name == "pbm" || name == "pgm" || name == "ppm" || name == "pam";
  }

  Destination destination_;
  const ImageFormat* format_ = nullptr;
  std::string extension_;
};

}  // namespace

const ImageFormat& writableFormat(std::string_view name, std::string_view what) {
  const ImageFormat* format = findImageFormat(name);
  if (format == nullptr || !isWritable(*format)) {
    throw UsageError("{}: cannot write '{}' images; the formats are {}", what, name, writableFormatNames());
  }
  return *format;
}

Options imageOutputOptions() {
  return inputOutputOptions("One image, or a folder with one file per input (default: stdout)") +
         Options{
             {"--format", "FORMAT", "png, jpg, tif, webp, pnm, pfm, npy, bmp, tga or hdr", "", "-f"},
             {"--quality", "1..100", "JPEG quality (default: 95); makes WebP lossy"},
             {"--subsampling", "420|444", "JPEG chroma", "420"},
             {"--compression", "fast|small", "PNG effort", "fast"},
             {"--depth", "8|16|float", "Convert the result; white is 255, 65535 or 1"},
             {"--background", "V[,V,V]", "Flatten alpha over this colour"},
         };
}

int runImageJob(Invocation& call, const ImageJob& job) {
  const RunSettings& settings = call.settings();
  const ImageStorage storage = storageOf(call.arguments);
  const ImageTargets targets(call.arguments, job);
  const Destination& destination = targets.destination();
  if (destination.isStdout() && (settings.json || settings.resume)) {
    throw UsageError("{} needs -o with a file or a folder", settings.json ? "--json" : "--resume");
  }
  std::vector<Input> inputs = inputsOf(call, isImageExtension, {destination});
  if (destination.isStdout() && stdoutIsTerminal() && !settings.dryRun) {
    throw UsageError("an image is never written to a terminal; give -o, or redirect stdout");
  }
  OutputPlan plan(inputs, call.arguments.filesRead());
  for (const Input& input : inputs) plan.add(targets.pathForFile(input), input.path);
  settleOutputs(call, plan);
  if (job.prepare) job.prepare(inputs);

  const auto process = [&](Task& task) {
    const Input& input = task.input();
    ImageReader reader(task.open(), settings.read);
    const ImageFormat& format = targets.formatFor(reader, storage);
    const std::string path =
        input.isStdin() ? targets.pathForFrame(input, format) : targets.pathForFile(input);
    checkFrameOutput(task, plan, destination, path);
    const bool done = settings.resume && isUpToDate(path, input);
    if (done || settings.dryRun) task.record().setStatus(Status::Skipped);
    if (!done) announceDryRun(task, path);
    ImageTask image(task, reader, format, path, storage, done || settings.dryRun);
    job.process(image);
    image.finish();
  };
  return call.runner.run(std::move(inputs), process, [&](const Outcome& outcome) {
    writeStdout(outcome.text);
    if (settings.json) writeStdout(outcome.record.line());
  });
}

}  // namespace warpix
