#include "kernels/common/launches.cuh"
#include "kernels/pixels/canny.hpp"

namespace warpix {
namespace {

/// Hysteresis joins weak pixels into trees, with no wait for the host (Jaiganesh and Burtscher 2018). A
/// parent is never above its child in number, and node 0 stands for all edges.
struct WeakTrees {
  const CannyKernel& kernel;

  __device__ uint32_t nodeOf(int x, int y) const { return uint32_t(y) * kernel.target.shape.width + x + 1; }

  /// It halves the path on its way. Whichever thread's write stands, it names an ancestor.
  __device__ uint32_t rootOf(uint32_t node) const {
    volatile uint32_t* parents = kernel.parents;
    while (node != 0) {
      const uint32_t parent = parents[node];
      if (parent == node || parent == 0) return parent;
      const uint32_t grandparent = parents[parent];
      if (grandparent != parent) parents[node] = grandparent;
      node = grandparent;
    }
    return 0;
  }

  __device__ void join(uint32_t a, uint32_t b) const {
    while ((a = rootOf(a)) != (b = rootOf(b))) {
      const uint32_t child = maxOf(a, b);
      if (atomicCAS(kernel.parents + child, child, minOf(a, b)) == child) return;
    }
  }
};

/// A thread finds a column of slopes. Those at the rim of its block serve only as neighbours.
template <class T>
struct MarkPeaks {
  static constexpr int kRows = 8;
  static constexpr int kWidth = kBodyBlockWidth;
  static constexpr int kHeight = kRows * kBodyBlockHeight;

  static int2 threads(const CannyKernel& kernel) {
    return {divideRoundingUp(kernel.target.shape.width, kWidth - 2) * kBodyBlockWidth,
            divideRoundingUp(kernel.target.shape.height, kHeight - 2) * kBodyBlockHeight};
  }

  static __device__ void findSlopes(const CannyKernel& kernel, int x, int top,
                                    Slope<float> (&slopes)[kRows]) {
    const ImageShape& shape = kernel.source.shape;
    for (int turn = 0; turn < shape.channels; ++turn) {
      float samples[kRows + 2][3];
#pragma unroll
      for (int j = 0; j < kRows + 2; ++j) {
        const T* row =
            kernel.source.row<T>(clampTo(top + j - 1, 0, shape.height - 1)) + kernel.channelInTurn(turn);
#pragma unroll
        for (int i = 0; i < 3; ++i)
          samples[j][i] = __ldg(row + size_t(clampTo(x + i - 1, 0, shape.width - 1)) * shape.channels);
      }
#pragma unroll
      for (int y = 0; y < kRows; ++y)
        slopes[y].consider([&](int i, int j) { return samples[y + 1 + j][1 + i]; });
    }
  }

  static __device__ void run(const CannyKernel& kernel, int threadX, int threadY) {
    __shared__ float squares[kHeight][kWidth];
    const ImageShape& shape = kernel.target.shape;
    const auto column = int(threadIdx.x);
    const int first = int(threadIdx.y) * kRows;
    const int x = threadX / kBodyBlockWidth * (kWidth - 2) + column - 1;
    const int top = threadY / kBodyBlockHeight * (kHeight - 2) + first - 1;
    const auto inside = [&](int y) { return x >= 0 && x < shape.width && y >= 0 && y < shape.height; };
    Slope<float> slopes[kRows] = {};
    findSlopes(kernel, x, top, slopes);
#pragma unroll
    for (int y = 0; y < kRows; ++y) squares[first + y][column] = inside(top + y) ? slopes[y].square : 0;
    __syncthreads();
    if (column == 0 || column == kWidth - 1) return;
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      if (first + y == 0 || first + y == kHeight - 1 || !inside(top + y)) continue;
      float peak = 0;
      if (slopes[y].square > kernel.low)
        peak = slopes[y].peak([&](int i, int j) { return squares[first + y + j][column + i]; }, 0);
      const uint8_t mark = peak > kernel.high  ? CannyKernel::kEdge
                           : peak > kernel.low ? CannyKernel::kWeak
                                               : 0;
      kernel.target.row(top + y)[x] = mark;
      const uint32_t node = WeakTrees{kernel}.nodeOf(x, top + y);
      if (mark == CannyKernel::kWeak) kernel.parents[node] = node;
    }
  }
};

/// A thread looks for weak pixels in a word of the target, and calls `Step::take` for each.
template <class Step>
struct EachWeakPixel {
  static int2 threads(const CannyKernel& kernel) {
    return {divideRoundingUp(kernel.target.shape.width, 4), kernel.target.shape.height};
  }

  static __device__ void run(const CannyKernel& kernel, int word, int y) {
    const ImageShape& shape = kernel.target.shape;
    if (word * 4 >= shape.width || y >= shape.height) return;
    static_assert(CannyKernel::kWeak == 1 && CannyKernel::kEdge == 255);
    const uint32_t marks = kernel.target.row<uint32_t>(y)[word];
    for (uint32_t weak = marks & ~(marks >> 1) & 0x01010101; weak != 0; weak &= weak - 1) {
      const int x = word * 4 + __ffs(int(weak)) / 8;
      if (x < shape.width) Step::take(kernel, x, y);
    }
  }
};

struct JoinNeighbours {
  static __device__ void take(const CannyKernel& kernel, int x, int y) {
    const ImageShape& shape = kernel.target.shape;
    uint8_t marks[9];
    bool touchesEdge = false;
#pragma unroll
    for (int i = 0; i < 9; ++i) {
      const int column = x + i % 3 - 1;
      const int row = y + i / 3 - 1;
      const bool inside = column >= 0 && column < shape.width && row >= 0 && row < shape.height;
      marks[i] = inside ? kernel.target.row(row)[column] : 0;
      touchesEdge |= marks[i] == CannyKernel::kEdge;
    }
    const WeakTrees trees{kernel};
    if (touchesEdge) trees.join(trees.nodeOf(x, y), 0);
#pragma unroll
    for (int i = 0; i < 4; ++i) {  // The other four join this one in their turn.
      if (marks[i] == CannyKernel::kWeak)
        trees.join(trees.nodeOf(x, y), trees.nodeOf(x + i % 3 - 1, y + i / 3 - 1));
    }
  }
};

struct Decide {
  static __device__ void take(const CannyKernel& kernel, int x, int y) {
    const WeakTrees trees{kernel};
    kernel.target.row(y)[x] = trees.rootOf(trees.nodeOf(x, y)) == 0 ? CannyKernel::kEdge : 0;
  }
};

}  // namespace

void launch(Batch<CannyKernel> batch, CudaStream stream) {
  launchBySampleType<MarkPeaks>(batch, stream);
  launchBody<EachWeakPixel<JoinNeighbours>>(batch, stream);
  launchBody<EachWeakPixel<Decide>>(batch, stream);
}

}  // namespace warpix
