#include "pipeline/page_trace.hpp"

namespace warpix {

void recordFigures(Record& record, const Figures& figures, int index, int pages) {
  for (const auto& [name, values] : figures) {
    std::string json;
    values.size() == 1 ? appendJson(json, values[0]) : appendJson(json, values);
    if (index == 0) record.setJson(name, json);
    if (pages == 1) continue;
    const std::string list = fmt::format("page_{}", name);
    if (index == 0) record.setJson(list, "[]");
    record.appendTo(list, json);
  }
}

void PageTrace::add(const Plan& plan) {
  page.shape = plan.shape;
  keepsUnits = keepsUnits && plan.keepsUnits;
  keepsColourSpace = keepsColourSpace && plan.keepsColourSpace;
  changesPixels = changesPixels || plan.changesPixels;
  warnings.insert(warnings.end(), plan.warnings.begin(), plan.warnings.end());
  if (plan.matrix) moves.push_back({page.size(), *plan.matrix});
}

std::optional<Matrix3> PageTrace::matrix() const {
  std::optional<Matrix3> product;
  for (const Canvas& move : moves) product = (product ? move.matrix * *product : move.matrix).normalized();
  return product;
}

std::optional<Polygon> PageTrace::visible() const {
  if (moves.size() < 2) return std::nullopt;
  const Size size = inputSize();
  Polygon shown = outlineOf(size);
  for (size_t i = 0; i < moves.size(); ++i)
    shown = mappedOnto(shown, i == 0 ? size : moves[i - 1].size, moves[i]);
  const double lost =
      areaOf(mappedOnto(outlineOf(size), size, {page.size(), matrix().value()})) - areaOf(shown);
  return lost > 0.5 ? std::optional(shown) : std::nullopt;
}

void PageTrace::describe(Record& record) const {
  record.set("size", std::array{input.width, input.height});
  record.set("output_size", std::array{page.shape.width, page.shape.height});
  if (const std::optional<Matrix3> product = matrix()) record.set("matrix", product->values);
  if (const std::optional<Polygon> shown = visible()) {
    std::vector<std::array<double, 2>> vertices;
    vertices.reserve(shown->size());
    for (const Point& vertex : *shown) vertices.push_back({vertex.x, vertex.y});
    record.set("visible", vertices);
  }
  if (page.count > 1) record.set("pages", page.count);
}

}  // namespace warpix
