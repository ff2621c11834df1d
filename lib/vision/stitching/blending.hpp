// Makes a mosaic piece by piece. The pieces depend on its size alone, and each on no other.
#pragma once

#include "vision/filters/colour.hpp"
#include "vision/stitching/areas.hpp"
#include "vision/stitching/exposure.hpp"

namespace warpix::stitching {

enum class Blend { Multiband, Feather, None };

class Blender {
 public:
  /// The views, which have one depth and kind of channels, and the exposure outlive it. `result` is like
  /// them, or has alpha besides. It gets `fill` where no image lies.
  Blender(Views views, const Poses& poses, const Exposure& exposure, Blend blend, const ImageShape& result,
          const PixelValues& fill);

  /// Band by band from the top, and in each from the left.
  std::vector<Box> pieces() const;
  /// About what one takes to make.
  uint64_t pieceBytes() const;

  /// On the stream's device.
  Image make(Stream& stream, const Box& piece) const;

 private:
  class Piece;

  struct Placed {
    const Image* image;
    Matrix3 pose;
    /// Of the mosaic.
    Box box;
    std::span<const float> gains;
  };

  Size pieceSize() const;

  std::vector<Placed> placed_;
  const Exposure& exposure_;
  Blend blend_;
  ImageShape result_;
  PixelValues fill_;
  /// How often the pyramids halve.
  int halvings_ = 0;
};

}  // namespace warpix::stitching
