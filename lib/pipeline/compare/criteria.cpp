#include "pipeline/compare/criteria.hpp"

namespace warpix {

bool Criteria::admit(const PairFigures& figures) const {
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

}  // namespace warpix
