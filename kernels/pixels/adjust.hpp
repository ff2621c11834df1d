// The kernel that changes tones and colours, pixel by pixel.
#pragma once

#include "kernels/common/batch.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/pixel_access.hpp"

namespace warpix {

/// Source and target are of one size, and either has any depth. The steps are in the order of the fields, and
/// only their end is rounded. Alpha is kept.
struct AdjustKernel {
  static constexpr const char* kName = "adjust";

  ImageView source;
  ImageView target;
  /// Samples from `low` to `low + span` become values from 0 to white(). If it `clips`, none lies beyond.
  float low = 0;
  float span = 1;
  bool clips = false;
  /// As in torchvision, each blends with something and clips: with black, with `meanGrey`, and with the
  /// pixel's own grey.
  float brightness = 1;
  float contrast = 1;
  float meanGrey = 0;
  float saturation = 1;
  float exponent = 1;
  bool inverts = false;

  /// A row for each level, in units of which white is `white`. A grey source may become RGB.
  struct Table {
    const float* values = nullptr;
    int rows = 0;
    int columns = 1;
    float white = 1;
    /// Whether all columns are looked up by the luma of RGB.
    bool takesLuma = false;
  };
  Table table;

  WARPIX_HD float white() const {
    return table.rows != 0 ? float(table.rows - 1) : whiteOf(target.shape.type);
  }
  WARPIX_HD bool mixesChannels() const {
    return source.shape.colourChannels() == 3 && (saturation != 1 || table.takesLuma);
  }
  bool treatsSamplesAlike() const {
    return !mixesChannels() && !source.shape.hasAlpha() && table.columns == 1;
  }
  /// If so, 256 results stand for the formula.
  bool mapsBytes() const {
    return treatsSamplesAlike() && source.shape.type == SampleType::U8 && target.shape.type == SampleType::U8;
  }
};

void launch(const AdjustKernel& kernel, ThreadPool& threads);
void launch(Batch<AdjustKernel> batch, CudaStream stream);

/// |x|^exponent with the sign of x, within about a millionth. Free of branches, so it vectorises.
WARPIX_HD float signedPower(float x, float exponent) {
  constexpr int32_t kRootOfHalf = 0x3F3504F3;
  const float size = std::fabs(x);
  const int32_t twos = (bitCast<int32_t>(size) - kRootOfHalf) >> 23;
  const auto mantissa = bitCast<float>(bitCast<int32_t>(size) - twos * (1 << 23));
  const float t = (mantissa - 1) / (mantissa + 1);
  float series = 0;
  WARPIX_UNROLL
  for (int k = 4; k >= 0; --k) series = float(1.0 / (2 * k + 1)) + series * (t * t);
  const float power = exponential(exponent * (2 * t * series + float(twos) * float(kLn2)));
  return size >= 0x1p-126F && size < INFINITY ? std::copysign(power, x) : x;
}

/// The weights of torchvision's grey.
constexpr float kGreyWeights[] = {0.2989F, 0.587F, 0.114F};

#include "kernels/pixels/adjust_formulas.inl"

/// For a kernel that mapsBytes().
WARPIX_HD uint8_t adjustedByte(const AdjustKernel& kernel, int level) {
  const float sample = valueOfSample(kernel.source.shape, float(level));
  return sampleOfValue<uint8_t>(kernel.target.shape, AdjustFormula::alone<OnePixel>(kernel, sample, 0));
}

}  // namespace warpix
