#include "visualize/difference_picture.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <span>

#include "kernels/common/convert.hpp"
#include "kernels/common/value_range.hpp"
#include "vision/compare/slack.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {
namespace {

template <class T>
void markRow(const T* first, const T* second, const ImageShape& shape, float tolerance, PixelMark* marks) {
  for (int x = 0; x < shape.width; ++x, first += shape.channels, second += shape.channels) {
    float furthest = 0;
    for (int c = 0; c < shape.channels; ++c) furthest = maxOf(furthest, sampleDistance(first[c], second[c]));
    marks[x] = furthest > tolerance ? PixelMark::Differing
               : furthest > 0       ? PixelMark::Tolerated
                                    : PixelMark::Equal;
  }
}

/// Each pixel of the result has the greatest mark of those that fall into it.
Image pooledMarks(const Image& marks, int width, int height) {
  Image pooled({width, height});
  std::memset(pooled.row(0), 0, pooled.shape().storageBytes());
  std::vector<int> columns(marks.width());
  for (int x = 0; x < marks.width(); ++x) columns[x] = int(int64_t(x) * width / marks.width());
  for (int y = 0; y < marks.height(); ++y) {
    const uint8_t* from = marks.row(y);
    uint8_t* to = pooled.row(int(int64_t(y) * height / marks.height()));
    for (size_t x = 0; x < columns.size(); ++x) to[columns[x]] = std::max(to[columns[x]], from[x]);
  }
  return pooled;
}

/// `sums` spans the row and its padding. Steps of a fixed length let the compiler vectorise this.
void addRowTo(std::vector<uint32_t>& sums, const uint8_t* __restrict row) {
  uint32_t* const to = sums.data();
  for (size_t start = 0; start < sums.size(); start += kRowAlignment) {
    for (size_t i = 0; i < kRowAlignment; ++i) to[start + i] += row[start + i];
  }
}

std::array<uint8_t, 3> colourOfMark(PixelMark mark, bool nearDiffering, uint8_t luma) {
  if (mark == PixelMark::Differing) return {230, 0, 0};
  if (mark == PixelMark::Tolerated) return {255, 200, 40};
  const auto faded = uint8_t(192 + luma / 4);
  const auto tinted = uint8_t(faded - 56);
  if (mark == PixelMark::Ignored) return {tinted, uint8_t(faded - 24), 255};
  if (nearDiffering) return {255, tinted, tinted};
  return {faded, faded, faded};
}

/// Grey or colour as it is, and of other channels the first three as RGB. No-data becomes black.
Image asPicture(Image page) {
  const ImageShape shape = page.shape();
  if (shape.kind != ChannelKind::Numbers && !shape.hasNoData) return page;
  const bool bands = shape.kind == ChannelKind::Numbers && shape.channels != 1;
  Image picture = copyBands(page, 0, bands ? 3 : shape.channels);
  if (!shape.hasNoData) return picture;
  withSampleType(shape.type, [&]<class T>(T) {
    for (int y = 0; y < shape.height; ++y) {
      for (T& sample : std::span(picture.row<T>(y), size_t(shape.width) * picture.channels())) {
        if (float(sample) == shape.noData()) sample = std::numeric_limits<T>::quiet_NaN();
      }
    }
  });
  return picture;
}

}  // namespace

Image markPixels(ThreadPool& threads, const Image& first, const Image& second, double tolerance,
                 const IgnoredArea& ignored, int slack) {
  const ImageShape& shape = first.shape();
  const float limit = sampleTolerance(tolerance, shape.type);
  Image marks({shape.width, shape.height});
  threads.forRowBands(shape, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      if (std::memcmp(first.row(y), second.row(y), shape.rowBytes()) == 0) {
        std::fill_n(marks.row<PixelMark>(y), shape.width, PixelMark::Equal);
        continue;
      }
      withSampleType(shape.type, [&]<class T>(T) {
        markRow(first.row<T>(y), second.row<T>(y), shape, limit, marks.row<PixelMark>(y));
      });
    }
  });
  for (const PixelBounds& box : ignored.boxes()) {
    for (int y = box.top; y <= box.bottom; ++y)
      std::fill_n(marks.row<PixelMark>(y) + box.left, box.right - box.left + 1, PixelMark::Ignored);
  }
  if (slack == 0) return marks;
  const Image forgiven = forgiveShifts(threads, first, ignored.hideIn(second, first), tolerance, slack);
  const Image rest = markPixels(threads, first, forgiven, tolerance, ignored);
  for (int y = 0; y < shape.height; ++y) {
    for (int x = 0; x < shape.width; ++x) {
      PixelMark& mark = marks.row<PixelMark>(y)[x];
      if (mark == PixelMark::Differing) mark = std::max(rest.row<PixelMark>(y)[x], PixelMark::Tolerated);
    }
  }
  return marks;
}

Image paintMarks(ThreadPool& threads, const Image& marks, const Image& backdrop) {
  const int width = backdrop.width();
  const int height = backdrop.height();
  const Image shown = pooledMarks(marks, width, height);
  // A lone pixel is lost in a large picture, so the cell of a coarse grid that holds it is tinted.
  constexpr int kCellsPerSide = 40;
  const int cellSide = divideRoundingUp(std::max(width, height), kCellsPerSide);
  const Image cells =
      pooledMarks(shown, divideRoundingUp(width, cellSide), divideRoundingUp(height, cellSide));
  std::vector<int> cellColumns(width);
  for (int x = 0; x < width; ++x) cellColumns[x] = int(int64_t(x) * cells.width() / width);

  Image picture({width, height, 3});
  threads.forRowBands(picture.shape(), [&](int begin, int end) {
    const int channels = backdrop.channels();
    for (int y = begin; y < end; ++y) {
      const auto* rowMarks = shown.row<PixelMark>(y);
      const auto* rowCells = cells.row<PixelMark>(int(int64_t(y) * cells.height() / height));
      const uint8_t* from = backdrop.row(y);
      uint8_t* to = picture.row(y);
      for (int x = 0; x < width; ++x, from += channels) {
        const bool nearDiffering = rowCells[cellColumns[x]] == PixelMark::Differing;
        for (const uint8_t value : colourOfMark(rowMarks[x], nearDiffering, lumaOfPixel(from, channels)))
          *to++ = value;
      }
    }
  });
  return picture;
}

std::optional<Image> previewWithin(const Image& picture, int longestSide) {
  const int factor = divideRoundingUp(std::max(picture.width(), picture.height()), longestSide);
  if (factor == 1) return std::nullopt;
  const size_t channels = picture.channels();
  Image preview(
      {divideRoundingUp(picture.width(), factor), divideRoundingUp(picture.height(), factor), int(channels)});
  std::vector<uint32_t> columns(picture.shape().stride());
  for (int y = 0; y < preview.height(); ++y) {
    const int rows = std::min(factor, picture.height() - y * factor);
    std::fill(columns.begin(), columns.end(), 0);
    for (int row = 0; row < rows; ++row) addRowTo(columns, picture.row(y * factor + row));
    for (int x = 0; x < preview.width(); ++x) {
      const int width = std::min(factor, picture.width() - x * factor);
      const float share = 1 / (float(width) * float(rows));
      for (size_t c = 0; c < channels; ++c) {
        uint64_t sum = 0;
        for (int i = 0; i < width; ++i) sum += columns[(x * factor + i) * channels + c];
        preview.row(y)[x * channels + c] = toSample<uint8_t>(float(sum) * share);
      }
    }
  }
  return preview;
}

PairPictures displayable(ThreadPool& threads, PairPictures pictures) {
  Stream cpu(threads);
  ValueRange range;
  for (const float blackOrWhite : {0.0F, 1.0F}) range.add(blackOrWhite);
  for (std::optional<Image>* side : {&pictures.golden, &pictures.actual}) {
    if (*side) *side = asPicture(std::move(**side));
    if (*side && (*side)->type() == SampleType::F32) cpu.run(ValueRangeKernel{(*side)->view(), &range});
  }
  for (std::optional<Image>* side : {&pictures.golden, &pictures.actual}) {
    if (!*side || (*side)->type() == SampleType::U8) continue;
    *side = (*side)->type() == SampleType::F32
                ? mapRange(cpu, **side, range.low(), range.high(), SampleType::U8)
                : convertDepth(cpu, **side, SampleType::U8);
  }
  return pictures;
}

}  // namespace warpix
