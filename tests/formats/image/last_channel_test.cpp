// Channels that lie where alpha would, and are something else.
#include "io/numbers.hpp"
#include "tests/formats/image/image_files.hpp"

namespace warpix::test {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;

std::string psdWord(size_t value, int size) {
  Bytes bytes;
  appendInteger(bytes, value, size, ByteOrder::Big);
  return std::string(asText(bytes));
}

std::string psdSection(const std::string& content) { return psdWord(content.size(), 4) + content; }

/// One row. `pixels` starts with the compression.
std::string psdOfRow(int mode, int planes, int width, int depth, const std::string& layers,
                     const std::string& pixels) {
  return "8BPS\0\1\0\0\0\0\0\0"s + psdWord(planes, 2) + psdWord(1, 4) + psdWord(width, 4) +
         psdWord(depth, 2) + psdWord(mode, 2) + psdSection("") + psdSection("") + psdSection(layers) + pixels;
}

TEST(LastChannel, OfAPsdIsAlphaOnlyIfItsLayersSaySo) {
  const auto file = [](const std::string& layers) {
    return psdOfRow(3, 5, 1, 8, layers, "\0\0\xCC\xD6\xFF\x33\x07"s);
  };
  const std::string none = psdSection("") + psdSection("");
  for (const std::string& layers : {""s, psdSection("\0\1"s), none + "8BIMLr16" + psdSection("\0\1\0\0"s)}) {
    EXPECT_THAT(samplesOf(decoded(file(layers))), ElementsAre(0xCC, 0xD6, 0xFF));
    EXPECT_THAT(samplesOf(decoded(file(layers), {.lastChannel = LastChannel::Alpha})),
                ElementsAre(0xCC, 0xD6, 0xFF, 0x33));
  }
  for (const std::string& layers :
       {psdSection("\xFF\xFF"), none + "8BIMLr16" + psdSection("\xFF\xFF\0\0"s),
        none + "8BIMPatt" + psdSection("ab") + "\0\0"s + "8BIMMtrn" + psdSection("")}) {
    EXPECT_THAT(samplesOf(decoded(file(layers))), ElementsAre(0, 50, 255, 0x33)) << "without the white matte";
  }
}

TEST(LastChannel, OfAGreyPsdIsASelectionInPackedRowsToo) {
  const std::string rows = "\0\1"s + "\0\5\0\2"s + "\xFF\1\1\2\3" + "\xFD\x09";
  EXPECT_THAT(samplesOf(decoded(psdOfRow(1, 2, 2, 16, "", rows))), ElementsAre(0x101, 0x203));
  EXPECT_THAT(samplesOf(decoded(psdOfRow(1, 2, 4, 8, psdSection("\xFF\xFF"), rows),
                                {.lastChannel = LastChannel::Data})),
              ElementsAre(1, 9, 1, 9, 2, 9, 3, 9));
  EXPECT_THAT(readFailure(psdOfRow(1, 2, 3, 8, "", rows)), testing::HasSubstr("longer than its row"));
}

/// Two pixels of 32 bits.
std::string tgaOfRow(char kind, char attributeBits, const std::string& pixels,
                     std::optional<char> attributesType = {}) {
  std::string file = "\0\0"s + kind + std::string(9, '\0') + "\2\0\1\0\x20"s + attributeBits + pixels;
  if (!attributesType) return file;
  return file + "\xEF\1" + std::string(492, '\0') + *attributesType + char(file.size()) +
         std::string(7, '\0') + "TRUEVISION-XFILE.\0"s;
}

TEST(LastChannel, OfATgaFollowsItsAttributes) {
  const std::string zeros = "\3\2\1\0\3\2\1\0"s;
  const std::string used = "\3\2\1\0\3\2\1\x33"s;
  for (const std::string& file :
       {tgaOfRow(2, 0, zeros), tgaOfRow(10, 0, "\x81\3\2\1\0"s), tgaOfRow(2, 8, used, 2)})
    EXPECT_THAT(samplesOf(decoded(file)), ElementsAre(1, 2, 3, 1, 2, 3));
  for (const std::string& file :
       {tgaOfRow(2, 0, used), tgaOfRow(10, 0, "\1" + used), tgaOfRow(2, 8, used, 3)})
    EXPECT_THAT(samplesOf(decoded(file)), ElementsAre(1, 2, 3, 0, 1, 2, 3, 0x33));
  EXPECT_EQ(decoded(tgaOfRow(2, 8, zeros)).channels(), 4);
  EXPECT_THAT(samplesOf(decoded(tgaOfRow(2, 8, used, 4))), ElementsAre(1, 2, 3, 0, 5, 10, 15, 0x33));
}

TEST(LastChannel, OfAPamFollowsItsTupleType) {
  const auto file = [](const std::string& type) {
    return "P7\nWIDTH 1\nHEIGHT 1\nDEPTH 2\nMAXVAL 255\n" + type + "ENDHDR\nab";
  };
  EXPECT_TRUE(decoded(file("")).shape().hasAlpha());
  EXPECT_TRUE(decoded(file("TUPLTYPE GRAYSCALE_ALPHA\n")).shape().hasAlpha());
  const Image data = decoded(file("TUPLTYPE GRAYSCALE\n"));
  EXPECT_FALSE(data.shape().hasAlpha());
  EXPECT_EQ(encodedAs("pam", data), file("TUPLTYPE GRAYSCALE\n"));
}

}  // namespace
}  // namespace warpix::test
