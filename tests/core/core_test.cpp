#include <gtest/gtest.h>

#include <atomic>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/thread_pool.hpp"
#include "kernels/common/elementary.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix::test {
namespace {

TEST(Elementary, AgreesWithTheStandardLibrary) {
  for (int step = -1000; step <= 1000; ++step) {
    const double degrees = step * 0.7309;
    const long double radians = degrees * 3.14159265358979323846L / 180;
    EXPECT_NEAR(sinCosDegrees(degrees).sine, double(std::sin(radians)), 4e-16);
    EXPECT_NEAR(sinCosDegrees(float(degrees)).cosine, double(std::cos(radians)), 2e-6);
    const auto x = double(3 * std::cos(radians));
    const auto y = double(3 * std::sin(radians));
    EXPECT_NEAR(atan2Degrees(y, x), std::atan2(y, x) * 180 / kPi, 1e-13);
    EXPECT_NEAR(atan2Degrees(float(y), float(x)), std::atan2(y, x) * 180 / kPi, 3e-5);
    EXPECT_NEAR(exponential(degrees / 2) / std::exp(degrees / 2), 1, 1e-15);
    EXPECT_NEAR(exponential(float(step) / 16) / std::exp(step / 16.0), 1, 3e-7);
    EXPECT_NEAR(logarithm(std::exp(degrees / 2)), degrees / 2, 1e-13);
  }
}

TEST(Matrices, RightAnglesAreExactAndTurnCounterClockwise) {
  EXPECT_EQ(Matrix3::rotation(90), (Matrix3{{0, 1, 0, -1, 0, 0, 0, 0, 1}}));
  EXPECT_EQ(Matrix3::rotation(-36e9 + 180), Matrix3::scale(-1, -1));
}

TEST(Matrices, OnlySingularAndNonFiniteOnesHaveNoInverse) {
  EXPECT_FALSE((Matrix3{{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9}}).inverse());
  EXPECT_FALSE(Matrix3::scale(0, 1).inverse());
  EXPECT_FALSE(Matrix3::shift(NAN, 0).inverse());
  EXPECT_FALSE(Matrix3::shift(INFINITY, 0).inverse());
  EXPECT_EQ(Matrix3::shift(5e9, 1).inverse(), Matrix3::shift(-5e9, -1));
  EXPECT_NEAR(Matrix3::scale(1e-9, 1e-9).inverse()->values[0], 1e9, 1e-3);
}

TEST(Text, NamesStayTextInJsonCsvAndOnATerminal) {
  EXPECT_EQ(jsonString("caf\xC3\xA9 \"1\"\\\n\x1B\xFF"),
            "\"caf\xC3\xA9 \\\"1\\\"\\\\\\n\\u001b\xEF\xBF\xBD\"");
  EXPECT_EQ(csvField("a.png"), "a.png");
  EXPECT_EQ(csvField("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csvField("=1+1.png"), "'=1+1.png");
  EXPECT_EQ(printable("a\x1B[2J\n\xC2\x9B\xC3\xA9\xFF"), "a\\x1b[2J\\x0a\\xc2\\x9b\xC3\xA9\\xff");
  for (const char* invalid : {"\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80", "\xE2\x82"})
    EXPECT_NE(validUtf8(invalid), invalid);
}

TEST(Text, ANumberIsTheWholeText) {
  EXPECT_EQ(parseNumber(" +1.5e2 "), 150);
  for (const char* text : {"", "1x", "1,5", "+-1", "1e999", "0x10"}) EXPECT_FALSE(parseNumber(text)) << text;
}

TEST(Threads, NestedLoopsVisitEachIndexOnce) {
  ThreadPool threads(4);
  std::vector<std::atomic<int>> visits(size_t(20) * 50);
  threads.forEach(20, [&](size_t i) { threads.forEach(50, [&](size_t j) { ++visits[i * 50 + j]; }); });
  for (const std::atomic<int>& count : visits) EXPECT_EQ(count, 1);
}

TEST(Threads, BandsCoverEachRowOnce) {
  for (const int size : {1, 3, 8}) {
    ThreadPool threads(size);
    for (const int height : {0, 1, 14, 1001}) {
      std::vector<std::atomic<int>> visits(height);
      threads.forRowBands({20000, height}, [&](int begin, int end) {
        for (int y = begin; y < end; ++y) ++visits.at(y);
      });
      for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 1) << size << " " << height;
    }
  }
}

TEST(Threads, IdleOnesJoinTheLoopOfALoneTask) {
  ThreadPool threads(3);
  std::atomic<int> arrived = 0;
  threads.forEach(1, [&](size_t) {
    threads.forEach(3, [&](size_t) {
      for (++arrived; arrived < 3;) std::this_thread::yield();
    });
  });
  EXPECT_EQ(arrived, 3);
}

TEST(Threads, AnExceptionReachesTheCaller) {
  ThreadPool threads(3);
  const auto failOnce = [](size_t i) {
    if (i == 37) throw Error("bad");
  };
  EXPECT_THROW(threads.forEach(100, failOnce), Error);
}

}  // namespace
}  // namespace warpix::test
