// Which pixels warp() copies, for masks that are not held as images.
#pragma once

#include "kernels/common/matrix3.hpp"
#include "kernels/warp/warp.hpp"

namespace warpix {

/// The kernel that warp() runs on 8-bit labels, with its positions set but without images.
WarpKernel nearestWarpKernel(const Matrix3& matrix, Size source, Size canvas);

}  // namespace warpix
