#include "device/stream.hpp"

#include <cstring>

namespace warpix {

void Stream::zero(void* deviceMemory, size_t bytes) {
  if (bytes == 0) return;
  if (gpu_) return gpu_->zero(deviceMemory, bytes);
  std::memset(deviceMemory, 0, bytes);
}

void Stream::upload(void* deviceMemory, const void* hostMemory, size_t bytes) {
  if (bytes == 0) return;
  if (gpu_) {
    const ScopedTimer timer(profile_, "upload");
    return gpu_->upload(deviceMemory, hostMemory, bytes);
  }
  std::memcpy(deviceMemory, hostMemory, bytes);
}

void Stream::download(void* hostMemory, const void* deviceMemory, size_t bytes) {
  if (bytes == 0) return;
  if (gpu_) {
    const ScopedTimer timer(profile_, "download");
    return gpu_->download(hostMemory, deviceMemory, bytes);
  }
  std::memcpy(hostMemory, deviceMemory, bytes);
}

void Stream::wait() {
  if (gpu_) gpu_->wait();
}

Image Stream::toDevice(Image image) {
  return gpu_ && image.onHost() ? copyToDevice(image) : std::move(image);
}

Image Stream::toHost(Image image) {
  if (image.onHost()) return image;
  Image copy(image.shape());
  download(copy.row(0), image.row(0), image.shape().storageBytes());
  return copy;
}

void Stream::moveToHost(std::span<Image* const> images) {
  const ScopedTimer timer(profile_, "download");
  std::vector<Image> copies;
  std::vector<Download> pieces;
  copies.reserve(images.size());
  pieces.reserve(images.size());
  for (const Image* image : images)
    pieces.push_back(
        {copies.emplace_back(image->shape()).row(0), image->row(0), image->shape().storageBytes()});
  gpu_->downloadAll(pieces);
  for (size_t i = 0; i < images.size(); ++i) *images[i] = std::move(copies[i]);
}

Image Stream::copyToDevice(const Image& image) {
  Image copy(image.shape(), allocator());
  upload(copy.row(0), image.row(0), image.shape().storageBytes());
  return copy;
}

void Stream::runOnGpu(const char* name, const std::function<void()>& enqueue) {
  if (profile_ == nullptr) return gpu_->run(name, enqueue);
  profile_->add(Profile::Kind::Kernel, name, gpu_->time([&] { gpu_->run(name, enqueue); }));
}

}  // namespace warpix
