// The compiler vectorises these loops. Decoding the frames takes longer with any instruction set.
#include "kernels/filters/stack.hpp"

#include <vector>

#include "core/thread_pool.hpp"
#include "kernels/filters/sigma_clip.hpp"

namespace warpix {
namespace {

void forSampleRanges(ThreadPool& threads, size_t count, size_t step,
                     const std::function<void(size_t, size_t)>& body) {
  threads.forEach(divideRoundingUp(count, step),
                  [&](size_t range) { body(range * step, minOf((range + 1) * step, count)); });
}

}  // namespace

void launch(const FoldKernel& kernel, ThreadPool& threads) {
  forSampleRanges(threads, kernel.count, size_t(1) << 18, [&](size_t begin, size_t end) {
    withSampleType(kernel.type, [&]<class T>(T) { foldSamples<T>(kernel, begin, end); });
  });
}

void launch(const MeanKernel& kernel, ThreadPool& threads) {
  const ImageShape& shape = kernel.target.shape;
  const size_t samples = size_t(shape.width) * shape.channels;
  threads.forRowBands(shape, [&](int begin, int end) {
    withSampleType(shape.type, [&]<class To>(To) {
      const MeanKernel own = kernel;  // Stores cannot change a local copy.
      for (int y = begin; y < end; ++y) {
        To* means = own.target.row<To>(y);
        for (size_t i = 0, count = samples; i < count; ++i) means[i] = meanSample<To>(own, y, i);
      }
    });
  });
}

void launch(const MedianKernel& kernel, ThreadPool& threads) {
  forSampleRanges(threads, kernel.frames.shape.width, 4096, [&](size_t begin, size_t end) {
    withSampleType(kernel.frames.shape.type, [&]<class T>(T) {
      // The last run of the last frame may reach into the buffer's slack.
      constexpr int kRun = kBufferSlack / sizeof(T);
      for (size_t first = begin; first < end; first += kRun) {
        T medians[kRun];
        if (mayHaveGaps(kernel.frames.shape)) {
          findMedians<kRun, true>(kernel.frames, first, medians);
        } else {
          findMedians<kRun, false>(kernel.frames, first, medians);
        }
        memcpy(static_cast<T*>(kernel.medians) + first, medians,
               minOf<size_t>(kRun, end - first) * sizeof(T));
      }
    });
  });
}

void launch(const SigmaClipKernel& kernel, ThreadPool& threads) {
  forSampleRanges(threads, kernel.frames.shape.width, 4096, [&](size_t begin, size_t end) {
    withSampleType(kernel.frames.shape.type, [&]<class T>(T) {
      constexpr int kRun = kBufferSlack / sizeof(T);
      const SigmaClipKernel own = kernel;  // Stores cannot change a local copy.
      const size_t floats = size_t(own.frames.shape.height) * kRun;
      std::vector<float> scratch(2 * floats);
      for (size_t first = begin; first < end; first += kRun)
        clipColumns<T, kRun>(own, first, {scratch.data(), kRun}, {scratch.data() + floats, kRun});
    });
  });
}

}  // namespace warpix
