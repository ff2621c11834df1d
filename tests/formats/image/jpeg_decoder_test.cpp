// readOnDevice() against libjpeg-turbo, which is what read() uses.
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <random>

#include "kernels/common/hash.hpp"
#include "tests/formats/image/made_jpegs.hpp"
#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

Bytes contentOfJpeg(const std::string& path) {
  ByteSource source = ByteSource::open(path);
  const ByteSpan all = source.rest();
  return {all.begin(), all.end()};
}

enum class Subject { Photograph, Flat, Noise, Patches };

Image imageShowing(Subject subject, const ImageShape& shape, unsigned seed) {
  static const Image kPhotograph = readImage(projectData("samples/view.jpg"));
  Image image(shape);
  for (int y = 0; y < shape.height; ++y) {
    const uint8_t* photographed = kPhotograph.row(int((y + seed) % kPhotograph.height()));
    for (int x = 0; x < shape.width; ++x) {
      for (int c = 0; c < shape.channels; ++c) {
        uint8_t& sample = image.row(y)[x * shape.channels + c];
        if (subject == Subject::Photograph) {
          sample = photographed[(x + 7 * seed) % kPhotograph.width() * kPhotograph.channels() + c];
        } else {
          sample = uint8_t(hashOf(seed, subject == Subject::Flat ? c : (y * shape.width + x) * 3 + c));
        }
        // Ramps, noise, and black against white.
        const int patch = subject == Subject::Patches ? (x / 20 + y / 20) % 3 : 0;
        if (patch != 0) sample = uint8_t(patch == 1 ? x * (c + 1) + y : sample % 2 * 255);
      }
    }
  }
  return image;
}

/// Gives Cr a quantiser and code tables of its own, as only extended files may.
void giveRedItsOwnTables(jpeg_compress_struct& codec, int scale) {
  std::array<unsigned, 64> quantisers{};
  for (unsigned i = 0; i < 64; ++i) quantisers.at(i) = 8 + i;
  jpeg_add_quant_table(&codec, 2, quantisers.data(), scale, FALSE);
  jpeg_component_info& red = codec.comp_info[2];
  red.quant_tbl_no = red.dc_tbl_no = red.ac_tbl_no = 2;
  codec.optimize_coding = TRUE;
}

Bytes variedJpeg(int seed) {
  // Luma's factors and chroma's.
  constexpr int kSamplings[][4] = {{2, 2, 1, 1}, {1, 1, 1, 1}, {2, 1, 1, 1}, {1, 2, 1, 1}, {4, 1, 1, 1},
                                   {2, 2, 1, 2}, {1, 2, 1, 2}, {4, 2, 1, 1}, {2, 4, 1, 1}};
  std::mt19937 random(seed);
  const auto upTo = [&](int count) { return int(random() % count); };
  const int longest = seed % 32 == 0 ? 700 : seed % 4 == 1 ? 10 : 120;
  const ImageShape shape{1 + upTo(longest), 1 + upTo(longest), upTo(6) == 0 ? 1 : 3};
  const int* sampling = kSamplings[upTo(upTo(2) == 0 ? 3 : 9)];
  const Image image = imageShowing(Subject(upTo(4)), shape, seed);
  const Bytes file = jpegOf(image, [&](jpeg_compress_struct& codec) {
    codec.err->emit_message = [](j_common_ptr, int) {};
    const int quality = upTo(8) == 0 ? 100 : 1 + upTo(100);
    jpeg_set_quality(&codec, quality, upTo(8) == 0 ? FALSE : TRUE);
    for (int c = 0; c < shape.channels; ++c) {
      codec.comp_info[c].h_samp_factor = sampling[c == 0 ? 0 : 2];
      codec.comp_info[c].v_samp_factor = sampling[c == 0 ? 1 : 3];
    }
    codec.restart_interval = upTo(3) == 0 ? 1 + upTo(upTo(2) == 0 ? 4 : 400) : 0;
    codec.optimize_coding = upTo(2) == 0 ? TRUE : FALSE;
    if (shape.channels == 3 && upTo(8) == 0) giveRedItsOwnTables(codec, 1 + upTo(500));
  });
  return upTo(2) == 0 ? file : withExifOrientation(file, uint8_t(1 + upTo(8)));
}

Bytes damagedJpeg(int seed) {
  Bytes file = variedJpeg(seed);
  std::mt19937 random(~seed);
  const auto place = file.begin() + ptrdiff_t(random() % (file.size() - 2));
  const unsigned kind = random() % 8;
  if (kind == 0) file.erase(place, file.end() - 2);
  if (kind == 1) file.erase(place);
  if (kind == 2) file.insert(place, uint8_t(random()));
  if (kind == 3) *place = uint8_t(random());
  if (kind > 3) *place ^= 1 << random() % 8;
  return file;
}

struct Verdicts {
  std::atomic<int> decoded = 0;
  std::atomic<int> refused = 0;
};

/// Asks for the size that is `divisor` times smaller.
ImageReader reducedReader(ByteSpan file, int divisor) {
  ImageReader reader(ByteSource(file), {.maxPixels = 1 << 26});
  const ImageShape whole = reader.shape();
  if (divisor > 1)
    reader.reduceTo({divideRoundingUp(whole.width, divisor), divideRoundingUp(whole.height, divisor)});
  return reader;
}

/// The files are one batch. What the device decodes, libjpeg must accept too, with the same pixels.
void compareWithLibjpeg(Stream& stream, std::span<const Bytes> files, Verdicts& verdicts, int divisor = 1) {
  std::deque<ImageReader> readers;
  std::vector<ImageReader*> batch;
  std::vector<ByteSpan> opened;
  for (const Bytes& file : files) {
    try {
      batch.push_back(&readers.emplace_back(reducedReader(file, divisor)));
      opened.emplace_back(file);
    } catch (const Error&) {
      ++verdicts.refused;
    }
  }
  std::vector<std::optional<Image>> images = readOnDevice(stream, batch);
  for (size_t i = 0; i < batch.size(); ++i) {
    std::optional<Image>& image = images[i];
    verdicts.decoded += image ? 1 : 0;
    try {
      ImageReader plain = reducedReader(opened[i], divisor);
      const Image expected = plain.read();
      EXPECT_TRUE(sameBytes(image ? stream.toHost(std::move(*image)) : batch[i]->read(), expected))
          << "file " << i << " at 1/" << divisor;
      EXPECT_EQ(batch[i]->metadata().exif, plain.metadata().exif);
      EXPECT_EQ(batch[i]->metadata().icc, plain.metadata().icc);
      EXPECT_TRUE(batch[i]->takeWarnings() == plain.takeWarnings()) << "file " << i;
    } catch (const Error& error) {
      EXPECT_FALSE(image) << "file " << i << ": " << error.what();
      ++verdicts.refused;
    }
  }
}

class JpegOnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!onGpu()) return;
    WARPIX_NEED_GPU();
  }

  static bool onGpu() { return GetParam() == "cuda"; }
  Stream newStream() { return Stream(oneThread_, onGpu() ? openGpuQueue(0) : nullptr); }

  /// How many of the files, as one batch, the device decodes.
  int countDecoded(const std::vector<Bytes>& files, int divisor = 1) {
    Stream stream = newStream();
    Verdicts verdicts;
    compareWithLibjpeg(stream, files, verdicts, divisor);
    return verdicts.decoded;
  }

  /// Several threads, each with its own stream, take the seeds in batches.
  void compareMany(int count, Bytes (*make)(int), bool reduced, Verdicts& verdicts) {
    constexpr int kBatch = 25;
    std::atomic<int> next = 0;
    ThreadPool threads(onGpu() ? ThreadPool::usableCores() : 2);
    threads.runWorkers(threads.size(), [&] {
      Stream stream = newStream();
      for (int first = 0; (first = next.fetch_add(kBatch)) < count;) {
        SCOPED_TRACE(testing::Message() << "from seed " << first);
        std::vector<Bytes> files;
        for (int seed = first; seed < first + kBatch; ++seed) files.push_back(make(seed));
        compareWithLibjpeg(stream, files, verdicts, reduced ? 2 << first / kBatch % 3 : 1);
      }
    });
    RecordProperty("decoded", verdicts.decoded);
    RecordProperty("refused", verdicts.refused);
  }

  static int manyFiles() { return onGpu() ? 10'000 : 600; }

 private:
  ThreadPool oneThread_{1};
};

INSTANTIATE_TEST_SUITE_P(, JpegOnDevice, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(JpegOnDevice, GeneratedFilesGiveLibjpegsPixels) {
  Verdicts verdicts;
  compareMany(manyFiles(), variedJpeg, false, verdicts);
  EXPECT_GE(verdicts.decoded, manyFiles() * 99 / 100);
  EXPECT_EQ(verdicts.refused, 0);
}

TEST_P(JpegOnDevice, ReducedFilesGiveLibjpegsPixels) {
  Verdicts verdicts;
  compareMany(manyFiles(), variedJpeg, true, verdicts);
  EXPECT_GE(verdicts.decoded, manyFiles() * 99 / 100);
}

TEST_P(JpegOnDevice, NoDamageIsHidden) {
  Verdicts verdicts;
  compareMany(manyFiles(), damagedJpeg, false, verdicts);
  EXPECT_GT(verdicts.decoded, manyFiles() / 10);
  EXPECT_GT(verdicts.refused, manyFiles() / 3);
}

TEST_P(JpegOnDevice, NoDamageIsHiddenByReducing) {
  Verdicts verdicts;
  compareMany(manyFiles() / 2, damagedJpeg, true, verdicts);
  EXPECT_GT(verdicts.decoded, manyFiles() / 20);
  EXPECT_GT(verdicts.refused, manyFiles() / 6);
}

TEST(ReducedJpeg, GivesLibjpegsPixelsWarningsAndErrors) {
  ThreadPool thread(1);
  const auto outcomeOf = [](const Bytes& file, int divisor, ThreadPool* threads) {
    try {
      ImageReader reader = reducedReader(file, divisor);
      Image page = reader.read(threads);
      return std::pair(std::move(page), std::to_string(reader.takeWarnings().size()));
    } catch (const Error& error) {
      return std::pair(noiseImage({1, 1}, 1), std::string(error.what()));
    }
  };
  for (int seed = 0; seed < 1200; ++seed) {
    const Bytes file = seed < 500 ? variedJpeg(seed) : damagedJpeg(seed);
    const int divisor = seed % 3 == 0 ? 8 : 4;
    const auto [page, remark] = outcomeOf(file, divisor, &thread);
    const auto [expected, expectedRemark] = outcomeOf(file, divisor, nullptr);
    EXPECT_EQ(remark, expectedRemark) << seed;
    EXPECT_TRUE(sameBytes(page, expected)) << seed;
  }
}

TEST_P(JpegOnDevice, BadFilesCostTheirBatchNothing) {
  std::vector<Bytes> files(40);
  for (int seed = 0; seed < 40; ++seed) files[seed] = damagedJpeg(seed);
  const int survivors = countDecoded(files);
  for (int seed = 0; seed < 40; ++seed) files.insert(files.begin() + 2 * seed, variedJpeg(seed));
  EXPECT_EQ(countDecoded(files), survivors + 40);
  for (const int divisor : {2, 4, 8}) EXPECT_GE(countDecoded(files, divisor), 40);
}

TEST_P(JpegOnDevice, LargeFilesSpanManySequences) {
  const Image image = imageShowing(Subject::Photograph, {1500, 1100, 3}, 1);
  std::vector<Bytes> files;
  for (const int interval : {0, 1, 2000}) {
    files.push_back(jpegOf(image, [&](jpeg_compress_struct& codec) {
      jpeg_set_quality(&codec, 95, TRUE);
      codec.restart_interval = interval;
    }));
  }
  EXPECT_GT(files[0].size(), 200'000U);
  for (const int divisor : {1, 4}) EXPECT_EQ(countDecoded(files, divisor), 3);
}

TEST_P(JpegOnDevice, FlatAreasAreCrossedAtOnce) {
  // Each flat area is longer than the rounds could cross step by step.
  Image image = imageShowing(Subject::Flat, {2000, 1700, 3}, 1);
  const Image inset = imageShowing(Subject::Photograph, {300, 100, 3}, 1);
  for (int y = 0; y < inset.height(); ++y)
    std::copy_n(inset.row(y), inset.shape().rowBytes(), image.row(100 + y));
  std::vector<Bytes> files;
  for (const auto& [step, optimised] : {std::pair{2, FALSE}, {1, FALSE}, {2, TRUE}, {1, TRUE}}) {
    files.push_back(jpegOf(image, [&, step = step, optimised = optimised](jpeg_compress_struct& codec) {
      codec.comp_info->h_samp_factor = codec.comp_info->v_samp_factor = step;
      codec.optimize_coding = optimised;
    }));
  }
  for (const Bytes& file : files) EXPECT_EQ(countDecoded({file}, 8), 1) << file.size();
}

TEST_P(JpegOnDevice, AScanThatDoesNotSynchroniseIsLeftToTheHost) {
  // With one pair of tables for all components, nothing tells a walk which block of the MCU it is in.
  const Bytes file = jpegOf(imageShowing(Subject::Noise, {640, 480, 3}, 1), [](jpeg_compress_struct& codec) {
    for (int c = 1; c < 3; ++c) codec.comp_info[c].dc_tbl_no = codec.comp_info[c].ac_tbl_no = 0;
  });
  EXPECT_EQ(countDecoded({file}), 0);
}

TEST_P(JpegOnDevice, BlocksThatMightOverflowAreLeftToTheHost) {
  std::mt19937 random(1);
  std::vector<Bytes> files;
  for (int i = 0; i < 400; ++i) {
    std::array<int16_t, 64> block{};
    const int quantiser = 1 + int(random() % 8);
    for (int count = 1 + i % 12; count > 0; --count)
      block.at(random() % 64) = int16_t((int(random() % 2047) - 1023) / int(1 + random() % quantiser));
    files.push_back(jpegOfBlock(block, quantiser));
  }
  for (const int divisor : {1, 2, 4}) {
    const int decoded = countDecoded(files, divisor);
    EXPECT_GT(decoded, 50);
    EXPECT_LT(decoded, 350);
  }
  // Each of these is possible alone.
  std::array<int16_t, 64> block{};
  std::fill_n(block.begin(), 8, 900);
  EXPECT_EQ(countDecoded({jpegOfBlock(block, 1)}), 0);
}

TEST_P(JpegOnDevice, CutFilesAndRunsOfFramesAreLeftToTheHost) {
  const Bytes file = jpegOf(imageShowing(Subject::Patches, {32, 32, 3}, 1),
                            [](jpeg_compress_struct& codec) { codec.restart_interval = 3; });
  std::vector<Bytes> files = {file};
  files[0].insert(files[0].end(), file.begin(), file.end());
  for (size_t size = asText(file).find("\xFF\xDA") + 14; size < file.size() - 2; ++size) {
    Bytes cut(file.begin(), file.begin() + ptrdiff_t(size));
    files.push_back(cut);
    cut.insert(cut.end(), file.end() - 2, file.end());
    files.push_back(cut);
  }
  EXPECT_EQ(countDecoded(files), 0);
  EXPECT_EQ(countDecoded({file}), 1);
}

TEST_P(JpegOnDevice, OtherKindsOfFileAreLeftToTheHost) {
  for (const char* name : {"cmyk.jpg", "progressive.jpg", "palette.png"}) {
    const Bytes file = contentOfJpeg(projectData("formats/") + name);
    EXPECT_FALSE(ImageReader(ByteSource(file), {}).deviceDecoding()) << name;
    EXPECT_EQ(countDecoded({file}), 0) << name;
  }
  EXPECT_EQ(countDecoded({}), 0);
}

TEST_P(JpegOnDevice, TheReadersOptionsHoldAndItsPageIsRead) {
  const Bytes file = withExifOrientation(jpegOf(imageShowing(Subject::Patches, {40, 50, 3}, 1)), 6);
  const ReadOptions options{.applyOrientation = false, .kind = ChannelKind::Labels};
  ImageReader reader(ByteSource(file), options);
  EXPECT_TRUE(reader.deviceDecoding());
  Stream stream = newStream();
  std::optional<Image> image = std::move(readOnDevice(stream, std::array{&reader})[0]);
  if (!image) FAIL() << "the file was left to the host";
  EXPECT_EQ(image->shape(), (ImageShape{40, 50, 3, SampleType::U8, ChannelKind::Labels}));
  EXPECT_TRUE(sameBytes(stream.toHost(std::move(*image)), readImage(ByteSource(file), options)));
  EXPECT_FALSE(readOnDevice(stream, std::array{&reader})[0]);
  EXPECT_THROW(reader.read(), Error);
}

TEST_P(JpegOnDevice, PublicFilesGiveLibjpegsPixels) {
  WARPIX_NEED_PUBLIC_DATA("photos");
  std::vector<Bytes> files;
  int baseline = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(publicData(""))) {
    if (entry.path().extension() != ".jpg" || entry.path().stem() == "12bit") continue;
    const Bytes& file = files.emplace_back(contentOfJpeg(entry.path()));
    baseline += ImageReader(ByteSource(file), {}).deviceDecoding() ? 1 : 0;
  }
  EXPECT_GT(baseline, 0);
  for (const int divisor : {1, 2}) EXPECT_EQ(countDecoded(files, divisor), baseline);
}

TEST(ReducedJpeg, StaysAtLeastTheUprightSizeAskedFor) {
  const Bytes file = withExifOrientation(jpegOf(imageShowing(Subject::Flat, {161, 80, 3}, 1)), 6);
  const auto expectReduced = [&](Size least, int divisor, Size size) {
    ImageReader reader(ByteSource(file), {});
    EXPECT_EQ(reader.reduceTo(least), divisor);
    EXPECT_EQ(reader.shape(), (ImageShape{size.width, size.height, 3}));
    EXPECT_EQ(reader.read().shape(), (ImageShape{size.width, size.height, 3}));
  };
  expectReduced({1, 1}, 8, {10, 21});
  expectReduced({10, 21}, 8, {10, 21});
  expectReduced({10, 22}, 4, {20, 41});
  expectReduced({21, 1}, 2, {40, 81});
  expectReduced({41, 1}, 1, {80, 161});
  expectReduced({500, 500}, 1, {80, 161});
  EXPECT_EQ(ImageReader(ByteSource::open(projectData("formats/palette.png")), {}).reduceTo({1, 1}), 1);
}

}  // namespace
}  // namespace warpix::test
