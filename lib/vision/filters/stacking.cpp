#include "vision/filters/stacking.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "kernels/filters/sigma_clip.hpp"
#include "kernels/filters/stack.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {
namespace {

/// Calls `visit(parts, offset)` for tables on the stream's device, of about `memoryBytes`, in which each row
/// is a frame's storage from byte `offset` on.
void forFrameParts(Stream& stream, const StoredFrames& frames, uint64_t memoryBytes,
                   const std::function<void(const Image&, size_t)>& visit) {
  constexpr size_t kMostPartBytes = size_t(256) << 10;
  constexpr size_t kCacheLine = 64;
  const ImageShape& shape = frames.shape;
  // An odd number of cache lines spreads a column of the frames over the whole cache.
  const size_t partBytes =
      (std::min<size_t>(memoryBytes / frames.count, kMostPartBytes) / kCacheLine | 1) * kCacheLine;
  for (size_t offset = 0; offset < shape.storageBytes(); offset += partBytes) {
    const size_t bytes = std::min(partBytes, shape.storageBytes() - offset);
    ImageShape columns{int(bytes) / bytesPerSample(shape.type), frames.count, 1, shape.type};
    if (mayHaveGaps(shape)) columns.setNoData(shape.noData());
    Image parts(columns);
    stream.threads().forEach(
        frames.count, [&](size_t frame) { frames.read(int(frame), offset, bytes, parts.row(int(frame))); });
    visit(stream.toDevice(std::move(parts)), offset);
  }
}

}  // namespace

void RunningStack::add(Image&& frame) {
  using Fold = FoldKernel::Fold;
  refuseWideLabels(frame.shape());
  if (frames_ == 0) shape_ = frame.shape();
  const Empties empties = Empties::of(shape_, skipEmpty_);
  if (frame.shape() != shape_) throw Error("it is {}, not {}", describe(frame.shape()), describe(shape_));
  if (frames_ == kMaxStackFrames) throw Error("a stack has at most {} frames", kMaxStackFrames);
  // The rows' padding is folded too, which makes an image one array.
  const size_t count = shape_.storageBytes() / bytesPerSample(shape_.type);
  const Fold fold = operation_ == StackOperation::Mean  ? Fold::Sum
                    : operation_ == StackOperation::Max ? Fold::Max
                                                        : Fold::Min;
  if (fold == Fold::Sum || empties.possible()) {
    if (frames_ == 0) {
      sums_ = withSampleType(shape_.type, [&]<class T>(T) { return stream_.array<FrameSum<T>>(count); });
      stream_.zero(sums_.data(), sums_.size());
    }
    if (frames_ == 0 && empties.possible()) {
      counts_ = stream_.array<uint32_t>(count);
      stream_.zero(counts_.data(), counts_.size());
    }
    stream_.run(
        FoldKernel{fold, shape_.type, frame.row(0), sums_.data(), count, empties, counts_.data<uint32_t>()});
  } else if (frames_ == 0) {
    extreme_ = std::move(frame);
  } else {
    stream_.run(FoldKernel{fold, shape_.type, frame.row(0), extreme_.row(0), count, empties});
  }
  ++frames_;
}

Image RunningStack::finish(SampleType meanType) {
  if (sums_.data() == nullptr) return std::move(extreme_);
  Image mean = stream_.image(operation_ == StackOperation::Mean ? withDepth(shape_, meanType) : shape_);
  const size_t sumsPerRow = shape_.stride() / bytesPerSample(shape_.type);
  stream_.run(
      MeanKernel{sums_.data(), sumsPerRow, shape_.type, frames_, mean.view(), counts_.data<uint32_t>()});
  return mean;
}

Image medianOfFrames(Stream& stream, const StoredFrames& frames, uint64_t memoryBytes, bool skipEmpty) {
  // Clipping all samples leaves the median.
  if (skipEmpty) return clippedMeanOfFrames(stream, frames, memoryBytes, -1, frames.shape.type);
  Image median = stream.image(frames.shape);
  forFrameParts(stream, frames, memoryBytes, [&](const Image& parts, size_t offset) {
    stream.run(MedianKernel{parts.view(), median.row(0) + offset});
  });
  return median;
}

Image clippedMeanOfFrames(Stream& stream, const StoredFrames& frames, uint64_t memoryBytes, double sigmas,
                          SampleType depth) {
  const ImageShape& shape = frames.shape;
  refuseWideLabels(shape);
  const size_t sampleBytes = bytesPerSample(shape.type);
  const size_t scratchPerByte = stream.onGpu() ? 2 * sizeof(float) / sampleBytes : 0;
  Image mean = stream.image(withDepth(shape, depth));
  forFrameParts(stream, frames, memoryBytes / (1 + scratchPerByte), [&](const Image& parts, size_t offset) {
    const Buffer scratch = stream.onGpu() ? stream.array<float>(2 * parts.shape().pixels()) : Buffer();
    stream.run(SigmaClipKernel{parts.view(), offset / sampleBytes, shape.stride() / sampleBytes,
                               Empties::of(shape, true), float(sigmas), mean.view(), scratch.data<float>()});
  });
  return mean;
}

}  // namespace warpix
