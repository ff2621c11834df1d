// The median of each channel over a window.
#pragma once

#include "kernels/common/border.hpp"
#include "vision/operation.hpp"

namespace warpix {

/// Gaps and NaN stay, and are left out of their neighbours' windows.
class Median final : public Operation {
 public:
  /// `side` is 3 or 5.
  explicit Median(int side, Border border = Border::Replicate) : side_(side), border_(border) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

 private:
  int side_;
  Border border_;
};

}  // namespace warpix
