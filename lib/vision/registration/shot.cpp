#include "vision/registration/shot.hpp"

#include <cstring>

#include "vision/features/features.hpp"

namespace warpix {

std::optional<Size> Shot::size() const {
  return stored_ ? stored_->imageSize : Size{image_->width(), image_->height()};
}

const Image& Shot::imageOn(Stream& stream) const {
  return image_->onHost() ? copies_.imageOn(stream, *image_) : *image_;
}

const Features& Shot::features(Stream& stream, FeatureMethod method) const {
  if (stored_) return *stored_;
  FeatureSlot& slot = found_[int(method)];
  const std::lock_guard lock(slot.mutex);
  return slot.features ? *slot.features
                       : slot.features.emplace(findFeatures(stream, imageOn(stream), {method}));
}

std::vector<DeviceDescriptors> Shot::describe(Stream& stream, std::span<const Shot* const> shots,
                                              FeatureMethod method) {
  const std::lock_guard lock(shots.front()->found_[int(method)].mutex);
  const auto knownOf = [&](const Shot& shot) -> const std::optional<Features>& {
    return shot.stored_ ? shot.stored_ : shot.found_[int(method)].features;
  };
  std::vector<const Image*> images;
  for (const Shot* shot : shots) {
    if (!knownOf(*shot)) images.push_back(&shot->imageOn(stream));
  }
  std::vector<FoundFeatures> found = findFeatures(stream, images, {method});
  std::vector<DeviceDescriptors> descriptors;
  for (auto next = found.begin(); const Shot* shot : shots) {
    if (const std::optional<Features>& known = knownOf(*shot)) {
      descriptors.emplace_back(stream, known->descriptors);
    } else {
      shot->found_[int(method)].features = std::move(next->features);
      descriptors.push_back(std::move(next++->descriptors));
    }
  }
  return descriptors;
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
