// Seeded masks, drawings and screenshots, for the tests and the benchmark.
#pragma once

#include <png.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "core/image.hpp"
#include "kernels/common/hash.hpp"

namespace warpix::test {

/// An 8-bit image, and the random numbers that decide what is painted on it.
class FlatCanvas {
 public:
  /// A colour has a byte for each channel, the first lowest.
  FlatCanvas(const ImageShape& shape, uint64_t seed, uint32_t colour) : image_(shape), seed_(seed) {
    fill(0, 0, shape.width, shape.height, colour);
  }

  int below(int end) { return int(hashOf(seed_, drawn_++) % end); }

  /// Covers `cover` 255ths of a pixel, if it is in the image.
  void paint(int x, int y, uint32_t colour, int cover = 255) {
    if (x < 0 || y < 0 || x >= image_.width() || y >= image_.height()) return;
    uint8_t* pixel = image_.row(y) + size_t(x) * image_.channels();
    for (int c = 0; c < image_.channels(); ++c, colour >>= 8)
      pixel[c] = uint8_t((cover * (colour & 255) + (255 - cover) * pixel[c]) / 255);
  }

  void fill(int left, int top, int width, int height, uint32_t colour) {
    for (int y = top; y < top + height; ++y) {
      for (int x = left; x < left + width; ++x) paint(x, y, colour);
    }
  }

  Image take() { return std::move(image_); }

 private:
  Image image_;
  uint64_t seed_;
  uint64_t drawn_ = 0;
};

constexpr int kMaskLabels = 21;

/// Overlapping blobs with wavy outlines. One channel has their labels, and more have a colour for each label.
inline Image labelMask(const ImageShape& shape, uint64_t seed, int blobs = 40) {
  FlatCanvas canvas(shape, seed, 0);
  for (int blob = 0; blob < blobs; ++blob) {
    const int label = 1 + canvas.below(kMaskLabels - 1);
    const int centreX = canvas.below(shape.width);
    const int centreY = canvas.below(shape.height);
    const int radius = 4 + canvas.below(1 + int(shape.height / std::sqrt(blobs)));
    const double wave = (1.0 + canvas.below(8)) / radius;
    for (int y = -radius; y <= radius; ++y) {
      const double half = std::sqrt(radius * radius - y * y);
      const int left = int(half * (1 + 0.3 * std::sin(wave * y + blob)));
      const int right = int(half * (1 + 0.3 * std::cos(1.7 * wave * y)));
      canvas.fill(centreX - left, centreY + y, left + right, 1,
                  shape.channels == 1 ? label : hashOf(0, label));
    }
  }
  return canvas.take();
}

/// A grid, and strokes in a few inks on white, with hard or antialiased edges.
inline Image lineDrawing(const ImageShape& shape, uint64_t seed, bool antialiased) {
  FlatCanvas canvas(shape, seed, ~0U);
  for (int x = 0; x < shape.width; x += 64) canvas.fill(x, 0, 1, shape.height, 0xFFDDDDDD);
  for (int y = 0; y < shape.height; y += 64) canvas.fill(0, y, shape.width, 1, 0xFFDDDDDD);
  for (int stroke = 0; stroke < 60; ++stroke) {
    const auto ink = uint32_t(hashOf(1, canvas.below(5))) | 0xFF000000;
    const bool steep = canvas.below(2) == 0;
    const int first = canvas.below(steep ? shape.height : shape.width);
    const int length = canvas.below(shape.width);
    const int thickness = 1 + canvas.below(3);
    int across = 256 * canvas.below(steep ? shape.width : shape.height);
    const int slope = canvas.below(513) - 256;
    for (int along = first; along < first + length; ++along, across += slope) {
      const int part = antialiased ? across & 255 : 0;
      for (int i = 0; i <= thickness; ++i) {
        const int side = (across >> 8) + i;
        canvas.paint(steep ? side : along, steep ? along : side, ink,
                     i == 0           ? 255 - part
                     : i == thickness ? part
                                      : 255);
      }
    }
  }
  return canvas.take();
}

/// A shaded title bar, a dark side panel, and lines of words in an antialiased font of random strokes.
inline Image screenshot(const ImageShape& shape, uint64_t seed) {
  constexpr int kGlyphWidth = 8, kGlyphHeight = 12, kGlyphs = 40, kBar = 32;
  FlatCanvas canvas(shape, seed, 0xFFFAFAFA);
  std::vector<std::array<std::array<int, kGlyphWidth>, kGlyphHeight>> font(kGlyphs);
  for (auto& glyph : font) {
    for (int stroke = 0; stroke < 3; ++stroke) {
      const int from = canvas.below(6 * 256), to = stroke == 0 ? from : canvas.below(6 * 256);
      const int top = canvas.below(5), bottom = 7 + canvas.below(5);
      for (int y = top; y <= bottom; ++y) {
        const int x = from + (to - from) * (y - top) / (bottom - top);
        glyph[y][x / 256] = std::max(glyph[y][x / 256], 255 - x % 256);
        glyph[y][x / 256 + 1] = std::max(glyph[y][x / 256 + 1], x % 256);
      }
    }
  }
  const int panel = shape.width / 6;
  canvas.fill(0, 0, panel, shape.height, 0xFF382C28);
  for (int x = 0; x < shape.width; ++x)
    canvas.fill(x, 0, 1, kBar, 0xFF804020 + 0x010101 * (100 * x / shape.width));
  const auto write = [&](int left, int right, int top, uint32_t ink) {
    for (; left + 10 * kGlyphWidth < right; left += kGlyphWidth) {
      const int word = canvas.below(1 + canvas.below(300));
      for (uint64_t letter = 0; letter < 2 + hashOf(word, 0) % 8; ++letter, left += kGlyphWidth) {
        const auto& glyph = font[hashOf(word, 1 + letter) % kGlyphs];
        for (int i = 0; i < kGlyphWidth * kGlyphHeight; ++i)
          canvas.paint(left + i % kGlyphWidth, top + i / kGlyphWidth, ink,
                       glyph[i / kGlyphWidth][i % kGlyphWidth]);
      }
    }
  };
  for (int top = kBar + 8; top < shape.height; top += 18) {
    write(8, canvas.below(1 + panel), top, 0xFFD0D0D0);
    write(panel + 16, shape.width - canvas.below(1 + shape.width / 2), top,
          canvas.below(4) == 0 ? 0xFFC05010 : 0xFF202020);
  }
  return canvas.take();
}

struct FlatImage {
  const char* name;
  Image image;
  /// RGBA entries, or none.
  std::vector<uint8_t> palette = {};
};

/// One of each kind.
inline std::vector<FlatImage> flatImages(int width, int height, uint64_t seed) {
  std::vector<uint8_t> palette(size_t(4) * kMaskLabels);
  for (size_t i = 0; i < palette.size(); ++i) palette[i] = i % 4 == 3 ? 255 : uint8_t(hashOf(seed, i));
  std::vector<FlatImage> images;
  images.push_back({"mask", labelMask({width, height}, seed)});
  images.push_back({"palette mask", labelMask({width, height}, seed), palette});
  images.push_back({"colour mask", labelMask({width, height, 3}, seed)});
  images.push_back({"crowded mask", labelMask({width, height}, seed, 2000), palette});
  images.push_back({"drawing", lineDrawing({width, height}, seed, false)});
  images.push_back({"antialiased drawing", lineDrawing({width, height, 3}, seed, true)});
  images.push_back({"screenshot", screenshot({width, height, 3}, seed)});
  images.push_back({"screenshot with alpha", screenshot({width, height, 4}, seed)});
  images.push_back({"grey screenshot", screenshot({width, height}, seed)});
  return images;
}

/// The size of the file that libpng writes by default for 8-bit samples.
inline size_t libpngDefaultSize(const Image& image, const std::vector<uint8_t>& palette = {}) {
  constexpr unsigned kFormats[] = {PNG_FORMAT_GRAY, PNG_FORMAT_GA, PNG_FORMAT_RGB, PNG_FORMAT_RGBA};
  png_image writer{.version = PNG_IMAGE_VERSION,
                   .width = unsigned(image.width()),
                   .height = unsigned(image.height()),
                   .format = palette.empty() ? kFormats[image.channels() - 1] : PNG_FORMAT_RGBA_COLORMAP,
                   .colormap_entries = unsigned(palette.size() / 4)};
  size_t size = 0;
  png_image_write_get_memory_size(writer, size, 0, image.row(0), int(image.shape().stride()), palette.data());
  return size;
}

}  // namespace warpix::test
