#include "io/numbers.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"

namespace warpix {
namespace {

/// IEEE 754 binary16.
struct HalfFloat {
  uint16_t bits;

  explicit operator float() const {
    const uint32_t shifted = uint32_t(bits & 0x7FFF) << 13;
    const bool finite = (bits & 0x7C00) != 0x7C00;
    // The factor makes up the difference between the two exponent biases, for subnormal numbers too.
    const float size =
        finite ? std::bit_cast<float>(shifted) * 0x1p112F : std::bit_cast<float>(shifted | 0x7F800000U);
    return (bits & 0x8000) != 0 ? -size : size;
  }
  explicit operator double() const { return float(*this); }
};

template <class From, class To>
void castNumbers(const uint8_t* from, size_t count, To* to) {
  for (size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, from + i * sizeof value, sizeof value);
    to[i] = To(value);
  }
}

}  // namespace

uint64_t loadInteger(ByteSpan bytes, uint64_t offset, int size, ByteOrder order) {
  if (offset > bytes.size() || bytes.size() - offset < size_t(size)) throwCutShort();
  uint64_t value = 0;
  for (int i = 0; i < size; ++i) {
    value = value << 8 | bytes[offset + (order == ByteOrder::Big ? i : size - 1 - i)];
  }
  return value;
}

void appendInteger(Bytes& bytes, uint64_t value, int size, ByteOrder order) {
  for (int i = 0; i < size; ++i) {
    bytes.push_back(uint8_t(value >> 8 * (order == ByteOrder::Big ? size - 1 - i : i)));
  }
}

void swapBytes(uint8_t* numbers, size_t count, int size) {
  if (size == 2) {
    for (size_t i = 0; i < count; ++i) std::swap(numbers[2 * i], numbers[2 * i + 1]);
  } else if (size > 2) {
    for (size_t i = 0; i < count; ++i) std::reverse(numbers + i * size, numbers + (i + 1) * size);
  }
}

bool NumberType::isNumber() const {
  if (kind == Kind::Bool) return bytes == 1;
  const bool wide = bytes == 2 || bytes == 4 || bytes == 8;
  if (kind == Kind::Float) return wide;
  return (kind == Kind::Unsigned || kind == Kind::Signed) && (wide || bytes == 1);
}

template <class To>
void convertNumbers(const uint8_t* from, NumberType type, size_t count, To* to) {
  if (!type.isNumber()) throw Error("the array holds no numbers");
  if (type.kind == NumberType::Kind::Float) {
    if (type.bytes == 2) return castNumbers<HalfFloat>(from, count, to);
    return type.bytes == 4 ? castNumbers<float>(from, count, to) : castNumbers<double>(from, count, to);
  }
  if (type.kind == NumberType::Kind::Signed) {
    if (type.bytes == 1) return castNumbers<int8_t>(from, count, to);
    if (type.bytes == 2) return castNumbers<int16_t>(from, count, to);
    return type.bytes == 4 ? castNumbers<int32_t>(from, count, to) : castNumbers<int64_t>(from, count, to);
  }
  if (type.bytes == 1) return castNumbers<uint8_t>(from, count, to);
  if (type.bytes == 2) return castNumbers<uint16_t>(from, count, to);
  return type.bytes == 4 ? castNumbers<uint32_t>(from, count, to) : castNumbers<uint64_t>(from, count, to);
}

template void convertNumbers(const uint8_t*, NumberType, size_t, float*);
template void convertNumbers(const uint8_t*, NumberType, size_t, double*);

}  // namespace warpix
