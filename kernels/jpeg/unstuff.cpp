#include "kernels/jpeg/unstuff.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/unstuff.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

// Runs between two 0xFF are a few hundred bytes, too short to repay a call each of memchr and memcpy.
UnstuffedBytes unstuffBytes(const uint8_t* HWY_RESTRICT from, size_t size, uint8_t* HWY_RESTRICT to) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<uint8_t> lanes;
  size_t read = 0;
  size_t written = 0;
  while (read < size) {
    size_t plain = 0;
    if (size - read >= hn::Lanes(lanes)) {
      const auto bytes = hn::LoadU(lanes, from + read);
      hn::StoreU(bytes, lanes, to + written);
      const auto escapes = hn::Eq(bytes, hn::Set(lanes, 0xFF));
      if (hn::AllFalse(lanes, escapes)) {
        read += hn::Lanes(lanes);
        written += hn::Lanes(lanes);
        continue;
      }
      plain = size_t(hn::FindFirstTrue(lanes, escapes));
    } else if ((to[written] = from[read]) != 0xFF) {
      ++read;
      ++written;
      continue;
    }
    read += plain;
    written += plain;
    if (read + 1 == size || from[read + 1] != 0) break;
    read += 2;
    ++written;
  }
  return {read, written};
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(unstuffBytes);

UnstuffedBytes unstuffUpToMarker(const uint8_t* from, size_t size, uint8_t* to) {
  return HWY_DYNAMIC_DISPATCH(unstuffBytes)(from, size, to);
}

}  // namespace warpix
#endif
