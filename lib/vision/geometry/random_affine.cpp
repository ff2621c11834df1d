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

Draws::Draws(uint64_t seed, const std::string& name, int copy, Draw kind, int turn)
    : key_(hashOf(hashOf(seed, uint64_t(kind) + (uint64_t(turn) << 8)), uint64_t(copy))) {
  for (const char byte : withExtension(name, "")) key_ = hashOf(key_, uint8_t(byte));
}

double Draws::uniform(int index, UniformRange range) const {
  return range.low + unitInterval(hashOf(key_, index)) * (range.high - range.low);
}

Matrix3 RandomAffine::draw(const std::string& name, int copy, const MapParts& given) const {
  const Draws draws(seed, name, copy, Draw::Affine);
  const auto from = [&](UniformRange range, int part) { return draws.uniform(part, range); };
  const bool flips = Draws(seed, name, copy, flipDraw(), flipTurn).uniform(0, {0, 1}) < flipChance;
  const Flip mirror = given.flip.value_or(flips ? flip : Flip::None);
  const double factor = given.scale.value_or(from(scale, 0));
  const Point shift = given.shift.value_or(Point{from(shiftX, 3), from(shiftY, 4)});
  return (Matrix3::shift(shift.x, shift.y) * Matrix3::rotation(given.angle.value_or(from(angle, 2))) *
          shearMatrix(given.shear.value_or(from(shear, 1))) *
          Matrix3::scale(mirror == Flip::Horizontal ? -factor : factor,
                         mirror == Flip::Vertical ? -factor : factor))
      .normalized();
}

}  // namespace warpix
