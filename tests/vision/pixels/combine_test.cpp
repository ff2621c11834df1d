#include "vision/pixels/combine.hpp"

#include <algorithm>

#include "tests/vision/pixels/pixel_suite.hpp"

namespace warpix::test {
namespace {

WARPIX_PIXEL_SUITE(PixelCombine);

/// A page's name is its partner's place.
class ListedPartners final : public Partners {
 public:
  explicit ListedPartners(const std::vector<Image>& images) : images_(images) {}

  Partner find(const Page& page) const override { return {images_[std::stoi(page.name)].shape()}; }
  std::vector<Pixels> onDevice(Stream& stream, std::span<const Page> pages) const override {
    std::vector<Pixels> copies;
    for (const Page& page : pages)
      copies.push_back({std::make_shared<Image>(stream.copyToDevice(images_[std::stoi(page.name)]))});
    return copies;
  }
  Fingerprint fingerprintOfFiles(const std::string* /*name*/) const override { return {}; }

 private:
  const std::vector<Image>& images_;
};

/// With white as 1.
double resultOfOp(CombineOp op, double a, double b) {
  const std::array results = {a + b, a - b, std::fabs(a - b),   std::min(a, b), std::max(a, b),
                              a * b, a / b, 0.75 * a + 0.25 * b};
  return results.at(size_t(op));
}

TEST_P(PixelCombine, ArithmeticSaturatesUnlessItGivesFloats) {
  std::vector<Image> images = mixedImages(false), alike = mixedImages(false, 100), greys;
  for (std::vector<Image>* list : {&images, &alike})
    std::erase_if(*list, [](const Image& image) { return image.shape().hasAlpha(); });
  greys.reserve(images.size());
  for (const Image& image : images)
    greys.push_back(noiseImage({image.width(), image.height(), 1, SampleType::U16}, 5));
  for (int number = 0; number <= int(CombineOp::Blend); ++number) {
    const auto op = CombineOp(number);
    for (const std::vector<Image>* others : {&alike, &greys}) {
      const auto depth = others == &greys ? std::optional(SampleType::F32) : std::nullopt;
      const std::vector<Image> results =
          resultsOf(Combine({op, 0.25, {}, depth}, std::make_unique<ListedPartners>(*others)), images);
      for (size_t i = 0; i < images.size(); ++i) {
        const auto share = [](const Image& image, int x, int y, int c) {
          return sampleAt(image, x, y, c % image.channels()) / whiteOf(image.type());
        };
        const double white = whiteOf(results[i].type());
        const Image errors = makeImage(
            {images[i].width(), images[i].height(), images[i].channels(), SampleType::F32,
             ChannelKind::Numbers},
            [&](int x, int y, int c) {
              double exact = resultOfOp(op, share(images[i], x, y, c), share((*others)[i], x, y, c));
              if (white != 1) exact = std::isnan(exact) ? 0 : std::clamp(exact, 0.0, 1.0);
              const double found = sampleAt(results[i], x, y, c);
              return std::isfinite(exact) ? (found - white * exact) / std::max(1.0, exact)
                                          : double(std::isfinite(found));
            });
        EXPECT_TRUE(closeTo(
            errors, [](int, int, int) { return 0; }, white == 1 ? 1e-6 : 0.5 + 3e-7 * white))
            << number << ' ' << describe(images[i].shape());
      }
    }
  }
}

TEST_P(PixelCombine, OverIsPorterAndDuffs) {
  std::vector<Image> images = mixedImages(false), tops;
  std::erase_if(images, [](const Image& image) { return image.channels() == 5; });
  tops.reserve(images.size());
  for (const Image& image : images) tops.push_back(noiseImage({image.width(), image.height(), 4}, 9));
  const std::vector<Image> results = resultsOf(
      Combine({CombineOp::Over, 1, {}, SampleType::F32}, std::make_unique<ListedPartners>(tops)), images);
  for (size_t i = 0; i < images.size(); ++i) {
    const Image& image = images[i];
    const auto expected = [&](int x, int y, int c) {
      const auto own = [&](int channel) { return sampleAt(image, x, y, channel) / whiteOf(image.type()); };
      const double top = sampleAt(tops[i], x, y, 3) / 255;
      const double under = (image.shape().hasAlpha() ? own(image.channels() - 1) : 1) * (1 - top);
      if (c == 3) return top + under;
      const double colour = own(image.channels() < 3 ? 0 : c);
      return top == 0 ? colour : (sampleAt(tops[i], x, y, c) / 255 * top + colour * under) / (top + under);
    };
    EXPECT_TRUE(closeTo(results[i], expected, 1e-5)) << describe(image.shape());
  }
}

TEST_P(PixelCombine, MasksCopyAndGapsStay) {
  const std::vector<Image> images = mixedImages(true), others = mixedImages(true, 3);
  std::vector<Image> masks;
  masks.reserve(images.size());
  for (const Image& image : images)
    masks.push_back(
        makeImage({image.width(), image.height()}, [](int x, int y, int) { return (x + y) % 3; }));
  const std::vector<Image> masked =
      resultsOf(Combine({CombineOp::Mask, 1, {1}}, std::make_unique<ListedPartners>(masks)), images);
  const std::vector<Image> sums =
      resultsOf(Combine({CombineOp::Add}, std::make_unique<ListedPartners>(others)), images);
  resultsOf(Combine({CombineOp::Blend, 0.3F}, std::make_unique<ListedPartners>(others)), images);
  for (size_t i = 0; i < images.size(); ++i) {
    const auto kept = [&](int x, int y, int c) {
      return (x + y) % 3 == 0 ? 1 : sampleAt(images[i], x, y, c);
    };
    EXPECT_TRUE(sameBytes(masked[i], makeImage(images[i].shape(), kept)));
    for (int x = 0; x < images[i].width(); ++x)
      ASSERT_EQ(std::isnan(valueAt(sums[i], x, 0, 0)),
                std::isnan(valueAt(images[i], x, 0, 0) + valueAt(others[i], x, 0, 0)));
  }
}

}  // namespace
}  // namespace warpix::test
