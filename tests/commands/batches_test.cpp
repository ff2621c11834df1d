// Folders that the GPU takes in batches, and --draft, through the real executable.
#include <gmock/gmock.h>

#include "core/error.hpp"
#include "formats/image/image_file.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using Draft = ShellTest;
using GpuBatches = ShellTest;

TEST_F(Draft, DecodesAtTheSmallestScaleThatIsTwiceTheResult) {
  save("a.jpg", noiseImage({320, 160, 3}, 1));
  const auto reduced = [&](int divisor) {
    ImageReader reader(ByteSource::open(pathOf("a.jpg")), {});
    EXPECT_EQ(reader.reduceTo({320 / divisor, 160 / divisor}), divisor);
    return reader.read();
  };
  for (const auto& [width, divisor] : {std::pair{20, 8}, {22, 4}, {80, 2}, {82, 1}}) {
    save("reduced.png", reduced(divisor));
    succeed(
        fmt::format("warpix resize --draft --width {0} a.jpg -o draft.png; warpix resize --width {0} "
                    "reduced.png -o two.png",
                    width));
    EXPECT_TRUE(sameBytes(load("draft.png"), load("two.png"))) << width;
  }
}

TEST_F(Draft, TheRecordIsOfTheWholeImageAndItsMatrixIsTrue) {
  save("a.jpg", noiseImage({321, 160, 3}, 1));
  const nlohmann::json record =
      succeed("warpix resize --draft --size 10x10 a.jpg -o b.png --json").records().at(0);
  EXPECT_EQ(record["size"], nlohmann::json({321, 160}));
  // The 41 reduced pixels span 328.
  EXPECT_DOUBLE_EQ(record["matrix"][0], 10.0 / 328);
  EXPECT_DOUBLE_EQ(record["matrix"][2], (10.0 / 328 - 1) / 2);
  EXPECT_DOUBLE_EQ(record["matrix"][4], 10.0 / 160);
}

TEST_F(Draft, TheMatrixIsTrueInEveryOrientation) {
  // The middle of a bright square must land where the matrix says. Both sides end 7 pixels short of a reduced
  // one.
  Image square({321, 241});
  for (int y = 0; y < 241; ++y) {
    for (int x = 0; x < 321; ++x) square.row(y)[x] = x / 80 == 1 && y / 80 == 1 ? 255 : 0;
  }
  save("a.jpg", square);
  const auto centreOf = [](const Image& image) {
    double sums[3] = {};
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        for (int i = 0; const double factor : {x, y, 1}) sums[i++] += factor * image.row(y)[x];
      }
    }
    return Point{sums[0] / sums[2], sums[1] / sums[2]};
  };
  for (char orientation = 1; orientation <= 8; ++orientation) {
    std::string exif(
        "\xFF\xE1\0\x22"
        "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0?\0\0\0\0\0\0\0",
        36);
    exif[28] = orientation;
    writeText("b.jpg", readText("a.jpg").insert(2, exif));
    const Matrix3 matrix{succeed("warpix resize --draft --size 15x15 b.jpg -o c.png --json")
                             .records()
                             .at(0)["matrix"]
                             .get<std::array<double, 9>>()};
    const Point expected = matrix.apply(centreOf(load("b.jpg")));
    EXPECT_NEAR(centreOf(load("c.png")).x, expected.x, 0.05) << int(orientation);
    EXPECT_NEAR(centreOf(load("c.png")).y, expected.y, 0.05) << int(orientation);
  }
}

TEST_F(Draft, OtherFormatsAndLabelsAreReadInFullAndItMustComeFirst) {
  save("a.png", noiseImage({320, 160, 3}, 1));
  save("a.jpg", noiseImage({320, 160, 3}, 1));
  succeed(R"(cmp <(warpix resize --draft --width 9 a.png) <(warpix resize --width 9 a.png)
             cmp <(warpix resize --draft --mask --width 9 a.jpg) <(warpix resize --mask --width 9 a.jpg))");
  expectFailure("warpix rotate -a 1 a.jpg then resize --draft --width 9", 2, "first step");
}

TEST_F(GpuBatches, DamagedPngsGiveTheBytesAndRecordsOfTheCpu) {
  WARPIX_NEED_GPU();
  succeed("warpix resize --width 320 $DATA/samples/view.jpg -o a.png");
  const std::string whole = readText("a.png");
  constexpr size_t kAfterHeader = 33;
  for (size_t i = 0; i < 600; ++i) {
    std::string file = whole;
    // A text chunk whose checksum is wrong.
    if (i % 5 == 1) file.insert(kAfterHeader, std::string("\0\0\0\3tEXta\0b1234", 15));
    if (i % 5 == 2) file[i * 7919 % file.size()] ^= 1;
    if (i % 5 == 3) file.resize(file.size() - i / 5);
    writeText(fmt::format("in/{:03}.png", i), file);
  }
  succeed(R"(for device in cpu cuda; do
               warpix rotate -a 3 in -o out/ --json -q -j 2 --device $device >$device.json 2>$device.txt || [ $? = 3 ]
               mv out $device
             done
             diff -r cpu cuda; cmp cpu.json cuda.json; cmp cpu.txt cuda.txt
             [ $(grep -c warning cuda.json) -ge 120 ] && [ $(grep -c error cuda.json) -ge 120 ]
             warpix rotate -a 3 in/000.png -o b.png --device cuda --profile 2>&1 | grep -q 'kernel *png spans')");
}

TEST_F(GpuBatches, AMixedFolderGivesTheBytesAndRecordsOfTheCpu) {
  WARPIX_NEED_GPU();
  for (int i = 0; i < 300; ++i) {
    const std::string name = fmt::format("in/{:03}.{}", i, i % 11 == 0 ? "png" : "jpg");
    save(name, noiseImage({1 + i * 37 % 200, 1 + i * 11 % 150, i % 5 == 0 ? 1 : 3}, i));
    if (i % 17 == 0) writeText(name, readText(name).substr(0, readText(name).size() - 9));
  }
  succeed(
      R"(cp $DATA/formats/{progressive,cmyk,turned,411}.jpg in/; cp $DATA/formats/pages_and_preview.tif in/150_pages.tif
             for job in 'rotate -a -20:20 --copies 3' 'resize --draft --width 12' 'sobel -f png' 'corners' \
                        'resize --scale 0.7 --depth 16 then sobel --range auto'; do
               for device in cpu cuda; do
                 warpix $job in -o out/ --json -q -j 2 --device $device >$device.json 2>$device.txt || [ $? = 3 ]
                 mv out $device
               done
               diff -r cpu cuda; cmp cpu.json cuda.json; cmp cpu.txt cuda.txt
               [ $(ls cuda | wc -l) -gt 250 ]
               rm -r cpu cuda
             done
             warpix rotate -a 1 --canvas same in -o turned/ -q || [ $? = 3 ]
             for device in cpu cuda; do
               warpix compare in turned --json --diff d/ --device $device >$device.json || [ $? != 2 ]
               mv d $device
             done
             diff -r cpu cuda; cmp cpu.json cuda.json
             warpix stack in/001.jpg in/001.jpg in/001.jpg --device cuda | cmp - <(warpix rotate -a 0 in/001.jpg))");
}

}  // namespace
}  // namespace warpix::test
