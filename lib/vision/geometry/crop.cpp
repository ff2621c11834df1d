#include "vision/geometry/crop.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "kernels/common/elementary.hpp"

namespace warpix {
namespace {

/// Halves go to the even neighbour, as in Python.
double roundedToEven(double value) { return std::nearbyint(value); }

/// Where a box starts along a side that is longer by `spare`, which may be negative.
int centredStart(int spare) { return spare < 0 ? spare / 2 : int(roundedToEven(spare / 2.0)); }

Canvas randomlyPlaced(Size image, Size box, const Draws& draws) {
  const auto start = [&](int index, int spare) {
    return std::min(spare, 0) + draws.whole(index, std::abs(spare));
  };
  return boxCanvas(start(0, image.width - box.width), start(1, image.height - box.height), box);
}

Canvas randomArea(Size image, const CropOptions& options, const Draws& draws) {
  constexpr int kTries = 10;
  const auto [narrowest, widest] = options.aspect;
  for (int attempt = 1; attempt <= kTries; ++attempt) {
    const double area = double(image.width) * image.height * draws.uniform(2 * attempt, options.area);
    const double aspect =
        exponential(draws.uniform(2 * attempt + 1, {logarithm(narrowest), logarithm(widest)}));
    const double width = roundedToEven(std::sqrt(area * aspect));
    const double height = roundedToEven(std::sqrt(area / aspect));
    if (width >= 1 && width <= image.width && height >= 1 && height <= image.height)
      return randomlyPlaced(image, {int(width), int(height)}, draws);
  }
  // The largest box of an allowed shape, in the middle.
  const double aspect = double(image.width) / image.height;
  Size box = image;
  if (aspect < narrowest) box.height = std::max(1, int(roundedToEven(image.width / narrowest)));
  if (aspect > widest) box.width = std::max(1, int(roundedToEven(image.height * widest)));
  return boxCanvas((image.width - box.width) / 2, (image.height - box.height) / 2, box);
}

}  // namespace

Plan Crop::plan(const Page& page) const { return planOnto(page, boxFor(page)); }

Canvas Crop::boxFor(const Page& page) const {
  using enum CropOptions::Rule;
  const Size image = page.size();
  const auto draws = [&](Draw kind) {
    return Draws(crop_.seed, page.name, page.copy.value_or(0), kind, crop_.turn);
  };
  if (crop_.rule == Area) return randomArea(image, crop_, draws(Draw::Area));
  if (crop_.rule == Random) return randomlyPlaced(image, crop_.size, draws(Draw::Place));
  Size box = crop_.size;
  if (crop_.rule == CentreWithin)
    box = {std::min(box.width, image.width), std::min(box.height, image.height)};
  return boxCanvas(centredStart(image.width - box.width), centredStart(image.height - box.height), box);
}

}  // namespace warpix
