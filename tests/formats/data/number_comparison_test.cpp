#include "formats/data/number_comparison.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/error.hpp"
#include "io/zip.hpp"

namespace warpix::test {
namespace {

bool agree(const NumberDifference& found) { return found.mismatch.empty() && found.differing == 0; }

template <class T>
std::string npyFileOf(const std::vector<T>& values) {
  MemorySink sink;
  writeNpy(sink, values.data(), {values.size()});
  return sink.take();
}

NumberDifference compareNpyFiles(const std::string& golden, const std::string& actual, double tolerance = 0) {
  ByteSource first(asBytes(golden));
  ByteSource second(asBytes(actual));
  return compareArrays(first, second, tolerance);
}

NumberDifference compareNpzFiles(const std::vector<ZipMember>& golden, const std::vector<ZipMember>& actual,
                                 double tolerance = 0) {
  MemorySink first;
  MemorySink second;
  writeZip(first, golden);
  writeZip(second, actual);
  return compareArchives(asBytes(first.contents()), asBytes(second.contents()), tolerance);
}

TEST(NumberComparison, TextsMayDifferInNumbersWithinTheTolerance) {
  EXPECT_TRUE(agree(compareTexts("x,y\n1.0,2e0\n", "x,y\r\n1.1,2\r\n", true, 0.1)));
  EXPECT_TRUE(agree(compareTexts(R"({"m":[1,-0.04]})", R"({ "m": [ 1.0, 0.04 ] })", false, 0.1)));
  EXPECT_TRUE(agree(compareTexts("data: [ 1., 2.,\n   3. ]\n", "data: [ 1.,\n   2., 3.05 ]\n", false, 0.1)));
  EXPECT_TRUE(agree(compareTexts("nan inf", "nan inf", false, 0)));

  const NumberDifference found = compareTexts("1 2\n3 4\n", "1 2.5\n3 7\n", false, 1);
  EXPECT_EQ(found.total, 4);
  EXPECT_EQ(found.differing, 1);
  EXPECT_EQ(found.largest, 3);
  EXPECT_EQ(found.first, "on line 2: '7' where the golden has '4'");
  EXPECT_FALSE(agree(compareTexts("0.1", "0.10000000000000002", false, 0)));
}

TEST(NumberComparison, NoToleranceExcusesAnythingButAQuantity) {
  const std::pair<const char*, const char*> kPairs[] = {{"a1.png 5", "a2.png 5"},
                                                        {"frame-000001", "frame-000002"},
                                                        {R"({"file":"a 1"})", R"({"file":"a 2"})"},
                                                        {R"(["\" 1 "])", R"(["\" 2 "])"},
                                                        {"007", "008"},
                                                        {"9007199254740992", "9007199254740993"},
                                                        {"0", "nan"},
                                                        {"1", "inf"},
                                                        {"[1]", "[null]"},
                                                        {"[1,2]", "[1,2,3]"},
                                                        {"[1 2]", "[12]"},
                                                        {"1 2\n3\n", "1\n2 3\n"},
                                                        {"1\n", "1\n2\n"},
                                                        {"a:\n  b: 1", "a:\nb: 1"},
                                                        {"", "1"},
                                                        {"\"1", "\"2"}};
  for (const auto& [golden, actual] : kPairs) {
    EXPECT_FALSE(agree(compareTexts(golden, actual, false, 1e300))) << golden;
    EXPECT_FALSE(agree(compareTexts(actual, golden, false, 1e300))) << actual;
  }
  EXPECT_FALSE(agree(compareTexts("take 1 a.png,5", "take 2 a.png,5", true, 9)));
}

TEST(NumberComparison, ArraysAreNotRounded) {
  EXPECT_EQ(compareNpyFiles(npyFileOf<double>({1, 2}), npyFileOf<double>({1, 2 + 0x1p-50})).differing, 1);
  EXPECT_EQ(compareNpyFiles(npyFileOf<int64_t>({INT64_MIN}), npyFileOf<int64_t>({INT64_MIN + 1})).largest, 1);
  EXPECT_EQ(compareNpyFiles(npyFileOf<uint64_t>({UINT64_MAX}), npyFileOf<uint64_t>({UINT64_MAX - 2})).largest,
            2);
  EXPECT_TRUE(agree(compareNpyFiles(npyFileOf<float>({0, NAN}), npyFileOf<float>({0.1F, NAN}), 0.1)));
  EXPECT_FALSE(agree(compareNpyFiles(npyFileOf<float>({0}), npyFileOf<float>({NAN}), 1e300)));
  EXPECT_FALSE(agree(compareNpyFiles(npyFileOf<float>({1}), npyFileOf<double>({1}))));
  EXPECT_FALSE(agree(compareNpyFiles(npyFileOf<float>({1}), npyFileOf<float>({1, 1}))));
  EXPECT_FALSE(agree(compareNpyFiles(npyFileOf<float>({1}), npyFileOf<float>({1}) + "more")));
}

TEST(NumberComparison, EveryMemberOfAnArchiveCounts) {
  const ZipMember one = {"a.npy", npyFileOf<float>({1})};
  const ZipMember two = {"a.npy", npyFileOf<float>({2})};
  const ZipMember note = {"note", "1"};
  EXPECT_TRUE(agree(compareNpzFiles({one, note}, {note, two}, 1)));
  EXPECT_EQ(compareNpzFiles({one}, {two}).first, "in a.npy at (0,): 2 where the golden has 1");
  EXPECT_FALSE(agree(compareNpzFiles({one}, {one, note})));
  EXPECT_FALSE(agree(compareNpzFiles({one, note}, {one, {"note", "2"}}, 9)));
  EXPECT_THROW(compareNpzFiles({one, one}, {one, two}), Error);
}

}  // namespace
}  // namespace warpix::test
