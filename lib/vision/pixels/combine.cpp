#include "vision/pixels/combine.hpp"

#include <algorithm>

#include "vision/filters/bands.hpp"
#include "vision/filters/operations.hpp"

namespace warpix {
namespace {

struct Combination {
  Page page;
  /// Its images have only their shapes.
  CombineKernel kernel;
};

/// The result at the page's own depth.
ImageShape combinedShape(const CombineOptions& options, CombineOp op, const ImageShape& own,
                         const Partners::Partner& partner) {
  const ImageShape& other = partner.shape;
  if (own.width != other.width || own.height != other.height)
    throw Error("it is {}x{}, and {} is {}x{}", own.width, own.height, partner.name, other.width,
                other.height);
  if (op == CombineOp::Mask) {
    if (!options.fill.transparent) return own;
    if (hasBands(own)) throw Error("--fill transparent adds alpha, which bands cannot have; give a number");
    return Convert({.channels = Channels::WithAlpha}).plan({own}).shape;
  }
  const int colours = std::max(own.colourChannels(), other.colourChannels());
  const bool keepsAlpha = own.hasAlpha() && op != CombineOp::Under;
  const ImageShape& fuller = own.colourChannels() == colours ? own : other;
  const int fewer = std::min(own.colourChannels(), other.colourChannels());
  if ((fewer != 1 && fewer != colours) || (keepsAlpha && hasBands(fuller)))
    throw Error("it is {}, and {} is {}; their channels do not pair up", describe(own), partner.name,
                describe(other));
  ImageShape shape{own.width,
                   own.height,
                   colours + (keepsAlpha ? 1 : 0),
                   own.type,
                   keepsAlpha ? ChannelKind::Colour : fuller.kind,
                   keepsAlpha ? uint8_t(1) : fuller.components};
  if (own.hasNoData && (keepsAlpha || !own.hasAlpha())) shape.setNoData(own.noData());
  return shape;
}

void setFill(CombineKernel& kernel, const Colour& colour, const ImageShape& shape) {
  const PixelValues fill = colour.empty() ? defaultFill(shape) : channelValues(colour, shape, "--fill");
  for (int c = 0; c < shape.channels; ++c) {
    if (c > 3 && bitCast<uint32_t>(fill[c]) != bitCast<uint32_t>(fill[3]))
      throw Error("it is {}, for which --fill takes one value", describe(shape));
    kernel.fill[std::min(c, 3)] = valueOfSample(shape, fill[c]);
  }
}

}  // namespace

Plan Combine::plan(const Page& page) const {
  const ImageShape& own = page.shape;
  refuseWideLabels(own);
  const Partners::Partner partner = partners_->find(page);
  const bool overOpaque = options_.op == CombineOp::Over && !partner.shape.hasAlpha();
  CombineKernel kernel{.op = overOpaque && own.hasAlpha() ? CombineOp::Under : options_.op,
                       .weight = options_.weight};
  const ImageShape shape = combinedShape(options_, kernel.op, own, partner);
  Plan plan = Convert({options_.depth}).plan({shape});
  const ImageShape& other = partner.shape;
  if (mayHaveGaps(other) && !shape.hasNoData && !shape.hasAlpha() && kernel.op != CombineOp::Mask &&
      kernel.op != CombineOp::Over) {
    const Plan converted = Convert({plan.shape.type}).plan({other});
    plan.shape.setNoData(converted.shape.noData());
    plan.warnings = converted.warnings;
  }
  plan.warnings.insert(plan.warnings.end(), partner.warnings.begin(), partner.warnings.end());
  const bool scales = kernel.op == CombineOp::Multiply || kernel.op == CombineOp::Divide;
  if ((own.type == SampleType::F32) != (other.type == SampleType::F32) && !scales &&
      kernel.op != CombineOp::Mask)
    plan.warnings.add("it is {} and {} is {}, so a float of 1 counts as white", depthName(own.type),
                      partner.name, depthName(other.type));
  if (overOpaque && !own.hasAlpha() && !mayHaveGaps(other) && options_.weight == 1)
    plan.warnings.add("neither it nor {} has alpha, so that hides all of it", partner.name);
  if (kernel.op == CombineOp::Mask) setFill(kernel, options_.fill, shape);
  kernel.scale = whiteOf(plan.shape.type) / whiteOf(own.type);
  kernel.other.shape = partner.shape;
  return {.shape = plan.shape,
          .scratchBytes = partner.bytes,
          .cpuSeconds = 0.2e-9 * double(own.storageBytes()) + partner.cpuSeconds,
          .parameters = Combination{page, kernel},
          .warnings = plan.warnings,
          .keepsUnits = !scales && kernel.op > CombineOp::Difference};
}

std::vector<Image> Combine::run(Stream& stream, ImageBatch batch) const {
  const auto combinationOf = [](const Plan& plan) -> const auto& {
    return std::any_cast<const Combination&>(plan.parameters);
  };
  const std::vector<Page> pages =
      mapBatch(batch, [&](const Image&, const Plan& plan) { return combinationOf(plan).page; });
  const std::vector<Partners::Pixels> others = partners_->onDevice(stream, pages);
  return runForBatch(stream, batch, [&](size_t i, const ImageView& target) {
    CombineKernel kernel = combinationOf(*batch[i].plan).kernel;
    const ImageShape& found = others[i].image->shape();
    if (found.width != target.shape.width || found.height != target.shape.height ||
        found.channels != kernel.other.shape.channels)
      throw Error("the image of --with has changed during the run");
    batch[i].warn(others[i].warnings);
    kernel.source = batch[i].image->view();
    kernel.other = others[i].image->view();
    kernel.target = target;
    return kernel;
  });
}

}  // namespace warpix
