#include "vision/filters/derivative_operations.hpp"

#include <cmath>

#include "vision/filters/bands.hpp"

namespace warpix {

Plan Derivative::plan(const Page& page) const {
  const OutputLimits limits = page.output.value_or(OutputLimits());
  const bool exact = limits.holdsExactFloats && !options_.range &&
                     options_.depth.value_or(SampleType::F32) == SampleType::F32;
  const SampleType type =
      options_.depth.value_or(exact || limits.holdsOnlyFloats ? SampleType::F32 : SampleType::U8);
  Parameters parameters{FilteredChannels::Luma};
  if (!exact) parameters.picture = {options_.range.value_or(defaultRange(page.shape.type)), type};
  // In a picture, the derivative of alpha would pass for alpha and hide the rest.
  if (options_.perChannel) parameters.channels = exact ? FilteredChannels::All : FilteredChannels::Colours;

  const int filtered = filteredCount(page.shape, parameters.channels);
  if (components() > 1 && filtered > 1 && !page.output)
    throw Error("a vector for each channel is no image, so no step can follow it");

  ImageShape shape{page.shape.width,     page.shape.height,    filtered * components(), type,
                   ChannelKind::Numbers, uint8_t(components())};
  if (exact && mayHaveGaps(page.shape)) shape.setNoData(NAN);
  const bool takesLuma = !options_.perChannel && !std::holds_alternative<FieldLength>(filter_);
  const size_t samples = shape.pixels() * shape.channels;
  // Luma, and the floats behind an automatic range.
  const uint64_t scratch =
      page.shape.storageBytes() + (options_.range && !*options_.range ? samples * sizeof(float) : 0);
  return {.shape = conversion().plan({shape}).shape,
          .scratchBytes = scratch + bandScratchBytes(page.shape, {}),
          .cpuSeconds = 1e-9 * double(samples),
          .parameters = parameters,
          .warnings = takesLuma ? lumaWarnings(page.shape) : Warnings()};
}

std::vector<Image> Derivative::run(Stream& stream, ImageBatch batch) const {
  const auto* taps = std::get_if<SobelOptions>(&filter_);
  if (taps == nullptr) {
    return mapBatch(batch, [&](const Image& image, const Plan& plan) {
      return finished(stream,
                      differentiate(stream, {&image}, std::any_cast<const Parameters&>(plan.parameters)));
    });
  }
  std::vector<Image> results =
      sobel(stream, mapBatch(batch, [&](const Image& image, const Plan& plan) {
              const auto& [channels, picture] = std::any_cast<const Parameters&>(plan.parameters);
              return SobelJob{&image, {taps->component, taps->filter, taps->border, channels}, picture};
            }));
  for (Image& result : results) result = finished(stream, std::move(result));
  return results;
}

Image Derivative::differentiate(Stream& stream, const Slice& slice, const Parameters& parameters) const {
  const auto& [channels, picture] = parameters;
  if (const auto* slope = std::get_if<GradientOptions>(&filter_))
    return gradient(stream, slice, {slope->component, slope->spacing, channels}, picture);
  if (const auto* length = std::get_if<MagnitudeOptions>(&filter_))
    return gradientMagnitude(stream, slice, length->spacing, picture);
  return fieldLength(stream, *slice.page, picture);
}

Image Derivative::finished(Stream& stream, Image result) const {
  result.setKind(ChannelKind::Numbers, components());
  return conversion().converted(stream, std::move(result));
}

int Derivative::components() const {
  if (const auto* taps = std::get_if<SobelOptions>(&filter_))
    return taps->component == SobelComponent::XY ? 2 : 1;
  const auto* slope = std::get_if<GradientOptions>(&filter_);
  return slope == nullptr || slope->component != GradientComponent::All ? 1 : options_.volume ? 3 : 2;
}

Interval Derivative::defaultRange(SampleType type) const {
  if (const auto* taps = std::get_if<SobelOptions>(&filter_)) return sobelRange(*taps, type);
  if (const auto* slope = std::get_if<GradientOptions>(&filter_))
    return gradientRange(*slope, options_.volume, type);
  const auto* length = std::get_if<MagnitudeOptions>(&filter_);
  return {0, length != nullptr ? gradientRange({.spacing = length->spacing}, options_.volume, type).high
                               : whiteOf(type)};
}

}  // namespace warpix
