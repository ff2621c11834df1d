// An image's rows in bands that threads can filter apart. The bands depend on its shape alone.
#pragma once

#include <algorithm>

#include "formats/image/png/filter.hpp"
#include "io/numbers.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

class PngBands {
 public:
  explicit PngBands(const ImageView& image)
      : image_(image),
        rowBytes_(image.shape.rowBytes()),
        rows_(int(std::max<size_t>(1, kBandBytes / rowBytes_))),
        zeros_(rowBytes_ + kBufferSlack) {}

  size_t count() const { return divideRoundingUp(image_.shape.height, rows_); }
  /// The offset of a band among all filtered bytes. The band after the last gives their total.
  size_t offset(size_t band) const { return firstRow(band) * (rowBytes_ + 1); }
  size_t size(size_t band) const { return offset(band + 1) - offset(band); }

  /// Each row takes the filter `choose(row, samples, scratch)`, where `scratch` has room for the row.
  template <class Choose>
  void filter(size_t band, uint8_t* to, Choose&& choose) const {
    for (int y = firstRow(band); y < firstRow(band + 1); ++y, to += rowBytes_ + 1) {
      const PngRow row{rowBytes_, size_t(image_.shape.pixelBytes()),
                       y == 0 ? zeros_.data() : image_.row(y - 1)};
      const PngFilter chosen = choose(row, image_.row(y), to + 1);
      to[0] = uint8_t(chosen);
      applyPngFilter(chosen, row, image_.row(y), to + 1);
      // Filters treat high and low bytes apart, so the two can change places afterwards.
      if (image_.shape.type == SampleType::U16) swapBytes(to + 1, rowBytes_ / 2, 2);
    }
  }

 private:
  static constexpr size_t kBandBytes = size_t(256) << 10;

  int firstRow(size_t band) const { return int(std::min<size_t>(band * rows_, image_.shape.height)); }

  ImageView image_;
  size_t rowBytes_;
  int rows_;
  std::vector<uint8_t> zeros_;
};

}  // namespace warpix
