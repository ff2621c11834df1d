// An Error's message holds only the cause. The caller that knows the file adds its name.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>

namespace warpix {

/// One input or output failed; the others can go on.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& cause) : std::runtime_error(cause) {}

  template <class First, class... Rest>
  Error(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest)
      : Error(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...)) {}
};

/// The command line cannot be carried out, and nothing was done.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// The GPU failed or ran out of memory. The same work may still succeed on the CPU.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// There is no GPU to try: none is installed, or it has no driver, or this build has no CUDA.
class NoGpuError : public DeviceError {
 public:
  explicit NoGpuError(const std::string& cause) : DeviceError("no usable GPU: " + cause) {}
};

/// Gives `work()`. Its Error is thrown again as a `Thrown`, with `prefix` before the cause.
template <class Thrown = Error, class Work>
auto withErrorPrefix(const std::string& prefix, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Thrown(prefix + error.what());
  }
}

/// The text of the current errno.
inline std::string systemMessage() { return std::generic_category().message(errno); }

}  // namespace warpix
