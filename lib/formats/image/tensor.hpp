// Images as the entries of one NPY array, laid out and normalised as a network takes them.
#pragma once

#include <string>
#include <vector>

#include "core/image.hpp"
#include "formats/data/npy.hpp"

namespace warpix {

struct TensorOptions {
  /// (N,C,H,W) rather than (N,H,W,C).
  bool planar = false;
  /// Both are empty, or have one value for all channels or one for each. Samples then become the floats
  /// (sample / white - mean) / deviation, as from torchvision's ToTensor and Normalize. No-data becomes NaN.
  std::vector<double> mean;
  std::vector<double> deviation;
};

/// Any thread may use it.
class TensorFormat {
 public:
  /// The header has this length for any count.
  static constexpr size_t kHeaderBytes = 128;

  /// Options that do not suit the shape are an Error.
  TensorFormat(const ImageShape& shape, const TensorOptions& options);

  const ImageShape& shape() const { return shape_; }
  /// Whether an image has the size, channels and depth of the entries.
  bool takes(const ImageShape& other) const;
  std::string header(uint64_t count) const;
  size_t entryBytes() const { return shape_.pixels() * channels_ * type_.bytes; }
  /// From a host image. `entry` is aligned for the array's type.
  void store(const Image& image, uint8_t* entry) const;

 private:
  float normalised(float sample, size_t channel) const;
  /// Stores `convert(sample, channel)` for each sample.
  template <class From, class To, class Convert>
  void arrange(const Image& image, To* entry, const Convert& convert) const;

  ImageShape shape_;
  bool planar_;
  /// Of the array, where a wide label is one value.
  size_t channels_;
  NumberType type_;
  /// For each channel, if samples are normalised.
  std::vector<float> mean_;
  std::vector<float> deviation_;
  /// If they are 8-bit: the result for each level, channel after channel.
  std::vector<float> levels_;
};

}  // namespace warpix
