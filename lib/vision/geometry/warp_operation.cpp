#include "vision/geometry/warp_operation.hpp"

#include <cmath>
#include <numeric>

#include "vision/filters/operations.hpp"

namespace warpix {
namespace {

struct WarpParameters {
  Sampling sampling;
  std::optional<Polygon> visible;
};

}  // namespace

Plan Warp::plan(const Page& page) const {
  if (options_.matrix) return planOnto(page, canvasFor(directed(*options_.matrix), page.size()));
  return planAboutCentre(page, options_.parts.draw(page.name, page.copy.value_or(0)));
}

Plan Warp::planAboutCentre(const Page& page, const Matrix3& matrix) const {
  const Matrix3 map = directed(matrix);
  if (options_.canvas == CanvasRule::Inner)
    return planOnto(page, innerCanvas(map, page.size(), marginFor(map)));
  Canvas canvas = canvasFor(map, page.size());
  if (options_.canvas == CanvasRule::Same) canvas.matrix = aboutCentres(map, page.size(), canvas.size);
  return planOnto(page, canvas);
}

Plan Warp::planOnto(const Page& page, const Canvas& canvas, std::optional<Polygon> visible) const {
  refuseVectors(page);
  Sampling sampling = options_.sampling;
  if (page.shape.kind == ChannelKind::Labels)
    sampling = {Interpolation::Nearest, sampling.border, sampling.fill};
  if (!options_.fill.empty()) sampling.fill = channelValues(options_.fill, page.shape, "--fill");
  if (sampling.border != Border::Constant) visible.reset();
  return {.shape = page.shape.resized(canvas.size.width, canvas.size.height),
          .matrix = canvas.matrix,
          .cpuSeconds = warpCpuSeconds(page.shape, canvas.size, sampling),
          .parameters = WarpParameters{sampling, std::move(visible)}};
}

std::vector<Image> Warp::run(Stream& stream, ImageBatch batch) const {
  const auto parametersOf = [](const Plan& plan) { return std::any_cast<WarpParameters>(&plan.parameters); };
  std::vector<Image> results = warp(
      stream, mapBatch(batch, [&](const Image& image, const Plan& plan) {
        return WarpJob{
            &image, plan.matrix.value(), {plan.shape.width, plan.shape.height}, parametersOf(plan)->sampling};
      }));
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto& [sampling, visible] = *parametersOf(*batch[i].plan);
    if (visible) results[i] = filledOutside(stream, std::move(results[i]), *visible, sampling.fill);
  }
  return results;
}

std::vector<int> Warp::copiesOf(const std::string& /*name*/) const {
  std::vector<int> copies(options_.copies);
  std::iota(copies.begin(), copies.end(), 0);
  return copies;
}

int Warp::marginFor(const Matrix3& matrix) const {
  return options_.sampling.interpolation == Interpolation::Cubic && !copiesPixels(matrix) ? 1 : 0;
}

Canvas Warp::canvasFor(const Matrix3& matrix, Size input) const {
  if (options_.canvas == CanvasRule::Fit) return fittingCanvas(matrix, input, options_.maxPixels);
  return {options_.size.value_or(input), matrix};
}

Matrix3 Warp::directed(const Matrix3& matrix) const {
  return options_.invert ? matrix.inverse().value().normalized() : matrix;
}

}  // namespace warpix
