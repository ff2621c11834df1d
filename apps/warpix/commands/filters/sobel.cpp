#include "commands/commands.hpp"
#include "commands/filters/filter_flags.hpp"

namespace warpix {
namespace {

struct SobelStep : Step {
  using enum SobelComponent;
  Flag<SobelComponent> component = flags.choice<SobelComponent>(
      "--component", "The direction is atan2(dy, dx) in degrees",
      {{"magnitude", Magnitude}, {"x", X}, {"y", Y}, {"xy", XY}, {"direction", Direction}});
  using enum SobelFilter;
  Flag<SobelFilter> size = flags.choice<SobelFilter>("--size", "The filter's width and height",
                                                     {{"3", Size3}, {"5", Size5}, {"7", Size7}});
  Flag<bool> scharr = flags.toggle("--scharr", "Use Scharr's 3x3 weights, which give truer directions");
  Flag<Border> border = filterBorder(flags);
  Flag<bool> perChannel = perChannelToggle(flags);
  DerivativeFlags derivative{flags};

  void build(Pipeline& pipeline) const override {
    if (*scharr && *size != SobelFilter::Size3) throw UsageError("--scharr is 3x3 only; leave out --size");
    const SobelOptions filter{*component, *scharr ? SobelFilter::Scharr : *size, *border};
    derivative.add(*this, pipeline, filter, {.perChannel = *perChannel});
  }
};

}  // namespace

Command sobelCommand() {
  return {
      .name = "sobel",
      .summary = "Find edges with the Sobel or Scharr filter",
      .usage = "INPUT... [-o OUTPUT]",
      .examples = {"warpix sobel photos/ -f png -o edges/",
                   "warpix sobel --size 5 --range auto photo.jpg -o edges.png",
                   "warpix sobel --component xy scan.png -o derivatives.npy"},
      .chaining = Chaining::Anywhere,
      .makeStep = stepOf<SobelStep>,
  };
}

}  // namespace warpix
