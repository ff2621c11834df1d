#include "device/slabs.hpp"

#include <gtest/gtest.h>

#include <random>
#include <set>

namespace warpix::test {
namespace {

TEST(Slabs, LiveBuffersNeverOverlapAndEmptySlabsGoBack) {
  constexpr size_t kSlabBytes = 4 << 20;
  // No byte is touched, so the slabs are only addresses.
  std::set<uint8_t*> slabs;
  uintptr_t next = kSlabBytes;
  std::map<uint8_t*, size_t> live;
  {
    Slabs cutter(
        kSlabBytes, [&](size_t bytes) { return *slabs.insert(bitCast<uint8_t*>(next += bytes)).first; },
        [&](void* slab) { EXPECT_EQ(slabs.erase(static_cast<uint8_t*>(slab)), 1U); });
    std::mt19937 random(1);
    for (int step = 0; step < 5000; ++step) {
      if (!live.empty() && random() % 2 == 0) {
        const auto victim = std::next(live.begin(), ptrdiff_t(random() % live.size()));
        cutter.release(victim->first);
        live.erase(victim);
        continue;
      }
      const size_t bytes = 1 + (random() % cutter.largestBuffer() >> random() % 20);
      const auto [buffer, isNew] = live.emplace(static_cast<uint8_t*>(cutter.allocate(bytes)), bytes);
      ASSERT_TRUE(isNew);
      ASSERT_EQ(bitCast<uintptr_t>(buffer->first) % 256, 0U);
      ASSERT_LE(buffer->first + bytes, *std::prev(slabs.upper_bound(buffer->first)) + kSlabBytes);
      ASSERT_TRUE(std::next(buffer) == live.end() || buffer->first + bytes <= std::next(buffer)->first);
      ASSERT_TRUE(buffer == live.begin() ||
                  std::prev(buffer)->first + std::prev(buffer)->second <= buffer->first);
    }
    for (const auto& [buffer, bytes] : live) cutter.release(buffer);
    EXPECT_EQ(slabs.size(), 1U);
  }
  EXPECT_TRUE(slabs.empty());
}

}  // namespace
}  // namespace warpix::test
