#include "formats/data/pair_file.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "core/error.hpp"
#include "formats/data/npy.hpp"

namespace warpix {
namespace {

TEST(PairFile, GroupsRowsByTheirFile) {
  const std::vector<PairList> lists =
      parsePairFile(asBytes("file,reference_index,x1,y1,x2,y2\nb,0,1,2,3,4\n'=a,0,0,0,0,0\nb,1,5,6,7,8\n"));
  ASSERT_EQ(lists.size(), 2);
  EXPECT_EQ(lists[0].name, "b");
  EXPECT_EQ(lists[1].name, "=a");
  ASSERT_EQ(lists[0].pairs.size(), 2);
  EXPECT_EQ(lists[0].pairs[1].to.x, 7);
  EXPECT_TRUE(lists[0].matchedInImages);
}

TEST(PairFile, ATableWithoutRowsOrNamesIsOneList) {
  const std::vector<PairList> lists = parsePairFile(asBytes("x1,y1,x2,y2\n"));
  ASSERT_EQ(lists.size(), 1);
  EXPECT_FALSE(lists[0].name);
  EXPECT_FALSE(lists[0].matchedInImages);
}

TEST(PairFile, ReadsFiniteArraysOfFourColumns) {
  const auto parse = [](const std::vector<float>& values, const NpyShape& shape) {
    MemorySink sink;
    writeNpy(sink, values.data(), shape);
    return parsePairFile(asBytes(sink.contents()));
  };
  EXPECT_EQ(parse({1, 2, 3, 4}, {1, 4}).at(0).pairs.at(0).to.y, 4);
  EXPECT_THROW(parse({1, 2, 3, 4}, {2, 2}), Error);
  EXPECT_THROW(parse({1, 2, NAN, 4}, {1, 4}), Error);
}

}  // namespace
}  // namespace warpix
