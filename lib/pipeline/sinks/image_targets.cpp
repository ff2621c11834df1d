#include "pipeline/sinks/image_targets.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "pipeline/process.hpp"

namespace warpix {
namespace {

bool isNetpbm(std::string_view name) {
  return name == "pnm" || name == "pbm" || name == "pgm" || name == "ppm" || name == "pam";
}

}  // namespace

ImageTargets::ImageTargets(const ImageOutput& output) : destination_(output.path) {
  const bool ownForStdout = destination_.isStdout() && !output.stdoutFormat.empty();
  extension_ = lowerCase(output.format.value_or(ownForStdout ? output.stdoutFormat : output.defaultFormat));
  if (!extension_.empty()) format_ = &writableFormat(extension_, "-f");
  const std::string own = destination_.isFile() ? extensionOf(destination_.path()) : "";
  if (own.empty() || (output.format && findImageFormat(own) == nullptr)) return;
  const ImageFormat& named = writableFormat(own, destination_.path());
  if (output.format && format_ != &named && !(isNetpbm(own) && isNetpbm(extension_)))
    throw UsageError("-f {} contradicts the extension of {}", *output.format, destination_.path());
  format_ = &named;
}

void ImageTargets::checkDestination(const RunSettings& settings) const {
  if (!destination_.isStdout()) return;
  if (settings.json || settings.resume)
    throw UsageError("{} needs -o with a file or a folder", settings.json ? "--json" : "--resume");
  if (stdoutIsTerminal() && !settings.dryRun)
    throw UsageError("an image is never written to a terminal; give -o, or redirect stdout");
}

const ImageFormat* ImageTargets::formatFor(const ImageFormat& input) const {
  if (format_ != nullptr || destination_.isStdout()) return format_;
  return isWritable(input) ? &input : findImageFormat("png");
}

const ImageFormat& ImageTargets::formatOfMerged(const ImageShape& result) const {
  return format_ != nullptr ? *format_ : streamFormatFor(result);
}

std::string ImageTargets::pathForFile(const std::string& name) const {
  if (!extension_.empty()) return destination_.pathFor(withExtension(name, extension_));
  const ImageFormat* named = findImageFormat(extensionOf(name));
  return destination_.pathFor(named != nullptr && !isWritable(*named) ? withExtension(name, "png") : name);
}

std::string ImageTargets::pathForFrame(const std::string& name, const ImageFormat& input) const {
  if (!destination_.isFolder()) return destination_.path();
  return destination_.pathFor(
      withExtension(name, extension_.empty() ? nameOf(*formatFor(input)) : extension_));
}

const ImageFormat& streamFormatFor(const ImageShape& shape) {
  const bool bands = shape.channels > 4 || (shape.channels != 1 && shape.channels != 3 && !shape.hasAlpha() &&
                                            shape.components == 1);
  const bool array = shape.type == SampleType::F32 || shape.labelType != LabelType::AsSamples || bands;
  return *findImageFormat(array ? "npy" : "pnm");
}

const ImageFormat& writableFormat(std::string_view name, std::string_view what) {
  const ImageFormat* format = findImageFormat(name);
  if (format != nullptr && isWritable(*format)) return *format;
  std::string names;
  for (const CodecDescription& codec : describeCodecs()) {
    if (codec.writable) names += (names.empty() ? "" : ", ") + codec.name;
  }
  throw UsageError("{}: cannot write '{}' images; the formats are {}", what, name, names);
}

}  // namespace warpix
