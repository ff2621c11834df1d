#include "core/fingerprint.hpp"

#include <random>

namespace warpix {

Fingerprint Fingerprint::unknown() {
  static const Fingerprint own = Fingerprint().add(std::random_device()(), std::random_device()());
  return own;
}

}  // namespace warpix
