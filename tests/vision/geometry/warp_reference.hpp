// A warp in plain double precision, written from its definition. It shares no code with the kernels.
#pragma once

#include <gtest/gtest.h>

#include "vision/geometry/warp.hpp"

namespace warpix::test {

/// Checks every sample of `actual`, to 1 level for u8, 2 for u16 and 1e-4 for f32. `inverse` maps the
/// result to the source, with a positive depth where it is visible.
testing::AssertionResult matchesReferenceWarp(const Image& actual, const Image& source,
                                              const Matrix3& inverse, const Sampling& sampling);

}  // namespace warpix::test
