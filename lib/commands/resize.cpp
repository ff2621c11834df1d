#include "vision/geometry/resize.hpp"

#include "commands/commands.hpp"
#include "commands/common/warp_step.hpp"
#include "commands/framework/image_job.hpp"

namespace warpix {
namespace {

/// What one of --size, --width, --height and --scale asks for.
class SizeRequest {
 public:
  explicit SizeRequest(const Invocation& call) : maxPixels_(call.settings().read.maxPixels) {
    const Arguments& arguments = call.arguments;
    arguments.requireOneOf({"--size", "--width", "--height", "--scale"});
    if (arguments.has("--size")) size_ = arguments.size("--size");
    if (arguments.has("--width")) size_.width = int(arguments.integer("--width", 1, kMaxSide));
    if (arguments.has("--height")) size_.height = int(arguments.integer("--height", 1, kMaxSide));
    if (arguments.has("--scale")) scale_ = arguments.number("--scale");
    if (scale_ <= 0) arguments.reject("--scale", "a positive number");
  }

  Size of(Size input) const {
    const auto side = [&](int asked, double own, double otherAsked, double other) {
      if (asked != 0) return double(asked);
      return std::max(1.0, std::round(otherAsked != 0 ? own * otherAsked / other : own * scale_));
    };
    const double width = side(size_.width, input.width, size_.height, input.height);
    const double height = side(size_.height, input.height, size_.width, input.width);
    checkPixelLimit("the result", width, height, maxPixels_);
    return {int(width), int(height)};
  }

 private:
  uint64_t maxPixels_;
  /// A side of 0 follows the other, or if that is 0 too, the scale.
  Size size_;
  double scale_ = 1;
};

int runResize(Invocation& call) {
  const SizeRequest request(call);
  const auto asked = call.arguments.choice<ResizeFilter>("--interp");
  const ResizeFilter filter = call.arguments.has("--mask") ? ResizeFilter::Nearest : asked;
  const auto planPage = [&](const ImageShape& page) -> PagePlan {
    const Size from = {page.width, page.height};
    const Size to = request.of(from);
    return {
        .output = {to.width, to.height, page.channels, page.type},
        .matrix = resizeMatrix(from, to),
        .scratchBytes = resizeScratchBytes(page, to),
        .cpuSeconds = resizeCpuSeconds(page, to, filter),
        .apply = [=](Stream& stream, const Image& image) { return resize(stream, image, to, filter); },
    };
  };
  return runImageStep(call, {.plan = planPage});
}

}  // namespace

Command resizeCommand() {
  const Options own = {
      {"--size", "WxH", "Exactly this size"},
      {"--width", "W", "This width, in proportion"},
      {"--height", "H", "This height, in proportion"},
      {"--scale", "S", "Both sides times this"},
      {"--interp", "linear|nearest|cubic|lanczos", "The filter, which widens as the image shrinks", "linear"},
      maskOption(),
  };
  return {
      .name = "resize",
      .summary = "Shrink or enlarge images, without aliasing",
      .usage = "--size WxH|--width W|--height H|--scale S INPUT... [-o OUTPUT]",
      .options = own + imageOutputOptions(),
      .examples = {"warpix resize --width 640 photos/ -o small/",
                   "warpix resize --size 224x224 --interp lanczos photo.jpg -o input.png"},
      .run = runResize,
      .chaining = Chaining::Anywhere,
  };
}

}  // namespace warpix
