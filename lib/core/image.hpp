// An image that owns its samples, on the host or on a GPU.
#pragma once

#include <string>

#include "core/buffer.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// The longest side of any image: coordinates and their neighbours then fit an int.
constexpr int kMaxSide = 1 << 30;

class Image {
 public:
  Image() = default;
  /// The samples are uninitialised.
  explicit Image(const ImageShape& shape, Allocator& allocator = hostAllocator())
      : shape_(shape), buffer_(shape.storageBytes(), allocator) {}

  const ImageShape& shape() const { return shape_; }
  int width() const { return shape_.width; }
  int height() const { return shape_.height; }
  int channels() const { return shape_.channels; }
  SampleType type() const { return shape_.type; }
  bool onHost() const { return buffer_.onHost(); }

  /// Says what the channels mean. The samples stay as they are.
  void setKind(ChannelKind kind, int components = 1) {
    shape_.kind = kind;
    shape_.components = uint8_t(components);
  }

  ImageView view() const { return {buffer_.data(), shape_.stride(), shape_}; }

  template <class T = uint8_t>
  T* row(int y) {
    return view().row<T>(y);
  }
  template <class T = uint8_t>
  const T* row(int y) const {
    return view().row<T>(y);
  }

 private:
  ImageShape shape_;
  Buffer buffer_;
};

/// "8-bit", "16-bit" or "float".
const char* depthName(SampleType type);

/// Such as "640x480 8-bit RGB".
std::string describe(const ImageShape& shape);

/// Throws an Error that names --max-pixels if the size is over it. `what` is such as "the image".
void checkPixelLimit(const char* what, double width, double height, uint64_t maxPixels);

}  // namespace warpix
