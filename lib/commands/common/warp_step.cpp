#include "commands/common/warp_step.hpp"

#include <algorithm>

namespace warpix {

Options borderOptions() {
  return {
      {"--border", "constant|replicate|reflect|reflect101|wrap", "What lies outside the image", "constant"},
      {"--fill", "V[,V...]", "The constant border, in the image's own units", "0"},
  };
}

Options samplingOptions() {
  const Options own = {
      {"--interp", "linear|nearest|cubic", "How to sample between pixels; cubic is Catmull-Rom", "linear"},
      {"--antialias", "", "Average over each pixel's footprint where the image shrinks"},
  };
  return own + borderOptions();
}

Option maskOption() {
  return {"--mask", "", "Samples are labels: take the nearest, and keep a palette and its indices"};
}

WarpStep::WarpStep(const Arguments& arguments) : forLabels_(arguments.has("--mask")) {
  constexpr std::array kInterpolations = {Interpolation::Linear, Interpolation::Nearest,
                                          Interpolation::Cubic};
  if (arguments.declares("--interp"))
    sampling_.interpolation = kInterpolations.at(arguments.choice("--interp"));
  sampling_.border = arguments.choice<Border>("--border");
  sampling_.antialias = arguments.has("--antialias") && !forLabels_;
  fill_ = parseNumberList(arguments.text("--fill")).value_or(fill_);
  const bool infinite =
      std::any_of(fill_.begin(), fill_.end(), [](double value) { return std::isinf(value); });
  if (fill_.empty() || fill_.size() > 4 || infinite) arguments.reject("--fill", "1 to 4 numbers");
}

int WarpStep::marginFor(const Matrix3& matrix) const {
  return sampling_.interpolation == Interpolation::Cubic && !copiesPixels(matrix) ? 1 : 0;
}

PagePlan WarpStep::plan(const ImageShape& page, const Canvas& canvas,
                        const std::optional<Polygon>& visible) const {
  Sampling sampling = sampling_;
  if (forLabels_) sampling.interpolation = Interpolation::Nearest;
  sampling.fill = channelValues(fill_, page, "--fill");
  const auto apply = [=](Stream& stream, const Image& image) {
    Image result = warp(stream, image, canvas.matrix, canvas.size, sampling);
    if (!visible || sampling.border != Border::Constant) return result;
    return filledOutside(stream, std::move(result), *visible, sampling.fill);
  };
  return {
      .output = {canvas.size.width, canvas.size.height, page.channels, page.type},
      .matrix = canvas.matrix,
      .cpuSeconds = warpCpuSeconds(page, canvas.size, sampling),
      .apply = apply,
  };
}

}  // namespace warpix
