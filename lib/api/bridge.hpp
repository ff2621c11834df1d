// Between the public API and the rest. In namespace v1 a bare name is the public one, and warpix::NAME the
// inner.
#pragma once

#include "core/error.hpp"
#include "device/stream_pool.hpp"
#include "formats/image/image_file.hpp"
#include "kernels/common/matrix3.hpp"
#include "warpix/v1/image.hpp"
#include "warpix/v1/matrix.hpp"

namespace warpix::v1 {

struct Device::State {
  State(int threadCount, std::optional<int> gpuIndex)
      : gpu(gpuIndex), threads(threadCount), streams(threads, gpuIndex.value_or(0)) {}

  std::optional<int> gpu;
  ThreadPool threads;
  StreamPool streams;
};

struct Image::State {
  warpix::Image pixels;
  Metadata metadata;
};

// The library exports what is not hidden in this namespace.
struct Bridge {
  static StreamPool::Lease lease(const Device& device) {
    return device.state_->streams.lease(device.state_->gpu.has_value());
  }
  /// An empty image is an Error.
  [[gnu::visibility("hidden")]] static Image::State& stateOf(const Image& image);
  [[gnu::visibility("hidden")]] static Image wrap(warpix::Image onHost, Metadata metadata = {});
};

/// Gives what `work()` does, and turns its errors into the public ones, with `prefix` before the cause.
template <class Work>
auto withPublicErrors(Work&& work, const std::string& prefix = "") {
  try {
    return work();
  } catch (const warpix::DeviceError& error) {
    throw DeviceError(prefix + error.what());
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(prefix + error.what());
  }
}

/// Gives what `work(Stream&)` does on a stream of the device.
template <class Work>
auto onStream(const Device& device, Work&& work) {
  return withPublicErrors([&] { return work(*Bridge::lease(device)); });
}

/// An image's pixels on a stream's device. Only a GPU needs a copy.
class Uploaded {
 public:
  Uploaded(Stream& stream, const Image& image)
      : host_(Bridge::stateOf(image).pixels),
        copy_(stream.onGpu() ? stream.copyToDevice(host_) : warpix::Image()) {}

  const warpix::Image& pixels() const { return copy_.onHost() ? host_ : copy_; }

 private:
  const warpix::Image& host_;
  warpix::Image copy_;
};

/// The inner value of a public enumerator, from a list in the public order. Any other number is an Error.
template <class Inner, class Public>
Inner translate(Public value, std::initializer_list<Inner> inOrder) {
  if (size_t(value) >= inOrder.size()) throw Error(fmt::format("{} is no enumerator", int(value)));
  return inOrder.begin()[size_t(value)];
}

[[gnu::visibility("hidden")]] warpix::SampleType innerType(SampleType type);

/// A size that no image may have is an Error.
[[gnu::visibility("hidden")]] warpix::Size checkedSize(Size size);

}  // namespace warpix::v1
