// The limits that a pair of files must meet.
#pragma once

#include <optional>
#include <vector>

#include "kernels/compare/difference.hpp"
#include "vision/filters/operations.hpp"

namespace warpix {

/// How two files of one form differ, in pixels or in numbers.
struct PairFigures {
  uint64_t total = 0;
  uint64_t differing = 0;
  /// Infinite if a number faces NaN or an infinity.
  double largest = 0;
  /// Absent where it is not defined or was not needed. PSNR is infinite for equal images.
  std::optional<double> psnr;
  std::optional<double> ssim;
};

struct Criteria {
  double tolerance = 0;
  std::optional<double> maxDiffering;
  bool inPercent = false;
  std::optional<double> minPsnr;
  std::optional<double> minSsim;
  std::vector<PixelBounds> ignored;
  /// What both sides undergo first.
  Conversion conversion;
  /// As in forgiveShifts(). Like the tolerance, it changes only which pixels differ.
  int slack = 0;

  /// A limit on a figure that the pair does not have holds only if nothing differs.
  bool admit(const PairFigures& figures) const {
    const bool noneDiffer = figures.differing == 0;
    if (!maxDiffering && !minPsnr && !minSsim) return noneDiffer;
    const double amount = inPercent && !noneDiffer ? 100 * double(figures.differing) / double(figures.total)
                                                   : double(figures.differing);
    const auto reaches = [&](const std::optional<double>& figure, const std::optional<double>& least) {
      return !least || (figure ? *figure >= *least : noneDiffer);
    };
    return amount <= maxDiffering.value_or(amount) && reaches(figures.psnr, minPsnr) &&
           reaches(figures.ssim, minSsim);
  }
};

}  // namespace warpix
