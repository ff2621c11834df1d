// Draws the images in data/samples: warpix-samples FOLDER
//
// The scene is a heap of overlapping discs and tiles of all sizes, which has corners and blobs at every
// scale. Each picture is rendered from that geometry, so none has passed through the warp that it tests.
#include <algorithm>

#include "core/error.hpp"
#include "formats/image/image_file.hpp"
#include "io/atomic_file.hpp"
#include "kernels/common/hash.hpp"
#include "kernels/common/matrix3.hpp"
#include "kernels/common/sample.hpp"

namespace warpix {
namespace {

using Colour = std::array<double, 4>;

struct Leaf {
  Point centre;
  double radius;
  bool round;
  Matrix3 turn;
  Colour colour;
};

/// Topmost first, over an area a little larger than 400x300.
std::vector<Leaf> scatterLeaves() {
  constexpr Colour kPalette[] = {{0.10, 0.22, 0.33}, {0.16, 0.62, 0.56}, {0.93, 0.79, 0.42},
                                 {0.96, 0.64, 0.38}, {0.85, 0.33, 0.25}, {0.97, 0.95, 0.88},
                                 {0.35, 0.30, 0.55}};
  uint64_t drawn = 0;
  const auto random = [&] { return unitInterval(hashOf(2, drawn++)); };
  std::vector<Leaf> leaves(1100);
  for (Leaf& leaf : leaves) {
    leaf = {{random() * 560 - 80, random() * 460 - 80},
            3 / (0.06 + 0.94 * random()),
            random() < 0.35,
            Matrix3::rotation(90 * random()),
            kPalette[int(random() * std::size(kPalette))]};
    const double shade = 0.7 + 0.3 * random();
    for (double& value : leaf.colour) value *= shade;
    leaf.colour[3] = 1;
  }
  std::sort(leaves.begin(), leaves.end(), [](const Leaf& a, const Leaf& b) { return a.radius < b.radius; });
  return leaves;
}

Colour sceneAt(Point point) {
  static const std::vector<Leaf> leaves = scatterLeaves();
  for (const Leaf& leaf : leaves) {
    const Point offset{(point.x - leaf.centre.x) / leaf.radius, (point.y - leaf.centre.y) / leaf.radius};
    if (offset.x * offset.x + offset.y * offset.y > 1) continue;
    const Point turned = leaf.turn.apply(offset);
    if (leaf.round || (std::abs(turned.x) < 0.8 && std::abs(turned.y) < 0.6)) return leaf.colour;
  }
  return {0.88, 0.90, 0.92, 1};
}

/// Averages 4x4 points in each pixel. With fewer than three channels, green stands for grey.
Image render(const ImageShape& shape, const std::function<Colour(Point)>& colourAt) {
  Image image(shape);
  withSampleType(shape.type, [&]<class T>(T) {
    for (size_t pixel = 0; pixel < shape.pixels(); ++pixel) {
      const int x = int(pixel % shape.width);
      const int y = int(pixel / shape.width);
      Colour mean = {};
      for (int i = 0; i < 16; ++i) {
        const Colour colour = colourAt({x + ((i & 3) - 1.5) / 4, y + ((i >> 2) - 1.5) / 4});
        for (int c = 0; c < 4; ++c) mean[c] += colour[c] / 16;
      }
      for (int c = 0; c < shape.channels; ++c) {
        image.row<T>(y)[x * shape.channels + c] =
            toSample<T>(float(mean[shape.channels == 1 ? 1 : c] * whiteOf(shape.type)));
      }
    }
  });
  return image;
}

void writeSamples(const std::string& folder) {
  ThreadPool threads(1);
  const auto write = [&](const std::string& name, const char* format, const Image& image) {
    writeFileAtomically(
        fmt::format("{}/{}.{}", folder, name, format),
        encodeImage(image, *findImageFormat(format), threads, {.quality = 90, .small = true}));
  };
  const Matrix3 viewToScene{{0.9, -0.2, 45, 0.18, 0.92, -25, 1e-4, -2e-4, 1}};
  write("scene", "png", render({400, 300, 3}, sceneAt));
  write("view", "jpg", render({400, 300, 3}, [&](Point point) { return sceneAt(viewToScene.apply(point)); }));
  write("grey16", "png", render({64, 48, 1, SampleType::U16}, sceneAt));
  write("badge", "png", render({64, 64, 4}, [](Point point) {
          Colour colour = sceneAt({point.x + 200, point.y + 100});
          colour[3] =
              (point.x - 31.5) * (point.x - 31.5) + (point.y - 31.5) * (point.y - 31.5) < 30 * 30 ? 1 : 0;
          return colour;
        }));
}

}  // namespace
}  // namespace warpix

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw warpix::UsageError("usage: warpix-samples FOLDER");
    warpix::writeSamples(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
}
