// Stretching, torchvision's colour factors, gamma and look-up tables, as one operation that rounds once.
#pragma once

#include "device/per_device.hpp"
#include "kernels/pixels/adjust.hpp"
#include "vision/filters/picture.hpp"
#include "vision/geometry/random_affine.hpp"
#include "vision/operation.hpp"

namespace warpix {

struct LookUpTable {
  /// In row order, with 256 or 65,536 rows.
  std::vector<float> values;
  /// 1 or 3.
  int columns = 1;
  float white = 255;
  /// It suits any depth, takes the luma of RGB, and gives 8 bits unless told otherwise.
  bool isColourMap = false;

  int rows() const { return int(values.size()) / columns; }

  /// From a user's numbers in the units of its levels or of the result's `depth`, or all from 0 to 1. One row
  /// counts as one column. Any other shape or value is an Error.
  static LookUpTable of(const std::vector<double>& numbers, size_t columns,
                        std::optional<SampleType> depth = {});
};

struct AdjustOptions {
  struct Range {
    Interval ends;
    bool inPercent = false;
  };
  std::optional<Range> range;
  UniformRange brightness = {1, 1};
  UniformRange contrast = {1, 1};
  UniformRange saturation = {1, 1};
  UniformRange gamma = {1, 1};
  bool inverts = false;
  std::optional<LookUpTable> table;
  std::optional<SampleType> depth;
  uint64_t seed = 0;
  /// Of its Draws.
  int turn = 0;
  /// 0 for one plain result.
  int copies = 0;
};

class Adjust final : public Operation {
 public:
  explicit Adjust(AdjustOptions options) : options_(std::move(options)) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

  bool makesCopies() const override { return options_.copies != 0; }
  std::vector<Copy> copiesOf(const Page& /*page*/) const override { return numberedCopies(options_.copies); }

 private:
  ImageShape shapeFor(const ImageShape& shape) const;

  AdjustOptions options_;
  PerDevice<Buffer> tables_;
};

}  // namespace warpix
