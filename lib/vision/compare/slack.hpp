// Letting edges move in a comparison.
#pragma once

#include "vision/compare/comparison.hpp"

namespace warpix {

/// A choice. A pixel that differs costs the square of it.
constexpr int kMaxSlack = 16;

/// A copy of `actual` that has the golden's pixel wherever each side's pixel occurs in the other, within the
/// tolerance and at most `slack` pixels away along each axis. The images are on the host.
Image forgiveShifts(ThreadPool& threads, const Image& golden, const Image& actual, double tolerance,
                    int slack);

}  // namespace warpix
