#include "vision/registration/shot.hpp"

#include <cstring>

#include "vision/features/features.hpp"

namespace warpix {
namespace {

template <FeatureMethod kMethod>
struct PlainFeatures {
  PlainFeatures(Stream& stream, const Shot& shot)
      : features(findFeatures(stream, shot.imageOn(stream), {kMethod})) {}

  Features features;
};

}  // namespace

std::optional<Size> Shot::size() const {
  return stored_ ? stored_->imageSize : Size{image_->width(), image_->height()};
}

const Image& Shot::imageOn(Stream& stream) const {
  return image_->onHost() ? copies_.imageOn(stream, *image_) : *image_;
}

const Features& Shot::features(Stream& stream, FeatureMethod method) const {
  if (stored_) return *stored_;
  return method == FeatureMethod::Sift ? derived<PlainFeatures<FeatureMethod::Sift>>(stream).features
                                       : derived<PlainFeatures<FeatureMethod::Orb>>(stream).features;
}

Shot::Slot& Shot::slotOf(std::type_index type) const {
  const std::lock_guard lock(mutex_);
  return slots_[type];
}

Image copyToHost(Stream& stream, const Image& image) {
  Image copy(image.shape());
  if (image.onHost()) {
    std::memcpy(copy.row(0), image.row(0), image.shape().storageBytes());
  } else {
    stream.download(copy.row(0), image.row(0), image.shape().storageBytes());
  }
  return copy;
}

}  // namespace warpix
