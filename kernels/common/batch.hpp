// Running one kernel on many images at once.
#pragma once

#include <span>
#include <vector>

#include "kernels/common/portable.hpp"

namespace warpix {

/// Independent kernels of one type, for `Stream::run`: none may read what another writes. They may differ in
/// every parameter. A batch does not own them, and a lone kernel converts to a batch of one.
template <class Kernel>
struct Batch {
  static constexpr const char* kName = Kernel::kName;

  std::span<const Kernel> kernels;

  Batch(const std::vector<Kernel>& many) : kernels(many) {}
  Batch(const Kernel& one) : kernels(&one, 1) {}
};

/// The CPU gains nothing from a batch, and takes its kernels in turn.
template <class Kernel>
void launch(Batch<Kernel> batch, ThreadPool& threads) {
  for (const Kernel& kernel : batch.kernels) launch(kernel, threads);
}

}  // namespace warpix
