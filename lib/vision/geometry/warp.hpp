// Resampling an image under an affine or perspective map.
#pragma once

#include <span>
#include <vector>

#include "device/stream.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/warp/warp.hpp"
#include "vision/filters/colour.hpp"

namespace warpix {

struct Lens;

struct Sampling {
  Interpolation interpolation = Interpolation::Linear;
  Border border = Border::Constant;
  /// For each channel, in the image's own units.
  PixelValues fill = {};
  /// Average over each pixel's footprint where the map shrinks.
  bool antialias = false;
};

/// `matrix` maps the image onto a canvas of `size`; a singular one is an Error. What lies beyond its
/// horizon, seen from frontOf(), is fill. Colour is weighted by alpha, gaps take no weight, and
/// labels are copied from the nearest pixel.
Image warp(Stream& stream, const Image& image, const Matrix3& matrix, Size size,
           const Sampling& sampling = {});

struct WarpJob {
  const Image* image;
  Matrix3 matrix;
  Size size;
  Sampling sampling;
  /// If set, the matrix is a camera's, from the lens's ideal points to the canvas.
  const Lens* lens = nullptr;
};

/// Each job's result, in order. One job that is an Error fails the call.
std::vector<Image> warp(Stream& stream, std::span<const WarpJob> jobs);

/// Whether every pixel of the result lies on the centre of a source pixel, so that samples are copied.
bool copiesPixels(const Matrix3& matrix);

/// A rough figure for one core, to weigh against starting a GPU.
double warpCpuSeconds(const ImageShape& input, Size size, const Sampling& sampling);

}  // namespace warpix
