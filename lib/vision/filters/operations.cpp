#include "vision/filters/operations.hpp"

#include <cmath>

#include "vision/filters/convert.hpp"

namespace warpix {

std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view what) {
  const auto count = int(values.size());
  const float white = whiteOf(shape.type);
  // A colour whose three values are equal also suits a grey image.
  const bool grey =
      count >= 3 && values[0] == values[1] && values[1] == values[2] && shape.colourChannels() == 1;
  std::array<float, 4> result = {};
  for (int c = 0; c < shape.channels; ++c) {
    const bool isAlpha = c == shape.colourChannels();
    double value = values[0];
    if (count == shape.channels || count == shape.colourChannels() || grey) {
      if (count > 1) value = !isAlpha ? values[c] : count % 2 == 0 ? values.back() : white;
    } else if (count != 1) {
      throw Error("{} has {} values, which do not suit a {} image", what, count, describe(shape));
    }
    const bool fits =
        shape.type == SampleType::F32 ? !std::isinf(float(value)) : value >= 0 && value <= white;
    if (!fits) throw Error("{} {} is outside the range of this {} image", what, value, depthName(shape.type));
    result.at(c) = float(value);
  }
  return result;
}

Plan Convert::plan(const Page& page) const {
  ImageShape shape = page.shape;
  // The writer would advise --depth, which takes 1 as white and so saturates derivatives.
  if (shape.kind == ChannelKind::Numbers && shape.type == SampleType::F32 && !conversion_.depth &&
      page.output && !page.output->holdsExactFloats) {
    throw Error(
        "{} cannot hold the exact derivatives of an earlier step; give that step --range, or write tif or "
        "npy",
        page.output->format);
  }
  if (!conversion_.background.empty()) shape.channels = shape.colourChannels();
  const uint64_t flattenedBytes = shape == page.shape ? 0 : shape.storageBytes();
  shape.type = conversion_.depth.value_or(shape.type);
  return {.shape = shape, .scratchBytes = flattenedBytes, .changesPixels = shape != page.shape};
}

std::vector<Image> Convert::run(Stream& stream, ImageBatch batch) const {
  std::vector<Image> results = convert(
      stream, mapBatch(batch, [&](const Image& image, const Plan& plan) {
        if (plan.shape.channels == image.channels()) return ConvertJob::depth(image, plan.shape.type);
        const ImageShape opaque{image.width(), image.height(), plan.shape.channels, image.type()};
        const std::array<float, 4> colour = channelValues(conversion_.background, opaque, "--background");
        return ConvertJob::flatten(image, {colour[0], colour[1], colour[2]});
      }));
  // Flattening keeps the depth, so what needs both takes a second launch.
  const auto isDone = [&](const Image& image) {
    return image.type() == conversion_.depth.value_or(image.type());
  };
  std::vector<ConvertJob> rest;
  for (const Image& image : results) {
    if (!isDone(image)) rest.push_back(ConvertJob::depth(image, conversion_.depth.value()));
  }
  std::vector<Image> converted = convert(stream, rest);
  for (auto next = converted.begin(); Image & image : results) {
    if (!isDone(image)) image = std::move(*next++);
  }
  return results;
}

Image Convert::converted(Stream& stream, Image image) const {
  const Plan planned = plan({image.shape()});
  return planned.changesPixels ? apply(stream, image, planned) : std::move(image);
}

Plan Convolve::plan(const Page& page) const {
  refuseVectors(page);
  return {.shape = page.shape, .cpuSeconds = filter_.cpuSeconds(page.shape)};
}

std::vector<Image> Convolve::run(Stream& stream, ImageBatch batch) const {
  return mapBatch(batch,
                  [&](const Image& image, const Plan&) { return filter_.apply(stream, image, border_); });
}

}  // namespace warpix
