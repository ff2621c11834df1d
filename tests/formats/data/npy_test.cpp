#include "formats/data/npy.hpp"

#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

NpyArray npyOf(const std::string& dictionary, const std::string& data = "") {
  const std::string file = "\x93NUMPY\1\0"s + char(dictionary.size()) + '\0' + dictionary + data;
  ByteSource source(asBytes(file));
  return readNpy(source);
}

NpyArray npyOfType(const std::string& type, const std::string& data) {
  return npyOf("{'descr': '" + type + "', 'fortran_order': False, 'shape': (), }", data);
}

TEST(Npy, WritesWhatNumpySaves) {
  const std::vector<double> values = {0.5, -2};
  MemorySink sink;
  writeNpy(sink, values.data(), {2});
  EXPECT_EQ(sink.contents(), "\x93NUMPY\1\0\x76\0{'descr': '<f8', 'fortran_order': False, 'shape': (2,), }"s +
                                 std::string(60, ' ') + "\n\0\0\0\0\0\0\xE0\x3F\0\0\0\0\0\0\0\xC0"s);
}

TEST(Npy, ReadsEveryNumericTypeInBothByteOrders) {
  const std::vector<std::tuple<std::string, std::string, double>> cases = {
      {"b1", "\1", 1},
      {"u1", "\xFE", 254},
      {"i1", "\xFE", -2},
      {"u2", "\xFF\xFE", 65534},
      {"i2", "\xFF\xFE", -2},
      {"u4", "\xFF\0\0\1"s, 0xFF000001},
      {"i4", "\xFF\xFF\xFF\xFE", -2},
      {"u8", "\0\0\1\0\0\0\0\2"s, 0x10000000002},
      {"i8", "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFE", -2},
      {"f2", "\xC1\0"s, -2.5},
      {"f2", "\0\1"s, 0x1p-24},
      {"f2", "\x7C\0"s, INFINITY},
      {"f4", "\xC0\x20\0\0"s, -2.5},
      {"f8", "\xC0\4\0\0\0\0\0\0"s, -2.5}};
  for (const auto& [type, bigEndian, value] : cases) {
    EXPECT_THAT(npyOfType(">" + type, bigEndian).as<double>(), ElementsAre(value)) << type;
    EXPECT_THAT(npyOfType("<" + type, {bigEndian.rbegin(), bigEndian.rend()}).as<float>(),
                ElementsAre(float(value)))
        << type;
  }
}

TEST(Npy, FortranOrderBecomesCOrder) {
  const NpyArray array = npyOf(R"({"shape":(2L,3L,2L),"fortran_order":True,"descr":"|u1"})", "agciekbhdjfl");
  EXPECT_THAT(array.shape, ElementsAre(2, 3, 2));
  EXPECT_EQ(asText(array.data), "abcdefghijkl");
}

TEST(Npy, TextGoesBothWays) {
  MemorySink sink;
  writeNpyText(sink, "sift");
  ByteSource source(asBytes(sink.contents()));
  EXPECT_EQ(readNpy(source).text(), "sift");
  EXPECT_EQ(npyOfType("|S4", "orb\0"s).text(), "orb");
  EXPECT_THROW(npyOfType("|S1", "a").as<float>(), Error);
}

TEST(Npy, RefusesWhatItCannotRead) {
  const std::string start = "{'descr': '<f4', 'fortran_order': False";
  EXPECT_THAT([] { npyOfType("<c8", "12345678"); }, failsWith("'<c8'"));
  EXPECT_THAT([] { npyOfType("|O", ""); }, failsWith("'|O'"));
  EXPECT_THAT([] { npyOf("{'descr': [('a', '<f4')]}"); }, failsWith("structured"));
  EXPECT_THAT([&] { npyOf(start + "}"); }, failsWith("damaged"));
  EXPECT_THAT([&] { npyOf(start + ", 'shape': (-1,)}"); }, failsWith("damaged"));
  EXPECT_THAT([&] { npyOf(start + ", 'shape': (4294967296, 4294967296)}"); }, failsWith("impossible"));
  EXPECT_THAT([&] { npyOf(start + ", 'shape': (1000000000000,)}"); }, failsWith("cut short"));
}

}  // namespace
}  // namespace warpix::test
