// One side of a registration: an image, or only its features, and what the search derives from it.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <typeindex>

#include "device/per_device.hpp"
#include "vision/features/matching.hpp"

namespace warpix {

/// What is derived is made on first use and kept on the host, so a shot can be the input of one search and
/// the reference of others at no further cost. Any thread may use it, but not from the body of a
/// ThreadPool::forEach, since it may wait for a thread that is in a loop of its own.
class Shot {
 public:
  /// An image on the host serves every stream, and its copy on a GPU lives as long as the shot. One on a GPU
  /// serves only that GPU's streams.
  explicit Shot(Image&& image) : owned_(std::move(image)), image_(&owned_) {}
  /// The same for an image that outlives the shot.
  explicit Shot(const Image& image) : image_(&image) {}
  explicit Shot(Features stored) : stored_(std::move(stored)) {}
  /// An image that outlives the shot, with features that were found in it.
  Shot(const Image& image, Features stored) : image_(&image), stored_(std::move(stored)) {}

  /// Null if there are only stored features.
  const Image* image() const { return image_; }
  /// Null if there is only an image.
  const Features* stored() const { return stored_ ? &*stored_ : nullptr; }
  /// Stored features may not know it.
  std::optional<Size> size() const;

  /// The image on the stream's device. There must be one.
  const Image& imageOn(Stream& stream) const;
  /// The stored features whatever their method, or else those of the image.
  const Features& features(Stream& stream, FeatureMethod method) const;
  /// The descriptors of those on the stream's device, for each shot. The features that are missing are found
  /// together. No other thread may use the shots, unless there is only one.
  static std::vector<DeviceDescriptors> describe(Stream& stream, std::span<const Shot* const> shots,
                                                 FeatureMethod method);

  /// `T(stream, *this)`, made once. T holds no memory of a GPU, and may ask for other derived things.
  template <class T>
  const T& derived(Stream& stream) const {
    Slot& slot = slotOf(typeid(T));
    const std::lock_guard lock(slot.mutex);
    if (!slot.value) slot.value = std::make_shared<const T>(stream, *this);
    return *static_cast<const T*>(slot.value.get());
  }

  /// Frees all that was derived. Nothing may be using it.
  void forgetDerived() const { slots_.clear(); }

 private:
  struct Slot {
    std::mutex mutex;
    std::shared_ptr<const void> value;
  };

  struct FeatureSlot {
    std::mutex mutex;
    std::optional<Features> features;
  };

  Slot& slotOf(std::type_index type) const;

  Image owned_;
  const Image* image_ = nullptr;
  std::optional<Features> stored_;
  PerDevice<Image> copies_;
  /// By the method.
  mutable FeatureSlot found_[2];
  mutable std::mutex mutex_;
  mutable std::map<std::type_index, Slot> slots_;
};

/// Always a copy, of an image on the stream's device or on the host.
Image copyToHost(Stream& stream, const Image& image);

}  // namespace warpix
