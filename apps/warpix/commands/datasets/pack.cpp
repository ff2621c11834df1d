#include <algorithm>

#include "commands/commands.hpp"
#include "commands/geometry/warp_flags.hpp"
#include "pipeline/sinks/data_set_sinks.hpp"

namespace warpix {
namespace {

std::vector<double> parseMeans(const FlagBase& flag) { return parseNumbers(flag, 1, kMaxBands); }

std::vector<double> parseDeviations(const FlagBase& flag) {
  std::vector<double> values = parseMeans(flag);
  if (!(float(std::ranges::min(values)) > 0)) flag.reject("positive numbers");
  return values;
}

struct PackStep : Step {
  Flag<bool> planar =
      flags.choice<bool>("--layout", "The order of the axes", {{"nhwc", false}, {"nchw", true}});
  Flag<std::vector<double>> mean = flags.value(
      "--mean R,G,B", "Store floats, white being 1, less this; one value, or one for each channel",
      parseMeans, "0");
  Flag<std::vector<double>> deviation =
      flags.value("--std R,G,B", "Then divide by this", parseDeviations, "1");
  MaskFlag mask{flags};
  /// The flags about image files are declared here, and so are not this command's.
  std::vector<FlagBase*> unlisted;
  ImageOutputFlags images{
      flags, Flags(unlisted), {flags.in(Scope::Chain), "The array (default: stdout)", "FILE"}};

  void build(Pipeline& pipeline) const override {
    const Destination destination(images.paths.output.get());
    const std::string extension = extensionOf(destination.path());
    if (destination.isFolder() || (extension != "npy" && !extension.empty()))
      images.paths.output.reject("the name of one array, such as train.npy");
    TensorOptions options{*planar};
    if (mean.given() || deviation.given()) {
      exclude(mask.mask, mean.given() ? mean : deviation);
      options.mean = *mean;
      options.deviation = *deviation;
    }
    mask.applyTo(pipeline);
    images.finishStep(*this, pipeline);
    pipeline.sink = packSink(destination, options);
  }
};

}  // namespace

Command packCommand() {
  return {
      .name = "pack",
      .summary = "Write all images as one NumPy array, normalised if you wish",
      .usage = "INPUT... [-o FILE.npy]",
      .examples = {"warpix pack patches/ -o patches.npy --json > index.jsonl",
                   "warpix resize --size 224x224 --fit cover photos/ then pack --layout nchw --mean 0.5 "
                   "--std 0.25 -o train.npy"},
      .chaining = Chaining::Last,
      .makeStep = stepOf<PackStep>,
  };
}

}  // namespace warpix
