#include "formats/image/tiff/colours.hpp"

#include <algorithm>
#include <limits>

#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

/// Calls `visit(from, to)` with each pixel of two images of one size.
template <class From, class To, class Visitor>
void forEachPixelPair(const Image& from, Image& to, Visitor visit) {
  for (int y = 0; y < from.height(); ++y) {
    for (size_t x = 0; x < size_t(from.width()); ++x) {
      visit(from.row<From>(y) + x * from.channels(), to.row<To>(y) + x * to.channels());
    }
  }
}

template <class Visitor>
void withIntegerType(SampleType type, Visitor visit) {
  type == SampleType::U8 ? visit(uint8_t{}) : visit(uint16_t{});
}

}  // namespace

void lookUpPalette(const Image& indices, const std::vector<uint16_t>& palette, Image& page) {
  withIntegerType(indices.type(), [&]<class Index>(Index) {
    withIntegerType(page.type(), [&]<class T>(T) {
      forEachPixelPair<Index, T>(
          indices, page, [&](const Index* index, T* to) { std::copy_n(&palette[3 * *index], 3, to); });
    });
  });
}

void inksToRgb(const Image& inks, Image& page) {
  withIntegerType(page.type(), [&]<class T>(T) {
    constexpr uint32_t kWhite = std::numeric_limits<T>::max();
    forEachPixelPair<T, T>(inks, page, [&](const T* ink, T* to) {
      for (int c = 0; c < 3; ++c) to[c] = scaledLevel(kWhite - ink[c], kWhite, kWhite - ink[3]);
      if (page.channels() == 4) to[3] = ink[4];
    });
  });
}

void invertGrey(Image& page) {
  const int colours = page.shape().colourChannels();
  withIntegerType(page.type(), [&]<class T>(T) {
    forEachPixelPair<T, T>(page, page, [&](const T* from, T* to) {
      for (int c = 0; c < colours; ++c) to[c] = T(~from[c]);
    });
  });
}

}  // namespace warpix
