// What lies outside an image.
#pragma once

#include "kernels/common/portable.hpp"

namespace warpix {

/// Left of `abcd`: Constant `ff|`, Replicate `aa|`, Reflect `ba|`, Reflect101 `cb|`, Wrap `cd|`.
enum class Border : uint8_t { Constant, Replicate, Reflect, Reflect101, Wrap };

/// The distance after which an axis of `size` repeats, or 0 if it does not.
WARPIX_HD int64_t borderPeriod(int size, Border border) {
  if (border == Border::Wrap) return size;
  if (border == Border::Reflect) return 2 * int64_t(size);
  if (border == Border::Reflect101) return maxOf<int64_t>(2 * int64_t(size) - 2, 1);
  return 0;
}

/// The index in [0, size) that stands in for `index`, however far out that is, or -1 for the fill value.
WARPIX_HD int borderIndex(int index, int size, Border border) {
  if (unsigned(index) < unsigned(size)) return index;
  if (border == Border::Constant) return -1;
  if (border == Border::Replicate) return index < 0 ? 0 : size - 1;
  const auto period = unsigned(borderPeriod(size, border));
  const unsigned folded = index < 0 ? period - 1 - unsigned(-(index + 1)) % period : unsigned(index) % period;
  if (folded < unsigned(size)) return int(folded);
  return int(period - folded) - (border == Border::Reflect ? 1 : 0);
}

}  // namespace warpix
