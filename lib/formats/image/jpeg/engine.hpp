// The JPEG decoders that some GPUs have in hardware, through nvJPEG.
#pragma once

#include <memory>
#include <span>

#include "kernels/common/image_view.hpp"

namespace warpix {

struct PlaneJob {
  /// A baseline JPEG on the host.
  std::span<const uint8_t> file;
  /// One or three, on the device, with no work pending on them and with room for whole 16x16 units.
  std::span<const ImageView> planes;
};

/// It does not notice damaged data. One thread uses it at a time.
class JpegEngine {
 public:
  static constexpr int kShortestSide = 32;
  static constexpr int kLongestSide = 8192;
  static constexpr size_t kLargestBatch = 28;

  virtual ~JpegEngine() = default;
  /// Waits for the planes. False if any job was refused or failed, and then none is of use.
  virtual bool decode(std::span<const PlaneJob> batch) = 0;
};

/// Takes about kJpegEngineStartSeconds. Throws an Error that says why there is none.
std::unique_ptr<JpegEngine> openJpegEngine(int gpuIndex);

constexpr double kJpegEngineStartSeconds = 0.65;

}  // namespace warpix
