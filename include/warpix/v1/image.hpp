// Errors, devices, images and their files.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

namespace warpix::v1 {

/// A bad file or argument. Apart from std::bad_alloc, the library throws nothing else.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The GPU is missing, failed or ran out of memory. The same call may still succeed on the CPU.
class DeviceError : public Error {
 public:
  using Error::Error;
};

/// The library's own way into a Device or an Image.
struct Bridge;

/// Where work runs. Copies share their threads and GPU memory, and any number of threads may use one at once.
class Device {
 public:
  /// 0 threads stands for the cores that the process may use.
  static Device cpu(int threads = 0);
  /// Starts CUDA, or throws a DeviceError that says why it cannot.
  static Device cuda(int index = 0);
  /// The first GPU if it can be used, and otherwise the CPU.
  static Device best();

  // Moving copies, so that no Device is ever empty.
  Device(const Device&) = default;
  Device& operator=(const Device&) = default;

  /// "cpu" or "cuda:N".
  std::string name() const;

 private:
  friend struct Bridge;
  struct State;
  explicit Device(std::shared_ptr<State> state);
  std::shared_ptr<State> state_;
};

/// White is 255, 65535 or 1.
enum class SampleType { U8, U16, F32 };

struct Size {
  int width = 0;
  int height = 0;
};

/// Samples in host memory, with 1 to 4 interleaved channels: grey, grey+alpha, RGB or RGBA. Copies are deep.
class Image {
 public:
  /// Empty, like one that was moved from. No function takes an empty image.
  Image();
  /// All samples are 0.
  Image(Size size, int channels, SampleType type = SampleType::U8);
  /// A copy of `samples`, whose rows start `stride` bytes apart.
  Image(Size size, int channels, SampleType type, const void* samples, std::size_t stride);
  Image(const Image& other);
  Image(Image&& other) noexcept;
  Image& operator=(Image other) noexcept;
  ~Image();

  bool empty() const { return state_ == nullptr; }
  Size size() const;
  int width() const { return size().width; }
  int height() const { return size().height; }
  int channels() const;
  SampleType type() const;

  /// Bytes from one row to the next: a multiple of 16.
  std::size_t stride() const;
  const void* data() const;
  void* data();
  /// T is the type of the samples. Neither it nor `y` is checked.
  template <class T = std::uint8_t>
  const T* row(int y) const {
    return static_cast<const T*>(data()) + std::size_t(y) * (stride() / sizeof(T));
  }
  template <class T = std::uint8_t>
  T* row(int y) {
    return static_cast<T*>(data()) + std::size_t(y) * (stride() / sizeof(T));
  }

 private:
  friend struct Bridge;
  struct State;
  std::unique_ptr<State> state_;
};

struct ReadOptions {
  /// A larger image is refused before it is allocated.
  std::uint64_t maxPixels = std::uint64_t(1) << 30;
  /// Turn the image upright by its EXIF orientation.
  bool applyOrientation = true;
};

/// The content decides the format. A damaged file, or one of several pages, is an Error that names it.
/// EXIF and the ICC profile stay with the image, and with what is warped from it.
Image read(const std::string& path, const ReadOptions& options = {});

struct WriteOptions {
  /// From 1 to 100. Without it JPEG takes 95, and WebP is lossless.
  std::optional<int> quality;
  /// JPEG: 4:2:0 rather than 4:4:4.
  bool subsampleChroma = true;
  /// PNG and TIFF: a smaller file, more slowly.
  bool small = false;
};

/// The extension sets the format, which must hold the image's depth and alpha. Folders are created, and the
/// file appears whole or not at all.
void write(const Device& device, const Image& image, const std::string& path,
           const WriteOptions& options = {});

}  // namespace warpix::v1
