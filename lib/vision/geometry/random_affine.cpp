#include "vision/geometry/random_affine.hpp"

#include <cmath>

#include "core/file_names.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/hash.hpp"

namespace warpix {
namespace {

Matrix3 shearMatrix(double degrees) {
  const auto [sine, cosine] = sinCosDegrees(degrees);
  // Exactly 1 at 45 degrees, where rows move by whole pixels.
  const double tangent = std::fmod(degrees, 45) == 0 ? std::round(sine / cosine) : sine / cosine;
  return {{1, tangent, 0, 0, 1, 0, 0, 0, 1}};
}

}  // namespace

Matrix3 RandomAffine::draw(const std::string& name, int copy, const MapParts& given) const {
  uint64_t key = hashOf(hashOf(seed, 0), uint64_t(copy));
  for (const char byte : withExtension(name, "")) key = hashOf(key, uint8_t(byte));
  const auto from = [&](UniformRange range, int part) {
    return range.low + unitInterval(hashOf(key, part)) * (range.high - range.low);
  };
  const Flip mirror = given.flip.value_or(flip);
  const double factor = given.scale.value_or(from(scale, 0));
  const Point shift = given.shift.value_or(Point{from(shiftX, 3), from(shiftY, 4)});
  return (Matrix3::shift(shift.x, shift.y) * Matrix3::rotation(given.angle.value_or(from(angle, 2))) *
          shearMatrix(given.shear.value_or(from(shear, 1))) *
          Matrix3::scale(mirror == Flip::Horizontal ? -factor : factor,
                         mirror == Flip::Vertical ? -factor : factor))
      .normalized();
}

}  // namespace warpix
