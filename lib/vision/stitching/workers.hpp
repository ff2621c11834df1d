// How stitching asks for threads, devices and memory, none of which it owns.
#pragma once

#include <functional>

#include "device/stream.hpp"

namespace warpix::stitching {

class Workers {
 public:
  virtual ~Workers() = default;

  /// Calls `job` for each index below `count`, in any order, and as many at once as `bytesEach` allows. A job
  /// may be repeated on the CPU if its GPU fails.
  virtual void forEach(size_t count, uint64_t bytesEach, const std::function<void(Stream&, size_t)>& job) = 0;
};

}  // namespace warpix::stitching
