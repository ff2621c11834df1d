// Files that hold more than their decoded pages show are neither cut down nor passed as equal.
#include <map>

#include "formats/data/npy.hpp"
#include "tests/formats/image/image_files.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using namespace std::string_literals;

enum TiffTag : uint16_t {
  kTagSubfileType = 254,
  kTagWidth = 256,
  kTagHeight = 257,
  kTagBits = 258,
  kTagPhotometric = 262,
  kTagStripOffset = 273,
  kTagSamples = 277,
  kTagStripBytes = 279,
  kTagSubDirectory = 330,
  kTagExtraSamples = 338,
  kTagSampleFormat = 339,
};
using TiffTags = std::map<TiffTag, uint32_t>;

/// One row of samples. `below` are the tags of a SubIFD that shows the same row.
template <class T>
std::string tiffOfRow(const std::vector<T>& row, TiffTags tags = {},
                      const std::optional<TiffTags>& below = {}) {
  Bytes file = {'I', 'I', 42, 0, 0, 0, 0, 0};
  const auto add = [&](uint64_t value, int size) { appendInteger(file, value, size, ByteOrder::Little); };
  append(file, ByteSpan(reinterpret_cast<const uint8_t*>(row.data()), row.size() * sizeof(T)));
  const auto addDirectory = [&](TiffTags all) {
    all.emplace(kTagSamples, 1);
    all.insert({{kTagWidth, row.size() / all[kTagSamples]},
                {kTagHeight, 1},
                {kTagBits, 8 * sizeof(T)},
                {kTagPhotometric, all[kTagSamples] < 3 ? 1 : 2},
                {kTagStripOffset, 8},
                {kTagStripBytes, row.size() * sizeof(T)},
                {kTagSampleFormat, std::is_floating_point_v<T> ? 3
                                   : std::is_signed_v<T>       ? 2
                                                               : 1}});
    const auto offset = uint32_t(file.size());
    add(all.size(), 2);
    for (const auto& [tag, value] : all) {
      add(tag, 2);
      add(tag == kTagSubDirectory || tag == kTagSubfileType ? 4 : 3, 2);
      add(1, 4);
      add(value, 4);
    }
    add(0, 4);
    return offset;
  };
  if (below) tags[kTagSubDirectory] = addDirectory(*below);
  const uint32_t first = addDirectory(tags);
  std::memcpy(&file[4], &first, sizeof first);
  return std::string(asText(file));
}

class HiddenContent : public ShellTest {
 protected:
  /// What compare says against the pair: "" if it passes.
  std::string objection(const std::string& golden, const std::string& actual,
                        const std::string& flags = "") const {
    writeText("golden", golden);
    writeText("actual", actual);
    const ShellResult result = shell("warpix compare golden actual " + flags);
    EXPECT_EQ(result.status, result.out.empty() ? 0 : 1) << result.err;
    return result.out;
  }
};

TEST_F(HiddenContent, OnlyPreviewsMayLieBelowATiffPage) {
  const std::vector<uint8_t> row = {1, 2};
  EXPECT_EQ(readFailure(tiffOfRow(row, {}, TiffTags{{kTagSubfileType, 1}})), "");
  EXPECT_THAT(readFailure(tiffOfRow(row, {}, TiffTags{})), testing::HasSubstr("SubIFD"));
}

TEST_F(HiddenContent, AnUnspecifiedBandIsNotTakenForAlpha) {
  const std::vector<uint8_t> row = {1, 2, 3, 4};
  for (const uint32_t samples : {2, 4}) {
    EXPECT_FALSE(decoded(tiffOfRow(row, {{kTagSamples, samples}, {kTagExtraSamples, 0}})).shape().hasAlpha());
    EXPECT_TRUE(decoded(tiffOfRow(row, {{kTagSamples, samples}})).shape().hasAlpha());
    const Image vectors = noiseImage({3, 2, int(samples), SampleType::U8, ChannelKind::Numbers}, 1);
    EXPECT_TRUE(sameBytes(
        readImage(ByteSource(asBytes(encodedAs("tif", vectors))), {.kind = ChannelKind::Numbers}), vectors));
  }
}

TEST_F(HiddenContent, RoundingNeverHidesABreach) {
  const auto tooWide = testing::HasSubstr("too wide");
  constexpr int32_t kLarge = 1 << 30;
  const std::string large = tiffOfRow<int32_t>({kLarge, kLarge});
  const std::string moved = tiffOfRow<int32_t>({kLarge + 60, kLarge + 60});
  for (const char* flags : {"", "--tolerance 1", "--min-psnr 40", "--min-ssim 0.5"})
    EXPECT_THAT(objection(large, moved, flags), tooWide) << flags;
  EXPECT_EQ(objection(large, moved, "--tolerance 200"), "");
  EXPECT_THAT(objection(large, tiffOfRow<int32_t>({kLarge + 1000, kLarge + 60}), "--max-differing 1"),
              tooWide);
  EXPECT_NE(objection(large, tiffOfRow<int32_t>({kLarge + 300, kLarge}), "--tolerance 280"), "");
  EXPECT_EQ(objection(tiffOfRow<int32_t>({5, 6}), tiffOfRow<int32_t>({5, 7}), "--max-differing 1"), "");

  const auto array = [](const std::vector<double>& values) {
    MemorySink sink;
    writeNpy(sink, values.data(), {1, 2});
    return std::string(sink.contents());
  };
  EXPECT_THAT(objection(array({0, 1e39}), array({1e-4, 1e300}), "--min-psnr 40"), tooWide);
  EXPECT_EQ(objection(array({0, HUGE_VAL}), array({1e-4, HUGE_VAL}), "--min-psnr 40"), "");
}

TEST_F(HiddenContent, ConversionsDoNotMakeSamplesEqual) {
  for (const TiffTags& tags : {TiffTags{{kTagSamples, 4}, {kTagPhotometric, 5}},
                               TiffTags{{kTagSamples, 4}, {kTagExtraSamples, 1}}}) {
    const uint8_t last = tags.contains(kTagPhotometric) ? 255 : 100;
    const std::string golden = tiffOfRow<uint8_t>({100, 100, 100, last}, tags);
    const std::string actual = tiffOfRow<uint8_t>({200, 200, 200, last}, tags);
    EXPECT_THAT(objection(golden, actual), testing::HasSubstr("CMYK or premultiplied"));
    EXPECT_EQ(objection(golden, actual, "--tolerance 0.5"), "");
  }
  EXPECT_THAT(objection(tiffOfRow<int16_t>({7, 7}), tiffOfRow<float>({7, 7}), "--tolerance 9"),
              testing::HasSubstr("stored as f4 where the golden is i2"));
}

TEST_F(HiddenContent, PicturesAfterAJpegMustBeEqual) {
  const auto jpeg = [](unsigned seed) { return encodedAs("jpg", noiseImage({16, 16, 3}, seed)); };
  const std::string first = jpeg(1).insert(2, "\xFF\xE2\0\x08MPF\0\xFF\xD9"s);
  for (const std::string& other : {first + jpeg(3), first})
    EXPECT_THAT(objection(first + jpeg(2), other, "--tolerance 255"), testing::HasSubstr("appended"));
  EXPECT_EQ(objection(first + jpeg(2), first + "padding" + jpeg(2)), "");
  EXPECT_EQ(objection(first, jpeg(1) + "trailing data"), "");
}

}  // namespace
}  // namespace warpix::test
