// Changing an image's size, with a filter that widens as the image shrinks.
#pragma once

#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/resize/weights.hpp"

namespace warpix {

/// The map that lays the outer edges of one size on those of the other.
Matrix3 resizeMatrix(Size from, Size to);

/// Colour is weighted by alpha, and gaps take no weight. Nearest, labels, and a size that does not change,
/// copy samples.
Image resize(Stream& stream, const Image& image, Size size, ResizeFilter filter = ResizeFilter::Linear);

struct ResizeJob {
  const Image* image;
  Size size;
  ResizeFilter filter = ResizeFilter::Linear;
};

/// Each job's result, in order. One job that is an Error fails the call.
std::vector<Image> resize(Stream& stream, std::span<const ResizeJob> jobs);

/// Memory besides the image and the result.
uint64_t resizeScratchBytes(const ImageShape& from, Size to);

/// A rough figure for one core, to weigh against starting a GPU.
double resizeCpuSeconds(const ImageShape& from, Size to, ResizeFilter filter);

}  // namespace warpix
