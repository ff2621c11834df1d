// Canny's edges, as 255 in an 8-bit grey image.
#pragma once

#include "vision/operation.hpp"

namespace warpix {

class Canny final : public Operation {
 public:
  /// The thresholds are lengths of the Sobel gradient in the image's own units, with `low` at most `high`.
  Canny(double low, double high) : low_(low), high_(high) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

 private:
  double low_;
  double high_;
};

}  // namespace warpix
