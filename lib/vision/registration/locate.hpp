// Finds where one image lies on another.
#pragma once

#include <string_view>
#include <vector>

#include "vision/estimation/luma_level.hpp"
#include "vision/estimation/robust_fit.hpp"
#include "vision/features/matching.hpp"
#include "vision/registration/shot.hpp"

namespace warpix {

/// Auto starts as Sift does, and goes on to the other ways where that gives no model or a weak one.
enum class SearchMethod { Auto, Sift, Orb, Stars, Pixels };

struct RegistrationOptions {
  FitOptions fit;
  SearchMethod search = SearchMethod::Auto;
  bool refines = true;
  bool recordsInlierMask = false;
};

struct Registration {
  /// From the input to the reference: matched keypoints, stars or patches. The fit's mask is of these.
  std::vector<PointPair> pairs;
  Fit fit;
  /// What gave the model, such as "sift" or "pixels". A literal, and empty without a model.
  std::string_view foundBy;
};

/// What searches make of their reference on a device, for one that serves many. Any thread may use it.
struct ReferenceCache {
  PerDeviceCache<const Features*, DeviceDescriptors> descriptors;
  LumaLevelCache levels;

  /// `features` are the reference's own, and outlive this.
  const DeviceDescriptors& descriptorsOf(Stream& stream, const Features& features) const {
    return descriptors.get(&features, stream,
                           [&] { return DeviceDescriptors(stream, features.descriptors); });
  }
};

/// The features that a search starts with, if any. Those stored in the reference decide.
std::optional<FeatureMethod> firstFeatures(const Shot& reference, SearchMethod search);

/// The same result on every device, whatever the shots were used for before. Throws an Error if stored
/// features do not suit the search or the other side.
Registration locate(Stream& stream, const Shot& input, const Shot& reference,
                    const RegistrationOptions& options, const ReferenceCache* cache = nullptr);

/// The same for several inputs, as Shot::describe takes them. The first way of searching, which mostly
/// settles it, runs on all of them together.
std::vector<Registration> locate(Stream& stream, std::span<const Shot* const> inputs, const Shot& reference,
                                 const RegistrationOptions& options, const ReferenceCache* cache = nullptr);

}  // namespace warpix
