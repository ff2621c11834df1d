// Binarising luma. The result is 8-bit grey, and 0 where a pixel is transparent, a gap or NaN.
#pragma once

#include <variant>

#include "vision/operation.hpp"

namespace warpix {

class Threshold final : public Operation {
 public:
  struct Otsu {};
  struct Sauvola {
    /// A choice, under which sums of 16-bit squares are all but exact in a double.
    static constexpr int kMaxWindow = 4095;

    /// Odd.
    int window;
    double k;
  };
  /// A number is in the image's own units.
  using Method = std::variant<double, Otsu, Sauvola>;

  explicit Threshold(const Method& method, bool inverts = false) : method_(method), inverts_(inverts) {}

  Plan plan(const Page& page) const override;
  std::vector<Image> run(Stream& stream, ImageBatch batch) const override;

 private:
  Method method_;
  bool inverts_;
};

}  // namespace warpix
