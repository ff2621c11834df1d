// NVIDIA's NPP as a peer. It is loaded at run time, so neither a build nor a bundle needs it; the few
// structures that its functions take are declared here.
#pragma once

#include <functional>

#include "core/error.hpp"
#include "device/stream.hpp"

namespace warpix::bench::npp {

struct Size {
  int width, height;
};

struct Point {
  int x, y;
};

struct Rect {
  int x, y, width, height;
};

/// NppStreamContext.
struct Context {
  CudaStream stream;
  int device;
  int multiprocessors;
  int threadsPerMultiprocessor;
  int threadsPerBlock;
  size_t sharedMemoryPerBlock;
  int major;
  int minor;
  unsigned streamFlags;
  int reserved;
};

Context contextOf(Stream& stream);

/// NPP's form of a row, from a source into a target.
using Filter = std::function<void(const ImageView&, const ImageView&)>;

/// A function of NPP's geometry or filtering library. Throws if NPP is not installed.
void* find(const char* function);

/// Calls a function from find(). The arguments must have exactly the sizes that NPP declares.
template <class... Arguments>
void call(void* function, Arguments... arguments) {
  const int status = reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
  if (status < 0) throw Error("NPP failed with status {}", status);
}

}  // namespace warpix::bench::npp
