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

  /// The nodes differ. The greater is mostly a root still, so the first try looks for none.
  __device__ void join(uint32_t a, uint32_t b) const {
    do {
      const uint32_t child = maxOf(a, b);
      if (atomicCAS(kernel.parents + child, child, minOf(a, b)) == child) return;
    } while ((a = rootOf(a)) != (b = rootOf(b)));
  }
};

/// A thread takes a column of pixels, and gets what lies beside them from the neighbouring lanes. So the two
/// lanes at either end of a warp serve only as neighbours.
template <class T>
struct MarkPeaks {
  static constexpr int kRows = 7;
  static constexpr int kRim = 2;
  static constexpr int kColumns = kBodyBlockWidth - 2 * kRim;

  static int2 threads(const CannyKernel& kernel) {
    return {divideRoundingUp(kernel.target.shape.width, kColumns) * kBodyBlockWidth,
            divideRoundingUp(kernel.target.shape.height, kRows)};
  }

  static __device__ void shareWithNeighbours(float own, float (&three)[3]) {
    three[0] = __shfl_up_sync(~0U, own, 1);
    three[1] = own;
    three[2] = __shfl_down_sync(~0U, own, 1);
  }

  static __device__ void findSlopes(const CannyKernel& kernel, int x, int top,
                                    Slope<float> (&slopes)[kRows + 2]) {
    const ImageShape& shape = kernel.source.shape;
    const size_t first = size_t(clampTo(x, 0, shape.width - 1)) * shape.channels;
#pragma unroll 1
    for (int turn = 0; turn < shape.channels; ++turn) {
      const T* sample = kernel.source.row<T>(maxOf(top - 1, 0)) + first + kernel.channelInTurn(turn);
      float samples[kRows + 4][3];
#pragma unroll
      for (int j = 0; j < kRows + 4; ++j) {
        samples[j][1] = __ldg(sample);
        if (unsigned(top - 1 + j) < unsigned(shape.height - 1))
          sample =
              reinterpret_cast<const T*>(reinterpret_cast<const uint8_t*>(sample) + kernel.source.stride);
      }
#pragma unroll
      for (auto& row : samples) shareWithNeighbours(row[1], row);
#pragma unroll
      for (int y = 0; y < kRows + 2; ++y)
        slopes[y].consider([&](int i, int j) { return samples[y + 1 + j][1 + i]; });
    }
  }

  static __device__ void run(const CannyKernel& kernel, int threadX, int threadY) {
    const ImageShape& shape = kernel.target.shape;
    const auto lane = int(threadIdx.x);
    const int x = threadX / kBodyBlockWidth * kColumns + lane - kRim;
    const int top = threadY * kRows;
    if (top >= shape.height) return;
    const auto rowsInside = unsigned(x >= 0 && x < shape.width ? shape.height : 0);
    Slope<float> slopes[kRows + 2] = {};
    findSlopes(kernel, x, top - 1, slopes);
    float squares[kRows + 2][3];
#pragma unroll
    for (int y = 0; y < kRows + 2; ++y)
      shareWithNeighbours(unsigned(top - 1 + y) < rowsInside ? slopes[y].square : 0, squares[y]);
    if (lane < kRim || lane >= kRim + kColumns || rowsInside == 0) return;
    uint8_t* mark = kernel.target.row(top) + x;
    uint32_t node = WeakTrees{kernel}.nodeOf(x, top);
#pragma unroll
    for (int y = 1; y <= kRows; ++y, mark += kernel.target.stride, node += shape.width) {
      if (top + y > shape.height) return;
      const float peak = slopes[y].peak([&](int i, int j) { return squares[y + j][1 + i]; }, 0);
      const bool weak = peak > kernel.low && peak <= kernel.high;
      *mark = peak > kernel.high ? CannyKernel::kEdge : weak ? CannyKernel::kWeak : 0;
      if (weak) kernel.parents[node] = node;
    }
  }
};

/// Calls `Step::take` for each weak pixel. They are few, so a block first lists them, from a chunk a thread.
template <class Step>
struct EachWeakPixel {
  static constexpr int kChunkPixels = Chunk<uint8_t>::kSamples;
  static constexpr int kThreads = kBodyBlockWidth * kBodyBlockHeight;
  static constexpr int kBlockColumns = kBodyBlockWidth * kChunkPixels;

  static int2 threads(const CannyKernel& kernel) {
    return {divideRoundingUp(kernel.target.shape.width, kChunkPixels), kernel.target.shape.height};
  }

  /// Bit 8 * b + w stands for byte b of word w.
  static __device__ uint32_t weakBits(uint4 marks) {
    static_assert(CannyKernel::kWeak == 1 && CannyKernel::kEdge == 255);
    const auto ofWord = [](uint32_t word) { return word & ~(word >> 1) & 0x01010101; };
    return ofWord(marks.x) | ofWord(marks.y) << 1 | ofWord(marks.z) << 2 | ofWord(marks.w) << 3;
  }

  static __device__ void run(const CannyKernel& kernel, int chunk, int y) {
    __shared__ uint16_t places[kThreads * kChunkPixels];
    __shared__ int count;
    const ImageShape& shape = kernel.target.shape;
    const auto thread = int(threadIdx.y * kBodyBlockWidth + threadIdx.x);
    const bool inside = chunk * kChunkPixels < shape.width && y < shape.height;
    uint32_t weak = inside ? weakBits(kernel.target.row<uint4>(y)[chunk]) : 0;
    if (thread == 0) count = 0;
    __syncthreads();
    for (int next = weak == 0 ? 0 : atomicAdd(&count, __popc(weak)); weak != 0; weak &= weak - 1) {
      const unsigned bit = __ffs(int(weak)) - 1;
      places[next++] = uint16_t(thread * kChunkPixels + bit % 8 * 4 + bit / 8);
    }
    __syncthreads();
    for (int i = thread; i < count; i += kThreads) {
      const int x = (chunk - int(threadIdx.x)) * kChunkPixels + places[i] % kBlockColumns;
      if (x < shape.width) Step::take(kernel, x, y - int(threadIdx.y) + places[i] / kBlockColumns);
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
    // Bits 0 to 3 are the earlier neighbours, of which those that touch are joined already. The later ones
    // join this pixel in their turn. Bit 4 stands for the edges.
    const auto weak = [&](int i) { return marks[i] == CannyKernel::kWeak ? 1U << i : 0; };
    unsigned partners = weak(1) != 0 ? weak(1) : weak(2) | (weak(0) != 0 ? weak(0) : weak(3));
    if (touchesEdge) partners |= 1U << 4;
    const WeakTrees trees{kernel};
    while (partners != 0) {
      const int i = 31 - __clz(int(partners));
      partners ^= 1U << i;
      trees.join(trees.nodeOf(x, y), i == 4 ? 0 : trees.nodeOf(x + i % 3 - 1, y + i / 3 - 1));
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
