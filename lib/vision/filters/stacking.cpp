#include "vision/filters/stacking.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "kernels/filters/stack.hpp"
#include "vision/filters/bands.hpp"

namespace warpix {

void RunningStack::add(Image&& frame) {
  using Fold = FoldKernel::Fold;
  refuseWideLabels(frame.shape());
  if (frames_ == 0) shape_ = frame.shape();
  const NoData noData = NoData::of(shape_);
  if (frame.shape() != shape_) throw Error("it is {}, not {}", describe(frame.shape()), describe(shape_));
  if (frames_ == kMaxStackFrames) throw Error("a stack has at most {} frames", kMaxStackFrames);
  // The rows' padding is folded too, which makes an image one array.
  const size_t count = shape_.storageBytes() / bytesPerSample(shape_.type);
  if (operation_ == StackOperation::Mean) {
    if (frames_ == 0) {
      sums_ = withSampleType(shape_.type, [&]<class T>(T) { return stream_.array<FrameSum<T>>(count); });
      stream_.zero(sums_.data(), sums_.size());
    }
    if (frames_ == 0 && noData.present) {
      counts_ = stream_.array<uint32_t>(count);
      stream_.zero(counts_.data(), counts_.size());
    }
    stream_.run(FoldKernel{Fold::Sum, shape_.type, frame.row(0), sums_.data(), count, noData,
                           counts_.data<uint32_t>()});
  } else if (frames_ == 0) {
    extreme_ = std::move(frame);
  } else {
    const Fold fold = operation_ == StackOperation::Max ? Fold::Max : Fold::Min;
    stream_.run(FoldKernel{fold, shape_.type, frame.row(0), extreme_.row(0), count, noData});
  }
  ++frames_;
}

Image RunningStack::finish(SampleType meanType) {
  if (operation_ != StackOperation::Mean) return std::move(extreme_);
  Image mean = stream_.image(withDepth(shape_, meanType));
  const size_t sumsPerRow = shape_.stride() / bytesPerSample(shape_.type);
  stream_.run(
      MeanKernel{sums_.data(), sumsPerRow, shape_.type, frames_, mean.view(), counts_.data<uint32_t>()});
  return mean;
}

Image medianOfFrames(Stream& stream, const ImageShape& shape, int frames, uint64_t memoryBytes,
                     const FramePartReader& read) {
  constexpr size_t kMostPartBytes = size_t(256) << 10;
  constexpr size_t kCacheLine = 64;
  // An odd number of cache lines spreads a column of the frames over the whole cache.
  const size_t partBytes =
      (std::min<size_t>(memoryBytes / frames, kMostPartBytes) / kCacheLine | 1) * kCacheLine;
  Image median(shape);
  const Buffer medians = stream.array<uint8_t>(partBytes);
  for (size_t offset = 0; offset < shape.storageBytes(); offset += partBytes) {
    const size_t bytes = std::min(partBytes, shape.storageBytes() - offset);
    ImageShape columns{int(bytes) / bytesPerSample(shape.type), frames, 1, shape.type};
    if (mayHaveGaps(shape)) columns.setNoData(shape.noData());
    Image parts(columns);
    stream.threads().forEach(frames,
                             [&](size_t frame) { read(int(frame), offset, bytes, parts.row(int(frame))); });
    parts = stream.toDevice(std::move(parts));
    stream.run(MedianKernel{parts.view(), medians.data()});
    stream.download(median.row(0) + offset, medians.data(), bytes);
  }
  return median;
}

}  // namespace warpix
