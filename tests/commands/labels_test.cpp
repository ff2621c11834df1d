// The labels command, and whether labels and masks stay on their objects. The objects are found by their
// colour in the moved pictures, with no use of the records.
#include <gmock/gmock.h>

#include <cmath>
#include <set>
#include <sstream>

#include "formats/image/image_file.hpp"
#include "pipeline/inputs.hpp"
#include "tests/support/images.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::HasSubstr;

/// In pixels from the image's corner, where pixel x covers x to x + 1.
struct ObjectExtent {
  double left = 1e9, top = 1e9, right = -1e9, bottom = -1e9;

  void add(double x, double y) {
    *this = {std::min(left, x), std::min(top, y), std::max(right, x), std::max(bottom, y)};
  }
  /// How far it reaches past the other.
  double beyond(const ObjectExtent& other) const {
    return std::max({other.left - left, other.top - top, right - other.right, bottom - other.bottom});
  }
};

struct PixelSet {
  std::set<std::pair<int, int>> pixels;
  ObjectExtent extent;
  double sumX = 0, sumY = 0;

  PixelSet(const Image& picture, const std::function<bool(int, int)>& holds) {
    for (int y = 0; y < picture.height(); ++y) {
      for (int x = 0; x < picture.width(); ++x) {
        if (!holds(x, y)) continue;
        pixels.emplace(x, y);
        extent.add(x + 0.5, y + 0.5);
        sumX += x;
        sumY += y;
      }
    }
  }

  /// They may differ along their edges, but not by a shift of half a pixel.
  void expectSameAs(const PixelSet& other) const {
    std::vector<std::pair<int, int>> differing;
    std::ranges::set_symmetric_difference(pixels, other.pixels, std::back_inserter(differing));
    const auto count = double(pixels.size()), otherCount = double(other.pixels.size());
    EXPECT_LE(differing.size(), 2.5 * std::sqrt(count));
    if (count < 400) return;
    EXPECT_NEAR(sumX / count, other.sumX / otherCount, 0.4);
    EXPECT_NEAR(sumY / count, other.sumY / otherCount, 0.4);
  }
};

/// The class of data/labelled whose colour a pixel has, or -1.
int classOfColour(const Image& picture, int x, int y) {
  for (int c = 0; c < 3; ++c) {
    if (sampleAt(picture, x, y, c) - sampleAt(picture, x, y, (c + 1) % 3) > 80) return c;
  }
  return -1;
}

bool polygonHolds(const std::vector<double>& xy, double x, double y) {
  bool inside = false;
  for (size_t i = 0, j = xy.size() - 2; i < xy.size(); j = i, i += 2) {
    if ((xy[i + 1] > y) != (xy[j + 1] > y))
      inside ^= x < xy[i] + (y - xy[i + 1]) * (xy[j] - xy[i]) / (xy[j + 1] - xy[i + 1]);
  }
  return inside;
}

class LabelsCommand : public ShellTest {
 protected:
  /// The numbers of each class in a YOLO file, in pixels.
  std::map<int, std::vector<double>> readYolo(const std::string& name, const Image& picture) const {
    std::map<int, std::vector<double>> objects;
    std::istringstream lines(readText(name));
    for (std::string line; std::getline(lines, line);) {
      std::istringstream words(line);
      int number = 0;
      words >> number;
      for (double x = 0, y = 0; words >> x >> y;)
        objects[number].insert(objects[number].end(), {x * picture.width(), y * picture.height()});
    }
    return objects;
  }

  void expectOnObjects(const std::string& set, const std::string& name) const {
    const Image picture = load(set + "/images/" + name);
    const Image mask =
        readImage(pathOf(set + "/masks/" + withExtension(name, "png")), {.kind = ChannelKind::Labels});
    const auto boxes = readYolo(set + "/boxes/" + withExtension(name, "txt"), picture);
    auto polygons = readYolo(set + "/polygons/" + withExtension(name, "txt"), picture);
    for (int number = 0; number < 3; ++number) {
      SCOPED_TRACE(name + ", class " + std::to_string(number));
      const PixelSet object(picture, [&](int x, int y) { return classOfColour(picture, x, y) == number; });
      object.expectSameAs({picture, [&](int x, int y) { return sampleAt(mask, x, y) == number + 1; }});
      object.expectSameAs(
          {picture, [&](int x, int y) { return polygonHolds(polygons[number], x + 0.5, y + 0.5); }});
      if (object.pixels.empty()) continue;
      const std::vector<double>& box = boxes.at(number);
      const ObjectExtent extent{box[0] - box[2] / 2, box[1] - box[3] / 2, box[0] + box[2] / 2,
                                box[1] + box[3] / 2};
      EXPECT_LT(object.extent.beyond(extent), 0.5);
      // A crate fills its box, which therefore stays tight.
      EXPECT_TRUE(number != 0 || extent.beyond(object.extent) < 2.5) << extent.beyond(object.extent);
    }
  }

  /// What `labels` makes of one file, for a 100x50 image that `flags` transform.
  std::string moved(const std::string& flags, const std::string& name, const std::string& text) const {
    save("a.png", noiseImage({100, 50}, 1));
    writeText("in/" + name, text);
    succeed("warpix transform " + flags + " a.png -o images --json | warpix labels --each - in/" + name +
            " -o out");
    return exists("out/" + name) ? readText("out/" + name) : "";
  }
};

TEST_F(LabelsCommand, TheCommandsOfTheManualKeepEverythingOnItsObject) {
  if (shell("test -f $DATA/../docs/augmentation.md").status != 0) GTEST_SKIP() << "needs the source tree";
  succeed(
      "ln -s $DATA data; sed -n '/^```sh/,/^```$/{/^```/!p}' $DATA/../docs/augmentation.md > page.sh; bash "
      "-e "
      "page.sh");
  const std::vector<std::string> names = filesIn("out/set/images");
  ASSERT_EQ(names.size(), 12U);
  const std::map<std::string, int> classes = {{"crate", 0}, {"cone", 1}, {"kite", 2}};
  for (const std::string& name : names) {
    expectOnObjects("out/set", name);
    const Image picture = load("out/set/images/" + name);
    std::istringstream points(
        succeed("tail -n +2 out/set/points/" + withExtension(name, "csv") + " | tr , ' '").out);
    int count = 0;
    std::string word;
    for (double x = 0, y = 0; points >> word >> x >> y; ++count)
      EXPECT_EQ(classOfColour(picture, int(std::lround(x)), int(std::lround(y))), classes.at(word)) << name;
    EXPECT_GE(count, 2);
  }
  succeed(R"(awk -F, 'NR > 1 { $0 = sprintf("%s,%.0f,%.0f", $1, $2, $3) } 1' out/back/dock_2.csv |
             cmp - data/labelled/points/dock.csv)");
  EXPECT_EQ(load("out/level/field.jpg").width(), 128);
}

TEST_F(LabelsCommand, WhatAChainCutsOffLeavesMasksAndLabelsToo) {
  succeed(R"(set=$DATA/labelled
      warpix transform -m 1,0,-30,0,1,-30,0.001,0,1 --size 70x70 $set/images \
        then transform --flip h -a 20:60 --copies 2 --size 130x130 -f png -o out/images --json > moves.jsonl
      grep -q visible moves.jsonl
      warpix transform --each moves.jsonl --mask $set/masks -o out/masks
      for kind in boxes polygons; do warpix labels --each moves.jsonl $set/$kind -o out/$kind; done)");
  ASSERT_EQ(filesIn("out/images").size(), 6U);
  for (const std::string& name : filesIn("out/images")) expectOnObjects("out", name);
}

TEST_F(LabelsCommand, BoxesAndPolygonsAreClippedOrDropped) {
  EXPECT_EQ(moved("-a 90 --canvas fit", "a.txt", "3 0.2 0.3 0.1 0.4 0.87\r\n\r\n"),
            "3 0.300000 0.800000 0.400000 0.100000 0.87\n");
  EXPECT_EQ(moved("--shift 50,0", "a.txt", "0 0.5 0.5 0.2 0.2\n1 0.8 0.5 0.2 0.2\n2 0.3 0 0.7 0 0.3 0.4\n"),
            "0 0.950000 0.500000 0.100000 0.200000\n"
            "2 0.800000 0.000000 1.000000 0.000000 1.000000 0.200000 0.800000 0.400000\n");
  EXPECT_EQ(moved("--flip h", "a.txt", "0 0 0 1 0 0 1"),
            "0 1.000000 0.000000 0.000000 0.000000 1.000000 1.000000\n");
  EXPECT_EQ(moved("-m 1,0,0,0,1,0,-0.0125,0,1", "a.txt", "0 0.9 0.5 0.1 0.5"), "");
  EXPECT_EQ(moved("-a 5", "classes.txt", "cat\ndog\n"), "cat\ndog\n");
}

TEST_F(LabelsCommand, PointsKeepTheirOtherColumns) {
  EXPECT_EQ(moved("-a 90 --canvas fit", "a.csv", "Name;Y;X;Score\n\"nose, tip\";2,5;10;-3\near;;;1\n"),
            "Name,Y,X,Score\n\"nose, tip\",89,2.5,-3\near,,,1\n");
  EXPECT_EQ(moved("--shift -20,0", "a.csv", "1 2\n3 4\n"), "-19,2\n-17,4\n");
  EXPECT_EQ(moved("-m 1,0,0,0,1,0,-0.0125,0,1", "a.csv", "x,y\n40,1\n90,1\n"), "x,y\n80,2\n,\n");
  EXPECT_EQ(moved("--flip h --copies 2 -f tif", "all.csv", "file,x,y\na.png,0,1\n"),
            "file,x,y\na_0.tif,99,1\na_1.tif,99,1\n");
}

TEST_F(LabelsCommand, BadFilesAreNamedAndTheRestIsDone) {
  std::string records;
  for (const std::string name : {"good", "pixels", "short", "word", "boxes"})
    records +=
        R"({"file":")" + name + R"(.jpg","size":[9,9],"output_size":[9,9],"matrix":[1,0,0,0,1,0]})" + "\n";
  writeText("moves.jsonl", records + R"({"file":"bare.jpg","matrix":[1,0,0,0,1,0]})");
  for (const char* name : {"good", "bare", "stray"}) writeText(std::string("in/") + name + ".txt", "");
  writeText("in/pixels.txt", "0 0.5 0.5 0.1 0.1\n0 40 30 10 10\n");
  writeText("in/short.txt", "0 0.5 0.5 0.1\n");
  writeText("in/word.csv", "x,y\n1,two\n");
  writeText("in/boxes.csv", "x,y,Width,Height\n1,2,3,4\n");
  writeText("in/many.csv", "file,x,y\ngood.jpg,1,2\nother.jpg,1,2\n");
  const ShellResult result = shell("warpix labels --each moves.jsonl in -o out");
  EXPECT_EQ(result.status, 3);
  for (const char* cause :
       {"bare.txt: its record on line 6 of --each lacks size", "stray.txt: --each has no row",
        "pixels.txt: line 2: '40' is not from 0 to 1", "short.txt: line 1: it has 4 fields",
        "word.csv: line 2, column y", "boxes.csv: its columns width and height",
        "many.csv: line 3: --each has no record for other.jpg"})
    EXPECT_THAT(result.err, HasSubstr(cause));
  EXPECT_EQ(filesIn("out"), std::vector<std::string>{"good.txt"});
  expectFailure("warpix labels --each moves.jsonl in -o in", 2, "also an input");
  expectFailure("printf 'file,angle\\ngood.jpg,5\\n' | warpix labels --each - in -o out", 2,
                "give the records");
}

}  // namespace
}  // namespace warpix::test
