// Crops whose box follows from the image's size, as torchvision's CenterCrop, RandomCrop and
// RandomResizedCrop choose it.
#pragma once

#include "vision/geometry/warp_operation.hpp"

namespace warpix {

struct CropOptions {
  enum class Rule {
    /// An image that is smaller than the box is padded about its centre.
    Centre,
    /// The box shrinks to such an image.
    CentreWithin,
    /// Such an image lies anywhere within the box.
    Random,
    /// The size is drawn too.
    Area,
  };
  Rule rule = Rule::Centre;
  Size size;
  /// For Rule::Area: the share of the image's area, and width over height, whose logarithm is uniform.
  UniformRange area;
  UniformRange aspect;
  /// Of its Draws.
  uint64_t seed = 0;
  int turn = 0;
};

class Crop final : public Warp {
 public:
  /// `warp` gives the border and the copies.
  Crop(WarpOptions warp, const CropOptions& crop) : Warp(std::move(warp)), crop_(crop) {}

  Plan plan(const Page& page) const override;

 private:
  Canvas boxFor(const Page& page) const;

  CropOptions crop_;
};

}  // namespace warpix
