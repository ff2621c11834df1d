#include "vision/geometry/resize_operation.hpp"

#include <algorithm>
#include <cmath>

namespace warpix {

Size Resize::resultOf(Size from) const {
  using enum SizeRule;
  const SizeRule rule = options_.rule;
  Size asked = options_.size;
  if (rule != Sides) {
    const bool wider = int64_t(from.width) * asked.height > int64_t(from.height) * asked.width;
    (wider == (rule == Inside || rule == Longer) ? asked.height : asked.width) = 0;
  }
  const auto side = [&](int ownAsked, double own, double otherAsked, double other) {
    const double exact = ownAsked != 0     ? ownAsked
                         : otherAsked != 0 ? own * otherAsked / other
                                           : own * options_.scale;
    const double length =
        std::max(1.0, rule == Shorter || rule == Longer ? std::floor(exact) : std::round(exact));
    return options_.enlarges ? length : std::min(length, own);
  };
  const double width = side(asked.width, from.width, asked.height, from.height);
  const double height = side(asked.height, from.height, asked.width, from.width);
  checkPixelLimit("the result", width, height, options_.maxPixels);
  return {int(width), int(height)};
}

std::optional<Size> Resize::draftSize(const Page& page) const {
  if (!options_.draft || page.shape.kind == ChannelKind::Labels) return std::nullopt;
  const Size to = resultOf(page.size());
  return Size{2 * std::min(to.width, kMaxSide / 2), 2 * std::min(to.height, kMaxSide / 2)};
}

Plan Resize::plan(const Page& page) const {
  const Size to = resultOf(page.draft ? page.draft->fullSize : page.size());
  Matrix3 matrix = resizeMatrix(page.size(), to);
  if (page.draft) matrix = matrix * page.draft->fromFullSize;
  return {.shape = page.shape.resized(to.width, to.height),
          .matrix = matrix,
          .scratchBytes = resizeScratchBytes(page.shape, to),
          .cpuSeconds = resizeCpuSeconds(page.shape, to, filterFor(page.shape))};
}

std::vector<Image> Resize::run(Stream& stream, ImageBatch batch) const {
  return resize(stream, mapBatch(batch, [&](const Image& image, const Plan& plan) {
                  return ResizeJob{&image, {plan.shape.width, plan.shape.height}, filterFor(plan.shape)};
                }));
}

}  // namespace warpix
