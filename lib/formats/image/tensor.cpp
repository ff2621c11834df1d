#include "formats/image/tensor.hpp"

#include <cmath>
#include <cstring>

#include "core/error.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {
namespace {

constexpr size_t kByteLevels = 256;

NumberType entryTypeOf(const ImageShape& shape) {
  using enum LabelType;
  const LabelType label = shape.labelType;
  if (label == AsSamples) return withSampleType(shape.type, []<class T>(T) { return kNumberTypeOf<T>; });
  return {label == U32 || label == U64 ? NumberType::Kind::Unsigned : NumberType::Kind::Signed,
          bytesPerSample(shape.type) * samplesPerLabel(label)};
}

std::vector<float> valuesPerChannel(const std::vector<double>& values, const ImageShape& shape,
                                    const char* flag) {
  if (values.size() == 1) return std::vector(shape.channels, float(values[0]));
  if (values.size() == size_t(shape.channels)) return {values.begin(), values.end()};
  throw Error("{} has {} values, which do not suit a {} image; --channels converts it", flag, values.size(),
              describe(shape));
}

}  // namespace

TensorFormat::TensorFormat(const ImageShape& shape, const TensorOptions& options)
    : shape_(shape),
      planar_(options.planar),
      channels_(shape.channels / samplesPerLabel(shape.labelType)),
      type_(entryTypeOf(shape)) {
  if (options.mean.empty()) return;
  type_ = kNumberTypeOf<float>;
  mean_ = valuesPerChannel(options.mean, shape, "--mean");
  deviation_ = valuesPerChannel(options.deviation, shape, "--std");
  if (shape.type != SampleType::U8) return;
  levels_.resize(channels_ * kByteLevels);
  for (size_t i = 0; i < levels_.size(); ++i)
    levels_[i] = normalised(float(i % kByteLevels), i / kByteLevels);
}

bool TensorFormat::takes(const ImageShape& other) const {
  return other.width == shape_.width && other.height == shape_.height && other.channels == shape_.channels &&
         other.type == shape_.type && other.labelType == shape_.labelType;
}

std::string TensorFormat::header(uint64_t count) const {
  const uint64_t height = shape_.height;
  const uint64_t width = shape_.width;
  return formatNpyHeader(
      type_, planar_ ? NpyShape{count, channels_, height, width} : NpyShape{count, height, width, channels_});
}

float TensorFormat::normalised(float sample, size_t channel) const {
  return toSample<float>((sample / whiteOf(shape_.type) - mean_[channel]) / deviation_[channel]);
}

template <class From, class To, class Convert>
void TensorFormat::arrange(const Image& image, To* entry, const Convert& convert) const {
  const size_t width = shape_.width;
  const size_t channels = channels_;
  const size_t step = planar_ ? 1 : channels;
  for (int y = 0; y < shape_.height; ++y) {
    for (size_t c = 0; c < channels; ++c) {
      const From* from = image.row<From>(y) + c;
      To* to = entry + (planar_ ? (c * shape_.height + y) * width : y * width * channels + c);
      for (size_t x = 0; x < width; ++x) to[x * step] = convert(from[x * channels], c);
    }
  }
}

void TensorFormat::store(const Image& image, uint8_t* entry) const {
  const ImageShape& own = image.shape();
  if (!levels_.empty() && !own.hasNoData) {
    return arrange<uint8_t>(
        image, reinterpret_cast<float*>(entry),
        [levels = levels_.data()](uint8_t level, size_t c) { return levels[c * kByteLevels + level]; });
  }
  if (!mean_.empty()) {
    return withSampleType(own.type, [&]<class T>(T) {
      arrange<T>(image, reinterpret_cast<float*>(entry), [&](float sample, size_t c) {
        return normalised(own.hasNoData && sample == own.noData() ? NAN : sample, c);
      });
    });
  }
  if (!planar_ || channels_ == 1) {
    for (int y = 0; y < own.height; ++y)
      std::memcpy(entry + y * own.rowBytes(), image.row(y), own.rowBytes());
    return;
  }
  const auto copyPlanes = [&]<class Bits>(Bits) {
    arrange<Bits>(image, reinterpret_cast<Bits*>(entry), [](Bits bits, size_t) { return bits; });
  };
  type_.bytes == 8   ? copyPlanes(uint64_t{})
  : type_.bytes == 4 ? copyPlanes(uint32_t{})
  : type_.bytes == 2 ? copyPlanes(uint16_t{})
                     : copyPlanes(uint8_t{});
}

}  // namespace warpix
