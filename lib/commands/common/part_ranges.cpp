#include "commands/common/part_ranges.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/hash.hpp"
#include "pipeline/inputs.hpp"

namespace warpix {
namespace {

Matrix3 shearMatrix(double degrees) {
  const auto [sine, cosine] = sinCosDegrees(degrees);
  // Exactly 1 at 45 degrees, where rows move by whole pixels.
  const double tangent = std::fmod(degrees, 45) == 0 ? std::round(sine / cosine) : sine / cosine;
  return {{1, tangent, 0, 0, 1, 0, 0, 0, 1}};
}

}  // namespace

double PartRanges::Range::at(uint64_t hash) const { return low + unitInterval(hash) * (high - low); }

std::vector<PartRanges::Range> PartRanges::rangesOf(const Arguments& arguments, std::string_view flag,
                                                    size_t count) {
  const char* expected = count == 1 ? "a finite number, or LO:HI with LO at most HI"
                                    : "X,Y in finite numbers, each of which may be LO:HI with LO at most HI";
  const std::string text = arguments.text(flag);
  std::vector<Range> ranges;
  for (const std::string_view part : split(text, ',')) {
    const std::vector<std::string_view> ends = split(part, ':');
    const Range range{parseNumber(ends.front()).value_or(NAN), parseNumber(ends.back()).value_or(NAN)};
    if (ends.size() > 2 || !std::isfinite(range.high - range.low) || range.low > range.high)
      arguments.reject(flag, expected);
    ranges.push_back(range);
  }
  if (ranges.size() != count) arguments.reject(flag, expected);
  return ranges;
}

PartRanges::PartRanges(const Arguments& arguments)
    : seed_(uint64_t(arguments.integer("--seed", 0, INT64_MAX))) {
  if (arguments.has("--flip")) flip_ = arguments.choice<Flip>("--flip");
  if (arguments.has("--scale")) scale_ = rangesOf(arguments, "--scale", 1)[0];
  if (arguments.has("--shear")) shear_ = rangesOf(arguments, "--shear", 1)[0];
  if (arguments.has("--angle")) angle_ = rangesOf(arguments, "--angle", 1)[0];
  if (arguments.has("--shift")) shift_ = rangesOf(arguments, "--shift", 2);
  if (scale_.low <= 0 && scale_.high >= 0) throw UsageError("the matrix is singular where --scale is 0");
  if (std::ceil((shear_.low - 90) / 180) <= (shear_.high - 90) / 180)
    throw UsageError("the matrix is singular or not finite where --shear is a right angle");
  if (!matrixFor("", 0).inverse()) throw UsageError("the matrix is singular or not finite");
}

Matrix3 PartRanges::matrixFor(const std::string& name, int copy, const MapParts& row) const {
  uint64_t key = hashOf(hashOf(seed_, 0), uint64_t(copy));
  for (const char byte : withExtension(name, "")) key = hashOf(key, uint8_t(byte));
  const Flip flip = row.flip.value_or(flip_);
  const double scale = row.scale.value_or(scale_.at(hashOf(key, 0)));
  const double shear = row.shear.value_or(shear_.at(hashOf(key, 1)));
  const double angle = row.angle.value_or(angle_.at(hashOf(key, 2)));
  const Point shift = row.shift.value_or(Point{shift_[0].at(hashOf(key, 3)), shift_[1].at(hashOf(key, 4))});
  return (Matrix3::shift(shift.x, shift.y) * Matrix3::rotation(angle) * shearMatrix(shear) *
          Matrix3::scale(flip == Flip::Horizontal ? -scale : scale, flip == Flip::Vertical ? -scale : scale))
      .normalized();
}

}  // namespace warpix
