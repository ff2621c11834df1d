// What lies outside an image, worked out step by step and apart from kernels/.
#pragma once

#include "kernels/common/border.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {

/// The sample at any position, with a fill of 0.
inline double paddedSampleAt(const Image& image, int x, int y, int channel, Border border) {
  const auto inside = [border](int index, int size) {
    if (size == 1) return 0;
    while (index < 0 || index >= size) {
      if (border == Border::Replicate) index = index < 0 ? 0 : size - 1;
      if (border == Border::Reflect) index = index < 0 ? -1 - index : 2 * size - 1 - index;
      if (border == Border::Reflect101) index = index < 0 ? -index : 2 * size - 2 - index;
      if (border == Border::Wrap) index += index < 0 ? size : -size;
    }
    return index;
  };
  if (border == Border::Constant && (x < 0 || y < 0 || x >= image.width() || y >= image.height())) return 0;
  return sampleAt(image, inside(x, image.width()), inside(y, image.height()), channel);
}

}  // namespace warpix::test
