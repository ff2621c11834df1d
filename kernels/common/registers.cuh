// Steering how many registers a kernel takes.
#pragma once

namespace warpix {

/// For __launch_bounds__: `wanted` blocks of `threads`, or as many as a multiprocessor of Turing holds.
constexpr int residentBlocks(int wanted, [[maybe_unused]] int threads) {
#if __CUDA_ARCH__ == 750
  return wanted * threads > 1024 ? 1024 / threads : wanted;
#else
  return wanted;
#endif
}

/// Gives `value`, a number or a pointer, which the compiler then has to keep as it is. Otherwise it tends to
/// replace one addition in an unrolled loop by a register pair or a 64-bit product for each step.
template <class T>
__device__ __forceinline__ T opaque(T value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

}  // namespace warpix
