// Affine maps drawn from ranges, for augmentation.
#pragma once

#include <string>

#include "core/map_parts.hpp"

namespace warpix {

/// Uniform from `low` to `high`, which may be equal.
struct UniformRange {
  double low = 0;
  double high = 0;
};

/// What a step draws. Each has numbers of its own, so that one seed serves all steps of a chain.
enum class Draw { Affine, HorizontalFlip, VerticalFlip, Place, Area, Colour };

/// Random numbers from the seed, the copy, and the name without its extension, so that a mask gets its
/// image's.
class Draws {
 public:
  /// `turn` counts the earlier steps of the chain that draw the same thing.
  Draws(uint64_t seed, const std::string& name, int copy, Draw kind, int turn = 0);

  /// A function of `index` alone.
  double uniform(int index, UniformRange range) const;
  /// From 0 to `most`, both included.
  int whole(int index, int most) const { return int(uniform(index, {0, most + 1.0})); }

 private:
  uint64_t key_;
};

struct RandomAffine {
  Flip flip = Flip::None;
  UniformRange scale = {1, 1};
  UniformRange shear;
  UniformRange angle;
  UniformRange shiftX;
  UniformRange shiftY;
  uint64_t seed = 0;
  /// The probability of `flip`, and the turn of its Draws.
  double flipChance = 1;
  int flipTurn = 0;

  Draw flipDraw() const { return flip == Flip::Vertical ? Draw::VerticalFlip : Draw::HorizontalFlip; }
  bool isRandom() const {
    bool random = flipChance < 1;
    for (const UniformRange range : {scale, shear, angle, shiftX, shiftY})
      random = random || range.low < range.high;
    return random;
  }
  /// The map about the origin. What `given` lacks is drawn.
  Matrix3 draw(const std::string& name, int copy, const MapParts& given = {}) const;
};

}  // namespace warpix
