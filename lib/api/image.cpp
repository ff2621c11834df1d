#include <cstring>

#include "api/bridge.hpp"
#include "core/file_names.hpp"
#include "io/atomic_file.hpp"

namespace warpix::v1 {
namespace {

const ImageFormat& formatOfPath(const std::string& path) {
  const ImageFormat* format = findImageFormat(extensionOf(path));
  if (format == nullptr) throw Error("its extension names no image format");
  return *format;
}

}  // namespace

Image::State& Bridge::stateOf(const Image& image) {
  if (image.empty()) throw Error("the image is empty");
  return *image.state_;
}

Image Bridge::wrap(warpix::Image onHost, Metadata metadata) {
  Image image;
  image.state_ = std::make_unique<Image::State>(Image::State{std::move(onHost), std::move(metadata)});
  return image;
}

warpix::SampleType innerType(SampleType type) {
  using enum warpix::SampleType;
  return translate(type, {U8, U16, F32});
}

warpix::Size checkedSize(Size size) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > kMaxSide) {
    throw Error(fmt::format("{}x{} is not a size from 1 to {} a side", size.width, size.height, kMaxSide));
  }
  // No machine has that much, and the count of its bytes could overflow.
  if (int64_t(size.width) * size.height > int64_t(1) << 48) throw std::bad_alloc();
  return {size.width, size.height};
}

Image::Image() = default;

Image::Image(Size size, int channels, SampleType type) {
  if (channels < 1 || channels > 4)
    throw Error(fmt::format("an image has 1 to 4 channels, not {}", channels));
  const auto [width, height] = checkedSize(size);
  *this = Bridge::wrap(warpix::Image({width, height, channels, innerType(type)}));
  std::memset(data(), 0, stride() * height);
}

Image::Image(Size size, int channels, SampleType type, const void* samples, size_t stride)
    : Image(size, channels, type) {
  const size_t rowBytes = state_->pixels.shape().rowBytes();
  if (samples == nullptr) throw Error("the samples are null");
  if (stride < rowBytes)
    throw Error(fmt::format("a stride of {} is less than a row's {} bytes", stride, rowBytes));
  for (int y = 0; y < size.height; ++y)
    std::memcpy(row(y), static_cast<const uint8_t*>(samples) + y * stride, rowBytes);
}

Image::Image(const Image& other) {
  if (other.empty()) return;
  *this = Bridge::wrap(warpix::Image(other.state_->pixels.shape()), other.state_->metadata);
  std::memcpy(data(), other.data(), stride() * height());
}

Image::Image(Image&& other) noexcept = default;

Image& Image::operator=(Image other) noexcept {
  state_.swap(other.state_);
  return *this;
}

Image::~Image() = default;

Size Image::size() const { return empty() ? Size() : Size{state_->pixels.width(), state_->pixels.height()}; }
int Image::channels() const { return empty() ? 0 : state_->pixels.channels(); }
SampleType Image::type() const { return empty() ? SampleType::U8 : SampleType(state_->pixels.type()); }
size_t Image::stride() const { return empty() ? 0 : state_->pixels.shape().stride(); }
const void* Image::data() const { return empty() ? nullptr : state_->pixels.row(0); }
void* Image::data() { return empty() ? nullptr : state_->pixels.row(0); }

Image read(const std::string& path, const ReadOptions& options) {
  const auto decode = [&] {
    ImageReader reader(ByteSource::open(path), {options.maxPixels, options.applyOrientation});
    if (reader.pageCount() > 1)
      throw warpix::Error("it has {} pages, and an Image is one", reader.pageCount());
    warpix::Image pixels = reader.read();
    if (pixels.channels() > 4)
      throw warpix::Error("it has {} channels, and the most is 4", pixels.channels());
    return Bridge::wrap(std::move(pixels), reader.metadata());
  };
  return withPublicErrors(decode, path + ": ");
}

void write(const Device& device, const Image& image, const std::string& path, const WriteOptions& options) {
  const auto encode = [&] {
    if (options.quality && (*options.quality < 1 || *options.quality > 100))
      throw warpix::Error("the quality is {}, not from 1 to 100", *options.quality);
    const auto& [pixels, metadata] = Bridge::stateOf(image);
    const ImageFormat& format = formatOfPath(path);
    const warpix::WriteOptions inner{options.quality, options.subsampleChroma, options.small};
    const StreamPool::Lease stream = Bridge::lease(device);
    if (stream->onGpu() && encodesOnDevice(format, inner, pixels.shape())) {
      const warpix::Image onDevice = stream->copyToDevice(pixels);
      const PageToEncode page{&onDevice, &metadata};
      return encodeOnDevice(
          *stream, format, inner, {&page, 1},
          [&](size_t, std::span<const ByteSpan> pieces) { writeFileAtomically(path, pieces); });
    }
    AtomicFile file(path);
    ImageWriter writer(format, file, inner, stream->threads());
    writer.write(pixels, metadata);
    writer.finish();
    file.commit();
  };
  withPublicErrors(encode, path + ": ");
}

}  // namespace warpix::v1
