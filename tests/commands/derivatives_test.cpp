#include "formats/data/npy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class DerivativeCommands : public ShellTest {
 protected:
  DerivativeCommands() {
    save("bar.png", makeImage({6, 2}, [](int x, int, int) { return x / 2 == 1 ? 255 : 0; }));
    save("ramp.png", makeImage({9, 7, 3}, [](int x, int y, int) { return 3 * x + 4 * y; }));
  }

  NpyArray arrayIn(const std::string& name) const {
    ByteSource source = ByteSource::open(pathOf(name));
    return readNpy(source);
  }

  /// 2x + 3y + 6z - 100, as signed integers: 5 pages of 4 rows of 3.
  void saveRampVolume(const std::string& name) const {
    std::vector<int16_t> values(60);
    for (int i = 0; i < 60; ++i) values[i] = int16_t(2 * (i % 3) + 3 * (i / 3 % 4) + 6 * (i / 12) - 100);
    saveArray(name, values, {5, 4, 3});
  }

  template <class T>
  void saveArray(const std::string& name, const std::vector<T>& values, const NpyShape& shape) const {
    MemorySink sink;
    writeNpy(sink, values.data(), shape);
    writeText(name, sink.take());
  }

  std::vector<double> firstRowOf(const std::string& name) const {
    const Image image = load(name);
    std::vector<double> samples = samplesOf(image);
    samples.resize(image.width() * image.channels());
    return samples;
  }
};

using RowOfSamples = std::vector<double>;

TEST_F(DerivativeCommands, SignedValuesAreExactInFloatFormats) {
  for (const std::string name : {"x.npy", "x.tif", "x.pfm"}) {
    succeed("warpix sobel --component x bar.png -o " + name);
    EXPECT_EQ(firstRowOf(name), (RowOfSamples{0, 1020, 1020, -1020, -1020, 0})) << name;
  }
}

TEST_F(DerivativeCommands, PicturesMapARange) {
  const std::pair<std::string, RowOfSamples> cases[] = {
      {"sobel", {0, 255, 255, 255, 255, 0}},
      {"sobel --component x", {128, 255, 255, 0, 0, 128}},
      {"sobel --component x --range -2040:2040", {128, 191, 191, 64, 64, 128}},
      {"sobel --component x --range -32768:32767 --depth 16", {32768, 33788, 33788, 31748, 31748, 32768}},
      {"sobel --component direction", {128, 128, 128, 255, 255, 128}},
      {"gradient --component x --spacing 4,1", {128, 255, 255, 0, 0, 128}},
      {"magnitude", {0, 255, 255, 255, 255, 0}},
      {"magnitude --spacing 9,1 --range auto", {0, 255, 255, 255, 255, 0}},
  };
  for (const auto& [command, expected] : cases) {
    succeed("warpix " + command + " bar.png -o out.png");
    EXPECT_EQ(firstRowOf("out.png"), expected) << command;
  }
  succeed("warpix sobel --range 0:2040 bar.png -o asked.tif");
  EXPECT_EQ(firstRowOf("asked.tif"), (RowOfSamples{0, 128, 128, 128, 128, 0}));
  for (const std::string name : {"floats.pfm", "floats.hdr"}) {
    succeed("warpix sobel --range 0:2040 bar.png -o " + name);
    EXPECT_NEAR(sampleAt(load(name), 1, 0), 0.5, 0.005) << name;
  }
}

TEST_F(DerivativeCommands, FlagsChooseTheFilterAndTheBorder) {
  const std::pair<std::string, RowOfSamples> cases[] = {
      {"--scharr", {0, 4080, 4080, -4080, -4080, 0}},
      {"--size 5", {0, 12240, 8160, -8160, -12240, 0}},
      {"--size 5 --border replicate", {4080, 12240, 8160, -8160, -12240, -4080}},
      {"--border constant", {0, 765, 765, -765, -765, 0}},
  };
  for (const auto& [flags, expected] : cases) {
    succeed("warpix sobel --component x " + flags + " bar.png -o out.npy");
    EXPECT_EQ(firstRowOf("out.npy"), expected) << flags;
  }
}

TEST_F(DerivativeCommands, DefaultFormatsLetAGradientFlowIntoItsLength) {
  succeed(
      "warpix gradient ramp.png -o slopes/ && warpix sobel ramp.png -o edges/ && warpix sobel ramp.png > "
      "edges.out");
  EXPECT_EQ(arrayIn("slopes/ramp.npy").shape, (NpyShape{7, 9, 2}));
  EXPECT_EQ(load("edges/ramp.png").shape(), (ImageShape{9, 7}));
  EXPECT_TRUE(readText("edges.out").starts_with("P5"));
  succeed("warpix gradient ramp.png | warpix magnitude --field -f npy > length.npy");
  EXPECT_EQ(arrayIn("length.npy").as<float>(), std::vector<float>(63, 5));
}

TEST_F(DerivativeCommands, VectorsForEachChannelGoToNpyOnly) {
  succeed("warpix sobel --component xy --per-channel ramp.png -o pairs.npy");
  EXPECT_EQ(arrayIn("pairs.npy").shape, (NpyShape{7, 9, 3, 2}));
  expectFailure("warpix gradient --per-channel ramp.png -o pairs.tif", 3, "npy");
  EXPECT_FALSE(exists("pairs.tif"));
}

TEST_F(DerivativeCommands, NoDerivativePassesForAlpha) {
  save("logo.png", makeImage({6, 2, 4}, [](int x, int, int c) { return c == 3 && x / 2 == 1 ? 255 : 0; }));
  succeed(
      "warpix sobel --component xy logo.png -o xy.png && warpix sobel --per-channel logo.png -o each.png && "
      "warpix sobel --per-channel logo.png -o each.npy && warpix sobel --background 255 logo.png -o "
      "flat.png");
  EXPECT_EQ(load("xy.png").channels(), 3);
  EXPECT_EQ(load("each.png").channels(), 3);
  EXPECT_EQ(sampleAt(load("each.npy"), 1, 0, 3), 1020);
  EXPECT_EQ(firstRowOf("flat.png"), (RowOfSamples{0, 255, 255, 255, 255, 0}));
}

TEST_F(DerivativeCommands, AVolumeHasAThirdAxisWithItsOwnSpacing) {
  saveRampVolume("volume.npy");
  succeed("warpix gradient --volume --spacing 1,0.5,2 volume.npy -o all.npy");
  const NpyArray all = arrayIn("all.npy");
  ASSERT_EQ(all.shape, (NpyShape{5, 4, 3, 3}));
  const std::vector<float> components = all.as<float>();
  for (size_t i = 0; i < components.size(); ++i) ASSERT_EQ(components[i], (std::array{2, 6, 3}[i % 3])) << i;

  succeed(
      "warpix magnitude --volume volume.npy -o length.npy && warpix magnitude --field --volume all.npy -o "
      "field.npy");
  EXPECT_EQ(arrayIn("length.npy").shape, (NpyShape{5, 4, 3}));
  EXPECT_EQ(arrayIn("length.npy").as<float>(), std::vector<float>(60, 7));
  EXPECT_EQ(readText("field.npy"), readText("length.npy"));
}

TEST_F(DerivativeCommands, PagesOfATiffAreAVolumeOnlyOnRequest) {
  saveArray<uint16_t>("squares.npy", {0, 1, 4, 9, 16}, {5, 1, 1, 1});
  succeed(
      "warpix rotate -a 0 squares.npy -o squares.tif && warpix magnitude squares.tif -o pages.npy && "
      "warpix gradient --volume --component z squares.tif -o dz.npy && "
      "warpix magnitude --volume --range auto squares.tif -o picture.npy");
  EXPECT_EQ(arrayIn("pages.npy").as<float>(), std::vector<float>(5, 0));
  EXPECT_EQ(arrayIn("dz.npy").as<float>(), (std::vector<float>{1, 2, 4, 6, 7}));
  // One range for all pages.
  EXPECT_EQ(arrayIn("picture.npy").as<float>(), (std::vector<float>{0, 43, 128, 213, 255}));
  expectFailure("warpix magnitude --volume squares.tif -o one.png", 3, "pages");
}

TEST_F(DerivativeCommands, WrongUsageNamesTheFlag) {
  const std::pair<std::string, std::string> cases[] = {
      {"sobel --size 4", "--size"},
      {"sobel --size 5 --scharr", "--scharr"},
      {"sobel --range 5", "--range"},
      {"sobel --range 5:5", "--range"},
      {"sobel --range 0:inf", "--range"},
      {"gradient --component z", "--volume"},
      {"gradient --spacing 1,1,1", "--volume"},
      {"gradient --spacing 0,1", "--spacing"},
      {"magnitude --field --spacing 1,1", "--spacing"},
  };
  for (const auto& [command, cause] : cases)
    expectFailure("warpix " + command + " bar.png -o out.npy", 2, cause);
  expectFailure("warpix magnitude --field bar.png -o out.npy", 3, "2 or 3 channels");
  EXPECT_FALSE(exists("out.npy"));
}

TEST_F(DerivativeCommands, TheGpuWritesTheSameFiles) {
  WARPIX_NEED_GPU();
  save("in/colour.png", noiseImage({517, 203, 3}, 1));
  save("in/deep.tif", noiseImage({301, 99, 1, SampleType::U16}, 2));
  saveRampVolume("volume.npy");
  succeed(R"(for device in cpu cuda; do
               export WARPIX_DEVICE=$device
               warpix sobel in -o $device/sobel/ && warpix magnitude --range auto in -o $device/magnitude/ &&
                 warpix gradient --volume volume.npy -o $device/gradient/ || exit 1
             done
             diff -r cpu cuda)");
  EXPECT_EQ(filesIn("cuda").size(), 5);
}

}  // namespace
}  // namespace warpix::test
