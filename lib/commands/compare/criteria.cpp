#include "commands/compare/criteria.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

PixelBounds ignoredBoxOf(const std::string& text) {
  const std::vector<double> box = parseNumberList(text).value_or(std::vector<double>());
  const auto isCoordinate = [](double value) {
    return std::fabs(value) <= kMaxSide && value == std::floor(value);
  };
  if (box.size() != 4 || !std::ranges::all_of(box, isCoordinate) || box[2] < 1 || box[3] < 1)
    throw UsageError("--ignore: expected X,Y,W,H in whole pixels with W and H of 1 or more, not '{}'", text);
  return {int(box[0]), int(box[1]), int(box[0] + box[2] - 1), int(box[1] + box[3] - 1)};
}

}  // namespace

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

Options criteriaOptions() {
  return {
      {"--tolerance", "T", "A sample or a number may be off by this much, in its own units", "0"},
      {"--max-differing", "N|P%", "Pass with up to this many differing pixels or numbers"},
      {"--min-psnr", "DB", "Pass with at least this PSNR"},
      {"--min-ssim", "S", "Pass with at least this SSIM"},
      {.name = "--ignore",
       .value = "X,Y,W,H",
       .help = "Leave out this box; may be repeated",
       .repeatable = true},
  };
}

Criteria criteriaOf(const Arguments& arguments) {
  Criteria criteria{.tolerance = arguments.number("--tolerance", 0)};
  if (std::optional<std::string> text = arguments.optionalText("--max-differing")) {
    criteria.inPercent = text->ends_with('%');
    if (criteria.inPercent) text->pop_back();
    const double most = parseNumber(*text).value_or(-1);
    if (!(most >= 0 && (criteria.inPercent ? most <= 100 : std::isfinite(most) && most == std::floor(most))))
      arguments.reject("--max-differing", "a whole number, or a share from 0% to 100%");
    criteria.maxDiffering = most;
  }
  if (arguments.has("--min-psnr")) criteria.minPsnr = arguments.number("--min-psnr");
  if (arguments.has("--min-ssim")) criteria.minSsim = arguments.number("--min-ssim", -1, 1);
  for (const std::string& box : arguments.all("--ignore")) criteria.ignored.push_back(ignoredBoxOf(box));
  return criteria;
}

}  // namespace warpix
