// What code needs in order to compile for both the host and the GPU.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>

#ifdef __CUDACC__
#define WARPIX_HD __host__ __device__ __forceinline__
#else
#define WARPIX_HD inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__clang__)
#define WARPIX_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define WARPIX_UNROLL
#else
#define WARPIX_UNROLL _Pragma("GCC unroll 16")
#endif

#ifdef __CUDA_ARCH__
#define WARPIX_NO_UNROLL _Pragma("unroll 1")
#elif defined(__CUDACC__)
#define WARPIX_NO_UNROLL
#else
#define WARPIX_NO_UNROLL _Pragma("GCC unroll 1")
#endif

struct CUstream_st;

namespace warpix {

class ThreadPool;

/// A cudaStream_t, without CUDA's headers.
using CudaStream = CUstream_st*;

template <class T>
WARPIX_HD constexpr T minOf(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WARPIX_HD constexpr T maxOf(T a, T b) {
  return a < b ? b : a;
}

/// NaN gives `low`.
template <class T>
WARPIX_HD constexpr T clampTo(T value, T low, T high) {
  return value > low ? (value < high ? value : high) : low;
}

template <class T>
WARPIX_HD constexpr T divideRoundingUp(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
WARPIX_HD constexpr T roundUpTo(T value, T multiple) {
  return divideRoundingUp(value, multiple) * multiple;
}

template <class To, class From>
WARPIX_HD To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// The scalar form of the lane-wise choice in kernels/common/simd-inl.hpp.
template <class T>
WARPIX_HD T choose(bool condition, T ifTrue, T ifFalse) {
  return condition ? ifTrue : ifFalse;
}

}  // namespace warpix
