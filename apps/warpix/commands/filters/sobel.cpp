#include "commands/commands.hpp"
#include "commands/common/derivative_job.hpp"
#include "commands/common/filter_border.hpp"
#include "core/error.hpp"

namespace warpix {
namespace {

int runSobel(Invocation& call) {
  const Arguments& arguments = call.arguments;
  SobelOptions options{.component = arguments.choice<SobelComponent>("--component"),
                       .filter = arguments.choice<SobelFilter>("--size"),
                       .border = filterBorderOf(arguments)};
  if (arguments.has("--scharr")) {
    if (options.filter != SobelFilter::Size3) throw UsageError("--scharr is 3x3 only; leave out --size");
    options.filter = SobelFilter::Scharr;
  }
  const auto apply = [&](Stream& stream, const Slice& slice, FilteredChannels channels,
                         const std::optional<Picture>& picture) {
    return sobel(stream, *slice.page, {options.component, options.filter, options.border, channels}, picture);
  };
  return runDerivativeJob(call, {.components = options.component == SobelComponent::XY ? 2 : 1,
                                 .defaultRange = [&](SampleType type) { return sobelRange(options, type); },
                                 .apply = apply});
}

}  // namespace

Command sobelCommand() {
  const Options own = {
      {"--component", "magnitude|x|y|xy|direction", "The direction is atan2(dy, dx) in degrees", "magnitude"},
      {"--size", "3|5|7", "The filter's width and height", "3"},
      {"--scharr", "", "Use Scharr's 3x3 weights, which give truer directions"},
      filterBorderOption(),
      perChannelOption(),
  };
  return {
      .name = "sobel",
      .summary = "Find edges with the Sobel or Scharr filter",
      .usage = "INPUT... [-o OUTPUT]",
      .options = own + derivativeOutputOptions(),
      .examples = {"warpix sobel photos/ -f png -o edges/",
                   "warpix sobel --size 5 --range auto photo.jpg -o edges.png",
                   "warpix sobel --component xy scan.png -o derivatives.npy"},
      .run = runSobel,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
