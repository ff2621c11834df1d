#include "commands/commands.hpp"
#include "commands/common/filter_border.hpp"
#include "core/error.hpp"
#include "formats/data/kernel_file.hpp"
#include "pipeline/sinks/image_sink.hpp"
#include "vision/filters/convolution.hpp"

namespace warpix {
namespace {

Convolution convolutionOfKernel(const Arguments& arguments) {
  const std::string text = arguments.text("--kernel");
  const bool isInline =
      text.find(';') != std::string::npos || text.find_first_not_of("0123456789+-.eE, ") == std::string::npos;
  try {
    const WeightTable kernel = isInline ? parseInlineKernel(text) : readKernelFile(ByteSource::open(text));
    return {kernel.weights, kernel.width, arguments.has("--normalize")};
  } catch (const Error& error) {
    throw UsageError("--kernel{}: {}", isInline ? "" : ' ' + text, error.what());
  }
}

Convolution convolutionOf(const Arguments& arguments) {
  arguments.requireOneOf({"--gaussian", "--box", "--kernel"});
  if (arguments.has("--kernel")) return convolutionOfKernel(arguments);
  if (arguments.has("--box"))
    return Convolution::box(int(arguments.integer("--box", 1, Convolution::kMaxSide)));
  const double sigma = arguments.number("--gaussian");
  if (sigma <= 0 || sigma > Convolution::kMaxSigma)
    arguments.reject("--gaussian", fmt::format("a positive number of at most {}", Convolution::kMaxSigma));
  return Convolution::gaussian(sigma);
}

int runConvolve(Invocation& call) {
  const Convolution filter = convolutionOf(call.arguments);
  const Border border = filterBorderOf(call.arguments);
  const auto planPage = [&](const ImageShape& page) -> PagePlan {
    return {
        .output = page,
        .cpuSeconds = filter.cpuSeconds(page),
        .apply = [&](Stream& stream, const Image& image) { return filter.apply(stream, image, border); },
    };
  };
  return runImageStep(call, {.plan = planPage});
}

}  // namespace

Command convolveCommand() {
  const Options own = {
      {"--gaussian", "SIGMA", "A Gaussian blur, in pixels"},
      {"--box", "N", "The mean of N by N pixels"},
      {.name = "--kernel",
       .value = "ROWS|FILE",
       .help = "Weights as written, such as '1,2,1;2,4,2;1,2,1', or a table or NPY of them",
       .readsFile = true},
      {"--normalize", "", "Divide the weights by their sum"},
      filterBorderOption(),
  };
  return {
      .name = "convolve",
      .summary = "Blur images, or filter them with any kernel",
      .usage = "--gaussian SIGMA|--box N|--kernel ROWS INPUT... [-o OUTPUT]",
      .options = own + imageOutputOptions(),
      .examples = {"warpix convolve --gaussian 2 photos/ -o blurred/",
                   "warpix convolve --kernel '0,-1,0;-1,5,-1;0,-1,0' scan.png -o sharp.png"},
      .run = runConvolve,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
