#include "vision/compare/slack.hpp"

#include <algorithm>
#include <cstring>

namespace warpix {
namespace {

template <class T>
bool occursNear(const T* pixel, const Image& image, int x, int y, float tolerance, int slack) {
  const size_t channels = image.channels();
  const auto tolerates = [&](T a, T b) { return sampleDistance(a, b) <= tolerance; };
  for (int row = std::max(y - slack, 0); row <= std::min(y + slack, image.height() - 1); ++row) {
    for (int column = std::max(x - slack, 0); column <= std::min(x + slack, image.width() - 1); ++column) {
      if (std::equal(pixel, pixel + channels, image.row<T>(row) + column * channels, tolerates)) return true;
    }
  }
  return false;
}

}  // namespace

Image forgiveShifts(ThreadPool& threads, const Image& golden, const Image& actual, double tolerance,
                    int slack) {
  const ImageShape& shape = actual.shape();
  const float limit = sampleTolerance(tolerance, shape.type);
  Image forgiven(shape);
  threads.forRowBands(shape, [&](int begin, int end) {
    withSampleType(shape.type, [&]<class T>(T) {
      for (int y = begin; y < end; ++y) {
        std::memcpy(forgiven.row(y), actual.row(y), shape.stride());
        if (std::memcmp(golden.row(y), actual.row(y), shape.rowBytes()) == 0) continue;
        for (int x = 0; x < shape.width; ++x) {
          const size_t at = size_t(x) * shape.channels;
          const T *expected = golden.row<T>(y) + at, *found = actual.row<T>(y) + at;
          if (occursNear(expected, actual, x, y, limit, 0)) continue;
          if (occursNear(expected, actual, x, y, limit, slack) &&
              occursNear(found, golden, x, y, limit, slack))
            std::copy_n(expected, shape.channels, forgiven.row<T>(y) + at);
        }
      }
    });
  });
  return forgiven;
}

}  // namespace warpix
