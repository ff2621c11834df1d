#include "formats/image/stored_numbers.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <limits>

#include "formats/image/codec.hpp"

namespace warpix {
namespace {

constexpr std::array<std::pair<LabelType, NumberType>, 6> kStoredLabelTypes = {{
    {LabelType::I8, kNumberTypeOf<int8_t>},
    {LabelType::I16, kNumberTypeOf<int16_t>},
    {LabelType::U32, kNumberTypeOf<uint32_t>},
    {LabelType::I32, kNumberTypeOf<int32_t>},
    {LabelType::U64, kNumberTypeOf<uint64_t>},
    {LabelType::I64, kNumberTypeOf<int64_t>},
}};

template <class T>
bool roundsAnyOf(const uint8_t* numbers, size_t count, std::optional<double> noData) {
  constexpr int kDigits = std::numeric_limits<float>::digits;
  for (size_t i = 0; i < count; ++i) {
    T value;
    std::memcpy(&value, numbers + i * sizeof value, sizeof value);
    const uint64_t size = value > 0 ? uint64_t(value) : 0 - uint64_t(value);
    if (size >> kDigits != 0 && size >> std::countr_zero(size) >> kDigits != 0 && double(value) != noData)
      return true;
  }
  return false;
}

}  // namespace

ImageShape shapeOfStored(uint64_t width, uint64_t height, uint64_t bands, NumberType type,
                         const ReadOptions& options) {
  ImageShape shape = checkedShape(width, height, 1, SampleType::F32, options);
  for (const auto& [label, number] : kStoredLabelTypes) {
    if (number == type && options.kind == ChannelKind::Labels) shape.labelType = label;
  }
  if (shape.labelType != LabelType::AsSamples || (type.kind == NumberType::Kind::Unsigned && type.bytes <= 2))
    shape.type = type.bytes == 1 ? SampleType::U8 : SampleType::U16;
  const uint64_t most = kMaxBands / samplesPerLabel(shape.labelType);
  if (bands < 1 || bands > most) throw Error("the image has {} channels, and 1 to {} are read", bands, most);
  shape.channels = int(bands) * samplesPerLabel(shape.labelType);
  return shape;
}

int storedBands(const ImageShape& shape) { return shape.channels / samplesPerLabel(shape.labelType); }

NumberType storedType(const ImageShape& shape) {
  for (const auto& [label, number] : kStoredLabelTypes) {
    if (label == shape.labelType) return number;
  }
  return withSampleType(shape.type, []<class T>(T) { return kNumberTypeOf<T>; });
}

bool roundsIntegers(const uint8_t* numbers, NumberType type, size_t count, std::optional<double> noData) {
  if (type == kNumberTypeOf<uint32_t>) return roundsAnyOf<uint32_t>(numbers, count, noData);
  if (type == kNumberTypeOf<int32_t>) return roundsAnyOf<int32_t>(numbers, count, noData);
  if (type == kNumberTypeOf<uint64_t>) return roundsAnyOf<uint64_t>(numbers, count, noData);
  return type == kNumberTypeOf<int64_t> && roundsAnyOf<int64_t>(numbers, count, noData);
}

Warning roundedIntegersWarning() {
  return Warning("integers beyond 2^24 were rounded to floats; --mask keeps their values and type");
}

}  // namespace warpix
