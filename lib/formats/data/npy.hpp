// NumPy's .npy arrays. Failures are Errors.
#pragma once

#include "io/byte_sink.hpp"
#include "io/numbers.hpp"

namespace warpix {

/// The length of each axis, and none for a single value.
using NpyShape = std::vector<uint64_t>;

/// As Python prints it, such as "(3, 4)".
std::string formatNpyShape(const NpyShape& shape);

struct NpyHeader {
  NumberType type;
  NpyShape shape;
  ByteOrder order = ByteOrder::Little;
  /// The first axis varies fastest.
  bool fortranOrder = false;

  /// Neither overflows for a header that was read.
  uint64_t count() const;
  uint64_t dataBytes() const { return count() * type.bytes; }
};

constexpr size_t kNpyMagicBytes = 6;
bool isNpy(ByteSpan firstBytes);

/// Leaves the source at the array's first element.
NpyHeader readNpyHeader(ByteSource& source);

/// For a little-endian array in C order, whose elements are to follow.
std::string formatNpyHeader(NumberType type, const NpyShape& shape);

struct NpyArray {
  NumberType type;
  NpyShape shape;
  /// In C order and the host's byte order.
  Bytes data;

  size_t count() const { return data.size() / type.bytes; }
  /// Any numeric type as floats or doubles.
  template <class T>
  std::vector<T> as() const {
    std::vector<T> values(count());
    convertNumbers(data.data(), type, values.size(), values.data());
    return values;
  }
  /// Of an array of one ASCII string.
  std::string text() const;
};

/// The elements that follow a header. Memory is taken only for bytes that the source really holds.
NpyArray readNpyData(ByteSource& source, const NpyHeader& header);

inline NpyArray readNpy(ByteSource& source) { return readNpyData(source, readNpyHeader(source)); }

/// `values` holds the whole array in C order.
template <class T>
void writeNpy(ByteSink& sink, const T* values, const NpyShape& shape) {
  const NpyHeader header{kNumberTypeOf<T>, shape};
  sink.write(formatNpyHeader(header.type, shape));
  sink.write(ByteSpan(reinterpret_cast<const uint8_t*>(values), header.dataBytes()));
}

/// ASCII text, as numpy.save writes a str.
void writeNpyText(ByteSink& sink, std::string_view text);

}  // namespace warpix
