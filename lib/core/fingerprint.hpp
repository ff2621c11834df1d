// A 64-bit hash of all that a result depends on. It guards against accidents, not against forgery.
#pragma once

#include <bit>
#include <string_view>
#include <type_traits>

#include "kernels/common/hash.hpp"

namespace warpix {

class Fingerprint {
 public:
  /// For what cannot be known, such as the bytes of a pipe: no other process gives it.
  static Fingerprint unknown();

  /// Each value is text, a number or a fingerprint, or an optional or a range of these.
  template <class... Values>
  Fingerprint& add(const Values&... values) {
    (addOne(values), ...);
    return *this;
  }

  uint64_t bits() const { return bits_; }

 private:
  template <class T>
  void addOne(const T& value) {
    if constexpr (std::is_convertible_v<T, std::string_view>) {
      addOne(std::hash<std::string_view>()(value));
    } else if constexpr (std::is_same_v<T, Fingerprint>) {
      addOne(value.bits_);
    } else if constexpr (std::is_floating_point_v<T>) {
      addOne(std::bit_cast<uint64_t>(double(value)));
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      bits_ = hashOf(bits_, uint64_t(value));
    } else if constexpr (requires { value.has_value(); }) {
      addOne(value.has_value());
      if (value) addOne(*value);
    } else {
      addOne(std::size(value));
      for (const auto& element : value) addOne(element);
    }
  }

  uint64_t bits_ = 0;
};

}  // namespace warpix
