#include "kernels/pixels/canny.hpp"

#include <algorithm>

#include "core/thread_pool.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/pixels/canny.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "kernels/common/pixel_access-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace warpix::HWY_NAMESPACE {

#include "kernels/pixels/canny_formulas.inl"

/// Marks the edges and weak pixels of a band, and holds three rows of each stage meanwhile.
class PeakFinder {
 public:
  explicit PeakFinder(const CannyKernel& kernel)
      : kernel_(kernel),
        width_(kernel.source.shape.width),
        pitch_(width_ + 2 * kLanes),
        rows_(pitch_ * 3 * (kFirstChannel + kernel.source.shape.channels)) {}

  void markRows(int begin, int end) {
    loadSamples(begin - 2);
    loadSamples(begin - 1);
    for (int y = begin - 1; y <= end; ++y) {
      loadSamples(y + 1);
      findSlopes(y);
      if (y > begin) mark(y - 1);
    }
  }

 private:
  enum Plane { kDx, kDy, kSquare, kFirstChannel };

  /// With room on both sides. Squares are 0 there.
  float* row(int plane, int y) { return rows_.data() + (plane * 3 + (y + 3) % 3) * pitch_ + kLanes; }

  void loadSamples(int y) {
    const ImageView source = kernel_.source;
    for (int turn = 0; turn < source.shape.channels; ++turn) {
      float* to = row(kFirstChannel + turn, y);
      const int channel = kernel_.channelInTurn(turn);
      forPixelsOfRow(width_, clampTo(y, 0, source.shape.height - 1), [&](auto pixels) HWY_ATTR {
        const auto samples = pixels.load(source, channel);
        std::memcpy(to + pixels.x, &samples, sizeof samples);
      });
      to[-1] = to[0];
      to[width_] = to[width_ - 1];
    }
  }

  void findSlopes(int y) {
    float *dx = row(kDx, y), *dy = row(kDy, y), *squares = row(kSquare, y);
    if (y < 0 || y >= kernel_.source.shape.height) return void(std::fill_n(squares, width_, 0));
    const Floats zero = hn::Zero(kFloats);
    const float* const firsts[3] = {row(kFirstChannel, y - 1), row(kFirstChannel, y),
                                    row(kFirstChannel, y + 1)};
    const ptrdiff_t width = width_, planeStep = 3 * pitch_,
                    planesEnd = planeStep * kernel_.source.shape.channels;
    for (ptrdiff_t x = 0; x < width; x += kLanes) {
      Slope<Floats> slope{zero, zero, zero};
      for (ptrdiff_t plane = 0; plane < planesEnd; plane += planeStep)
        slope.consider([&](int i, int j)
                           HWY_ATTR { return hn::LoadU(kFloats, firsts[j + 1] + plane + x + i); });
      hn::StoreU(slope.dx, kFloats, dx + x);
      hn::StoreU(slope.dy, kFloats, dy + x);
      hn::StoreU(slope.square, kFloats, squares + x);
    }
    squares[width_] = 0;
  }

  void mark(int y) {
    const float *dx = row(kDx, y), *dy = row(kDy, y);
    const float* const squares[3] = {row(kSquare, y - 1), row(kSquare, y), row(kSquare, y + 1)};
    const float low = kernel_.low, high = kernel_.high;
    uint8_t* to = kernel_.target.row(y);
    const hn::Rebind<uint8_t, decltype(kInts)> bytes;
    static_assert(kLanes <= kRowAlignment, "the last store ends in the row's padding");
    for (int x = 0, width = width_; x < width; x += kLanes) {
      const auto at = [&](int i, int j) HWY_ATTR { return hn::LoadU(kFloats, squares[j + 1] + x + i); };
      Floats marks = hn::Zero(kFloats);
      if (!hn::AllFalse(kFloats, at(0, 0) > low)) {
        const Floats peak =
            Slope<Floats>{hn::LoadU(kFloats, dx + x), hn::LoadU(kFloats, dy + x), at(0, 0)}.peak(at, marks);
        marks = choose(peak > high, PixelRun::all(CannyKernel::kEdge),
                       choose(peak > low, PixelRun::all(CannyKernel::kWeak), marks));
      }
      hn::StoreU(hn::DemoteTo(bytes, hn::ConvertTo(kInts, marks)), bytes, to + x);
    }
  }

  const CannyKernel& kernel_;
  int width_;
  ptrdiff_t pitch_;
  std::vector<float> rows_;
};

void markPeaks(const CannyKernel& kernel, int begin, int end) { PeakFinder(kernel).markRows(begin, end); }

void dropWeakPixels(uint8_t* marks, size_t count) {
  for (size_t i = 0; i < count; ++i) marks[i] = marks[i] == CannyKernel::kEdge ? CannyKernel::kEdge : 0;
}

}  // namespace warpix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace warpix {

HWY_EXPORT(markPeaks);
HWY_EXPORT(dropWeakPixels);

namespace {

/// Hysteresis, which sees only the rows from `top` to before `bottom`.
struct EdgeTracer {
  const ImageView& marks;
  int top;
  int bottom;
  std::vector<std::pair<int, int>> pending = {};

  template <class Visit>
  void forNeighbours(int x, int y, const Visit& visit) const {
    for (int row = std::max(y - 1, top); row < std::min(y + 2, bottom); ++row) {
      for (int column = std::max(x - 1, 0); column < std::min(x + 2, marks.shape.width); ++column)
        visit(column, row, marks.row(row)[column]);
    }
  }

  /// Follows every weak pixel of the row that touches an edge.
  void traceFrom(int y) {
    uint8_t* const row = marks.row(y);
    uint8_t* const end = row + marks.shape.width;
    for (uint8_t* weak = row;
         (weak = static_cast<uint8_t*>(std::memchr(weak, CannyKernel::kWeak, end - weak))); ++weak) {
      bool touches = false;
      forNeighbours(int(weak - row), y,
                    [&](int, int, uint8_t mark) { touches |= mark == CannyKernel::kEdge; });
      if (!touches) continue;
      *weak = CannyKernel::kEdge;
      for (pending.emplace_back(int(weak - row), y); !pending.empty();) {
        const std::pair<int, int> next = pending.back();
        pending.pop_back();
        forNeighbours(next.first, next.second, [&](int column, int line, uint8_t& mark) {
          if (mark != CannyKernel::kWeak) return;
          mark = CannyKernel::kEdge;
          pending.emplace_back(column, line);
        });
      }
    }
  }
};

}  // namespace

void launch(const CannyKernel& kernel, ThreadPool& threads) {
  constexpr int kBandRows = 64;
  const ImageView& marks = kernel.target;
  const int height = marks.shape.height;
  threads.forEach(divideRoundingUp(height, kBandRows), [&](size_t band) {
    EdgeTracer tracer{marks, int(band) * kBandRows, std::min(int(band + 1) * kBandRows, height)};
    HWY_DYNAMIC_DISPATCH(markPeaks)(kernel, tracer.top, tracer.bottom);
    for (int y = tracer.top; y < tracer.bottom; ++y) tracer.traceFrom(y);
  });
  EdgeTracer acrossBands{marks, 0, height};
  for (int y = kBandRows; y < height; y += kBandRows) {
    acrossBands.traceFrom(y - 1);
    acrossBands.traceFrom(y);
  }
  threads.forRowBands(marks.shape, [&](int begin, int end) {
    HWY_DYNAMIC_DISPATCH(dropWeakPixels)(marks.row(begin), marks.stride * (end - begin));
  });
}

}  // namespace warpix
#endif
