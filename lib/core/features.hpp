// Keypoints and their descriptors, on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common/image_view.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

enum class FeatureMethod { Sift, Orb };

/// "sift" or "orb".
const char* methodName(FeatureMethod method);
std::optional<FeatureMethod> methodNamed(std::string_view name);
/// The bytes of one descriptor: 128 or 32.
size_t descriptorLength(FeatureMethod method);

/// Five floats, as in a row of a feature file.
struct Keypoint {
  float x = 0;
  float y = 0;
  /// A diameter in pixels: twice the blur's sigma for SIFT, and the patch's width for ORB.
  float size = 0;
  /// Degrees in [0, 360), counter-clockwise as displayed.
  float angle = 0;
  float score = 0;

  bool operator==(const Keypoint&) const = default;
};

/// `count` rows of `length` u8 or f32 values, with no padding.
struct Descriptors {
  SampleType type = SampleType::U8;
  size_t count = 0;
  size_t length = 0;
  std::vector<uint8_t> bytes;

  Descriptors() = default;
  /// All zero.
  Descriptors(SampleType valueType, size_t rows, size_t rowLength)
      : type(valueType), count(rows), length(rowLength), bytes(rows * rowBytes()) {}

  size_t rowBytes() const { return length * (type == SampleType::F32 ? sizeof(float) : 1); }
  template <class T = uint8_t>
  T* row(size_t index) {
    return reinterpret_cast<T*>(bytes.data() + index * rowBytes());
  }
  template <class T = uint8_t>
  const T* row(size_t index) const {
    return reinterpret_cast<const T*>(bytes.data() + index * rowBytes());
  }
  bool operator==(const Descriptors&) const = default;
};

struct Features {
  /// Nothing for bare descriptors, such as those of an NPY array.
  std::optional<FeatureMethod> method;
  /// One per descriptor, strongest first; none for bare descriptors.
  std::vector<Keypoint> keypoints;
  Descriptors descriptors;
  /// The size of the image that they came from, if known.
  std::optional<Size> imageSize;
  /// And its name, or empty.
  std::string imageName;

  bool hasKeypoints() const { return method.has_value(); }
  bool operator==(const Features&) const = default;
};

/// Such as "SIFT descriptors" or "descriptors of 64 floats".
std::string describe(const Features& features);

}  // namespace warpix
