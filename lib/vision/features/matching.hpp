// Exact nearest-neighbour matching of descriptors.
#pragma once

#include <vector>

#include "core/features.hpp"
#include "core/point_pair.hpp"
#include "device/stream.hpp"
#include "kernels/matching/nearest.hpp"

namespace warpix {

/// L2 is the root of Ssd, the sum of squared differences. Hamming counts the differing bits of u8 values.
enum class Metric { L2, Ssd, Sad, Hamming };

/// Hamming for ORB, and otherwise L2.
Metric defaultMetric(std::optional<FeatureMethod> method);

/// Throws an Error if a value is NaN, infinite or so large that a distance could overflow. Gives the
/// greatest magnitude among f32 values, and 0 for u8.
float checkMatchable(const Descriptors& descriptors);

/// A checked copy of descriptors on a stream's device.
class DeviceDescriptors {
 public:
  DeviceDescriptors(Stream& stream, const Descriptors& descriptors);
  /// Takes rows of u8 that are there. Their length is a multiple of kRowAlignment.
  DeviceDescriptors(Buffer rows, size_t count, size_t length)
      : buffer_(std::move(rows)),
        view_{buffer_.data(), int(count), length},
        length_(length),
        largestFloat_(0) {}

  const DescriptorView& view() const { return view_; }
  size_t length() const { return length_; }
  /// As checkMatchable gives it.
  float largestFloat() const { return largestFloat_; }

 private:
  Buffer buffer_;
  DescriptorView view_;
  size_t length_;
  float largestFloat_;
};

struct Match {
  /// Rows of the input's and of the reference's descriptors.
  int32_t index = 0;
  int32_t referenceIndex = 0;
  double distance = 0;

  bool operator==(const Match&) const = default;
};

struct MatchOptions {
  Metric metric = Metric::L2;
  /// The ratio test (Lowe 2004): the nearest must be under this share of the second nearest's distance. 1
  /// turns it off.
  double ratio = 0.8;
  /// Keeps only mutual nearest neighbours.
  bool crossCheck = true;
};

// These functions list matches in the order of the input, and the lowest index wins a tie. They throw an
// Error if the sides differ in type or length, or do not suit the metric.

/// Each input descriptor's nearest reference, where that passes the tests.
std::vector<Match> matchDescriptors(Stream& stream, const DeviceDescriptors& input,
                                    const DeviceDescriptors& reference, const MatchOptions& options = {});

/// The same for several inputs. Those of the usual size share their launches and one wait for a GPU.
std::vector<std::vector<Match>> matchDescriptors(Stream& stream, std::span<const DeviceDescriptors> inputs,
                                                 const DeviceDescriptors& reference,
                                                 const MatchOptions& options);

/// Each input descriptor's `k` nearest references, nearest first, or all of them if there are fewer.
std::vector<Match> nearestNeighbours(Stream& stream, const DeviceDescriptors& input,
                                     const DeviceDescriptors& reference, Metric metric, size_t k);

/// Throws an Error that names both kinds, unless the descriptors have one type and length.
void checkComparable(const Features& input, const Features& reference);

/// Where matches lie. Both sides have keypoints.
std::vector<PointPair> pointsOf(const Features& input, const Features& reference,
                                const std::vector<Match>& matches);

/// A search of all of `input`, for at most `k` neighbours. It throws as matchDescriptors does.
NearestKernel plannedSearch(const DeviceDescriptors& input, const DeviceDescriptors& reference, Metric metric,
                            size_t k);

/// Queues `search`, whose `parts` and `neighbours` it chooses, and gives the memory of the result.
Buffer queueSearch(Stream& stream, NearestKernel search);

}  // namespace warpix
