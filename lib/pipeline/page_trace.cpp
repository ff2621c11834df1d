#include "pipeline/page_trace.hpp"

namespace warpix {

void PageTrace::add(const Plan& plan) {
  page.shape = plan.shape;
  if (plan.matrix) moves.push_back({page.size(), *plan.matrix});
}

std::optional<Matrix3> PageTrace::matrix() const {
  std::optional<Matrix3> product;
  for (const Canvas& move : moves) product = (product ? move.matrix * *product : move.matrix).normalized();
  return product;
}

std::optional<Polygon> PageTrace::visible() const {
  if (moves.size() < 2) return std::nullopt;
  Polygon shown = outlineOf(input);
  for (size_t i = 0; i < moves.size(); ++i)
    shown = mappedOnto(shown, i == 0 ? input : moves[i - 1].size, moves[i]);
  const double lost =
      areaOf(mappedOnto(outlineOf(input), input, {page.size(), matrix().value()})) - areaOf(shown);
  return lost > 0.5 ? std::optional(shown) : std::nullopt;
}

}  // namespace warpix
