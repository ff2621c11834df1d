// Resizing as an operation. It takes the nearest sample of labels, whatever its options say.
#pragma once

#include "vision/geometry/resize.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// How the size of the result follows from ResizeOptions::size.
enum class SizeRule {
  /// A side of 0 follows the other in proportion, or if that is 0 too, the scale.
  Sides,
  /// In proportion, the largest within the size, or the smallest around it.
  Inside,
  Around,
  /// The size is square, and that side gets its length. The other is rounded down, as torchvision does.
  Shorter,
  Longer,
};

struct ResizeOptions {
  Size size;
  double scale = 1;
  SizeRule rule = SizeRule::Sides;
  /// If not, a side that would grow keeps its length.
  bool enlarges = true;
  ResizeFilter filter = ResizeFilter::Linear;
  /// Lets the decoder reduce a page while it stays at least twice the size of the result.
  bool draft = false;
  uint64_t maxPixels = UINT64_MAX;
};

class Resize final : public Operation {
 public:
  explicit Resize(const ResizeOptions& options) : options_(options) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;
  std::optional<Size> draftSize(const Page& page) const override;

 private:
  Size resultOf(Size from) const;
  ResizeFilter filterFor(const ImageShape& shape) const {
    return shape.kind == ChannelKind::Labels ? ResizeFilter::Nearest : options_.filter;
  }

  ResizeOptions options_;
};

}  // namespace warpix
