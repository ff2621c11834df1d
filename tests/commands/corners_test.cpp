#include <gmock/gmock.h>

#include "formats/data/npy.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

class CornersCommand : public ShellTest {
 protected:
  CornersCommand() {
    save("in/square.png", makeImage({32, 40, 3}, [](int x, int y, int) {
           return x >= 8 && x < 24 && y >= 8 && y < 24 ? 255 : 0;
         }));
    save("in/sub/blank.pgm", makeImage({32, 40}, [](int, int, int) { return 9; }));
  }
};

TEST_F(CornersCommand, PrintsRecordsAndNoCornersIsNoError) {
  EXPECT_EQ(
      succeed("warpix corners --method fast in/").out,
      R"({"file":"square.png","status":"ok","size":[32,40],"corners":[[8,8,2585],[23,8,2585],[8,23,2585],[23,23,2585]]})"
      "\n"
      R"({"file":"sub/blank.pgm","status":"ok","size":[32,40],"corners":[]})"
      "\n");
}

TEST_F(CornersCommand, WritesTablesArraysAndPictures) {
  succeed("warpix corners --method fast --threshold 155 --max 2 in/ -o tables/ --draw pictures/");
  EXPECT_EQ(readText("tables/square.csv"), "file,x,y,score\nsquare.png,8,8,1100\nsquare.png,23,8,1100\n");
  EXPECT_EQ(readText("tables/sub/blank.csv"), "file,x,y,score\n");
  const Image picture = load("pictures/square.png");
  EXPECT_GT(sampleAt(picture, 5, 8, 1), 128);
  EXPECT_EQ(sampleAt(picture, 5, 23, 1), 0);

  succeed("warpix corners --method fast --radius 15 in/ -f npy -o arrays/");
  ByteSource square = ByteSource::open(pathOf("arrays/square.npy"));
  EXPECT_EQ(readNpy(square).as<float>(), (std::vector<float>{8, 8, 2585}));
  ByteSource blank = ByteSource::open(pathOf("arrays/sub/blank.npy"));
  EXPECT_EQ(readNpy(blank).shape, (NpyShape{0, 3}));
}

TEST_F(CornersCommand, RegionAndSubpixel) {
  save("mask.png", makeImage({32, 40}, [](int x, int y, int) { return x > 16 && y < 16; }));
  const auto corners =
      succeed("warpix corners --subpixel --region mask.png - < in/square.png").records().at(0)["corners"];
  ASSERT_EQ(corners.size(), 1U);
  EXPECT_NEAR(corners[0][0].get<double>(), 23.5, 0.15);
  EXPECT_NEAR(corners[0][1].get<double>(), 7.5, 0.15);
}

TEST_F(CornersCommand, ARegionIsWhatIsNotBlackTransparentOrNaN) {
  save("alpha.png", makeImage({32, 40, 4}, [](int, int y, int c) { return c < 3 || y < 16 ? 255 : 0; }));
  save("nan.npy", makeImage({32, 40, 1, SampleType::F32}, [](int, int y, int) { return y < 16 ? -1 : NAN; }));
  save("faint.png", makeImage({32, 40, 3}, [](int, int y, int c) { return c == 0 && y < 16; }));
  for (const std::string mask : {"alpha.png", "nan.npy", "faint.png"}) {
    const ShellResult result = succeed("warpix corners --method fast in/square.png --region " + mask);
    EXPECT_EQ(result.records().at(0)["corners"].dump(), "[[8,8,2585],[23,8,2585]]") << mask;
  }
}

TEST_F(CornersCommand, FloatsOfAnyScaleHaveTheSameCorners) {
  const auto placesAt = [&](double white, const std::string& method) {
    save("floats.npy", makeImage({32, 40, 1, SampleType::F32}, [&](int x, int y, int) {
           return x + y == 0 ? NAN : x >= 8 && x < 24 && y >= 8 && y < 24 ? white : 0;
         }));
    auto corners =
        succeed("warpix corners floats.npy --subpixel --method " + method).records().at(0)["corners"];
    for (auto& corner : corners) corner.erase(2);
    return corners;
  };
  for (const std::string method : {"harris", "shi-tomasi"}) {
    const auto expected = placesAt(1, method);
    EXPECT_EQ(expected.size(), 4U);
    for (const double white : {0x1p-80, 0x1p-40, 0x1p-19, 0x1p24, 0x1p31, 0x1p100}) {
      EXPECT_EQ(placesAt(white, method), expected) << method << " " << white;
    }
  }
}

TEST_F(CornersCommand, ErrorsNameTheirCause) {
  save("small.png", noiseImage({5, 5}, 1));
  writeText("text.png", "no image");
  expectFailure("warpix corners --region small.png in/", 3, "square.png: it is 32x40 and the region is 5x5");
  expectFailure("warpix corners --region text.png in/", 3, "text.png: ");
  expectFailure("warpix corners --region absent.png in/", 2, "absent.png");
  expectFailure("warpix corners --region small.png in/square.png --draw small.png", 2, "small.png");
  for (const std::string flag :
       {"--quality 2", "--radius -1", "--max -1", "--threshold -1", "--method susan"}) {
    expectFailure("warpix corners in/ " + flag, 2, flag.substr(0, flag.find(' ')));
  }
}

TEST_F(CornersCommand, TheGpuGivesTheCpusBytes) {
  WARPIX_NEED_GPU();
  save("in/noise.png", noiseImage({32, 40, 3, SampleType::U16}, 2));
  save("mask.png", makeImage({32, 40}, [](int x, int, int) { return x % 7; }));
  const std::string command = "warpix corners in/ --region mask.png --subpixel --radius 2 --device ";
  EXPECT_EQ(succeed(command + "cuda").out, succeed(command + "cpu").out);
}

}  // namespace
}  // namespace warpix::test
