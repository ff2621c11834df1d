// A second opinion on a map, from the pixels, for when matches leave it in doubt.
#pragma once

#include "vision/estimation/pair_set.hpp"
#include "vision/estimation/robust_fit.hpp"

namespace warpix {

/// The luma of an image, mapped onto a small canvas on the host. NaN where the image is not.
Image thumbnailOf(Stream& stream, const Image& image, const Matrix3& map, Size size);

/// Whether `fit`, once refined, holds the images' overlap: nearly all patches that can be found are where it
/// puts them, and they determine it. False without pixels.
bool pixelsConfirm(Stream& stream, const PairSet& set, const Fit& fit, const FitOptions& options);

}  // namespace warpix
