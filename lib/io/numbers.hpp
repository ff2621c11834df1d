// Numbers as files store them.
#pragma once

#include <bit>

#include "io/byte_source.hpp"

namespace warpix {

static_assert(std::endian::native == std::endian::little, "the codecs take the host to be little-endian");

enum class ByteOrder : uint8_t { Little, Big };

/// The unsigned integer of `size` bytes at `offset`. Past the end, the file is cut short.
uint64_t loadInteger(ByteSpan bytes, uint64_t offset, int size, ByteOrder order);
void appendInteger(Bytes& bytes, uint64_t value, int size, ByteOrder order);

inline void append(Bytes& bytes, ByteSpan more) { bytes.insert(bytes.end(), more.begin(), more.end()); }

/// Changes the byte order of `count` numbers of `size` bytes each.
void swapBytes(uint8_t* numbers, size_t count, int size);

/// Integers have 1, 2, 4 or 8 bytes, and floats 2, 4 or 8.
struct NumberType {
  /// The values are NumPy's letters. Text has one byte a character, and Unicode four.
  enum class Kind : char { Unsigned = 'u', Signed = 'i', Float = 'f', Bool = 'b', Text = 'S', Unicode = 'U' };

  Kind kind = Kind::Unsigned;
  int bytes = 1;

  bool isText() const { return kind == Kind::Text || kind == Kind::Unicode; }
  /// False for text, and for sizes that convertNumbers does not take.
  bool isNumber() const;
  bool exceedsFloat() const { return bytes > (kind == Kind::Float ? 4 : 2); }
  bool operator==(const NumberType&) const = default;
};

template <class T>
constexpr NumberType kNumberTypeOf = {std::is_floating_point_v<T> ? NumberType::Kind::Float
                                      : std::is_signed_v<T>       ? NumberType::Kind::Signed
                                                                  : NumberType::Kind::Unsigned,
                                      sizeof(T)};

/// From the host's byte order, at any alignment, to the nearest float or double.
template <class To>
void convertNumbers(const uint8_t* from, NumberType type, size_t count, To* to);

}  // namespace warpix
