#include "vision/geometry/warp_operation.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "vision/filters/bands.hpp"
#include "vision/filters/operations.hpp"

namespace warpix {
namespace {

struct WarpParameters {
  Sampling sampling;
  std::optional<Polygon> visible;
};

const Convert& alphaAdder() {
  static const Convert adder({.channels = Channels::WithAlpha});
  return adder;
}

}  // namespace

Plan Warp::plan(const Page& page) const {
  if (!options_.matrix) return planAboutCentre(page, options_.parts.draw(page.name, page.copy.value_or(0)));
  const Canvas canvas = canvasFor(directed(*options_.matrix), page.size());
  Plan plan = planOnto(page, canvas);
  if (options_.isQuad &&
      2 * areaOf(mappedOnto(outlineOf(page.size()), page.size(), canvas)) < double(plan.shape.pixels()))
    plan.warnings.add("most of --quad lies outside the image, which is {}x{}", page.shape.width,
                      page.shape.height);
  return plan;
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
  ImageShape shape = page.shape;
  Sampling sampling = options_.sampling;
  if (shape.kind == ChannelKind::Labels) sampling = {Interpolation::Nearest, sampling.border, sampling.fill};
  if (options_.fill.transparent && sampling.border == Border::Constant && !shape.hasAlpha()) {
    if (shape.kind == ChannelKind::Labels || hasBands(shape))
      throw Error("--fill transparent adds alpha, which {} cannot have; give a number",
                  hasBands(shape) ? "bands" : "labels");
    shape = alphaAdder().plan({shape}).shape;
  }
  if (!options_.fill.empty()) {
    sampling.fill = channelValues(options_.fill, shape, "--fill");
  } else if (sampling.fill == PixelValues{}) {
    sampling.fill = defaultFill(shape);
  }
  if (sampling.border != Border::Constant) visible.reset();
  // One with alpha, or one that warpSeparably() pads.
  const int copies = shape != page.shape || (sampling.antialias && sampling.border == Border::Wrap) ? 1 : 0;
  return {.shape = shape.resized(canvas.size.width, canvas.size.height),
          .matrix = canvas.matrix,
          .scratchBytes = copies * shape.storageBytes() + bandScratchBytes(shape, canvas.size),
          .cpuSeconds = warpCpuSeconds(shape, canvas.size, sampling),
          .parameters = WarpParameters{sampling, std::move(visible)}};
}

std::vector<Image> Warp::run(Stream& stream, ImageBatch batch) const {
  const auto parametersOf = [](const Plan& plan) { return std::any_cast<WarpParameters>(&plan.parameters); };
  const auto gainsAlpha = [](const BatchItem& item) {
    return item.plan->shape.channels > item.image->channels();
  };
  std::vector<BatchItem> opaque;
  std::ranges::copy_if(batch, std::back_inserter(opaque), gainsAlpha);
  const std::vector<Image> withAlpha =
      opaque.empty() ? std::vector<Image>() : alphaAdder().run(stream, opaque);
  auto next = withAlpha.begin();
  std::vector<Image> results = warp(stream, mapBatch(batch, [&](const Image& image, const Plan& plan) {
                                      return WarpJob{gainsAlpha({&image, &plan}) ? &*next++ : &image,
                                                     (plan.camera ? plan.camera : plan.matrix).value(),
                                                     {plan.shape.width, plan.shape.height},
                                                     parametersOf(plan)->sampling,
                                                     lens()};
                                    }));
  for (size_t i = 0; i < batch.size(); ++i) {
    const auto& [sampling, visible] = *parametersOf(*batch[i].plan);
    if (visible) results[i] = filledOutside(stream, std::move(results[i]), *visible, sampling.fill);
  }
  return results;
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
