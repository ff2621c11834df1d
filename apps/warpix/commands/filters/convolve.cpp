#include "commands/commands.hpp"
#include "commands/filters/filter_flags.hpp"
#include "formats/data/kernel_file.hpp"
#include "io/text_file.hpp"
#include "vision/pixels/median.hpp"

namespace warpix {
namespace {

Convolution convolutionOfKernel(const std::string& text, bool normalize) {
  const bool isInline = text != "-" && (text.find(';') != std::string::npos ||
                                        text.find_first_not_of("0123456789+-.eE, []\n") == std::string::npos);
  return withErrorPrefix<UsageError>(isInline ? "--kernel: " : "--kernel " + text + ": ", [&] {
    const WeightTable kernel = isInline ? parseInlineKernel(text) : readKernelFile(openFileOrStdin(text));
    return Convolution(kernel.weights, kernel.width, normalize);
  });
}

struct ConvolveStep : Step {
  Flag<double> gaussian =
      flags.value("--gaussian SIGMA", "A Gaussian blur, in pixels",
                  positiveNumber(Convolution::kMaxSigma,
                                 fmt::format("a positive number of at most {}", Convolution::kMaxSigma)));
  Flag<int> box = flags.value("--box N", "The mean of N by N pixels", wholeNumber(1, Convolution::kMaxSide));
  Flag<std::string> kernel = flags.file(
      "--kernel ROWS|FILE", "Weights as written, such as '1,2,1;2,4,2;1,2,1', or a table or NPY of them");
  Flag<int> median =
      flags.choice<int>("--median", "The median of a window of this side; its border is replicate by default",
                        {{"3", 3}, {"5", 5}}, false);
  Flag<bool> normalize = flags.toggle("--normalize", "Divide the weights by their sum");
  Flag<Border> border = filterBorder(flags);
  ImageOutputFlags images{flags};

  void build(Pipeline& pipeline) const override {
    requireOneOf({&gaussian, &box, &kernel, &median});
    normalize.needs(kernel.given(), "without --kernel");
    if (median.given()) {
      pipeline.add(std::make_unique<Median>(*median, border.get().value_or(Border::Replicate)));
    } else {
      Convolution filter = kernel.given() ? convolutionOfKernel(*kernel, *normalize)
                           : box.given()  ? Convolution::box(*box)
                                          : Convolution::gaussian(*gaussian);
      pipeline.add(std::make_unique<Convolve>(std::move(filter), *border, images.conversion()));
    }
    images.finishStep(*this, pipeline);
  }
};

}  // namespace

Command convolveCommand() {
  return {
      .name = "convolve",
      .summary = "Blur images, remove specks, or filter them with any kernel",
      .usage = "--gaussian SIGMA|--box N|--kernel ROWS|--median 3|5 INPUT... [-o OUTPUT]",
      .examples = {"warpix convolve --gaussian 2 photos/ -o blurred/",
                   "warpix convolve --kernel '0,-1,0;-1,5,-1;0,-1,0' scan.png -o sharp.png"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<ConvolveStep>,
  };
}

}  // namespace warpix
