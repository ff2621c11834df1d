// Warnings for floats that are about to be clipped to 0 to 1, though they are in other units, such as metres.
#pragma once

#include <functional>
#include <optional>

#include "vision/operation.hpp"

namespace warpix {

/// For an image on the stream's device that is to become `depth`.
Warnings clippingWarnings(Stream& stream, const Image& image, std::optional<SampleType> depth);

/// `gainOf(plan)` is what the samples are multiplied by before they are clipped, or 0 if they are not.
void warnOfClipping(Stream& stream, ImageBatch batch, const std::function<double(const Plan&)>& gainOf);

}  // namespace warpix
