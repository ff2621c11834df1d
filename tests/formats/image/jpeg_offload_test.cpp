#include "formats/image/jpeg/offload.hpp"

#include <gtest/gtest.h>

#include <random>

#include "formats/image/jpeg/engine_batches.hpp"
#include "formats/image/jpeg/jpeg.hpp"
#include "formats/image/jpeg/probe.hpp"
#include "tests/support/data.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/images.hpp"

namespace warpix::test {
namespace {

/// libjpeg's planes. Like the hardware, it makes something of damaged data and says nothing.
void decodeRawPlanes(const PlaneJob& job) {
  jpeg_error_mgr errors{};
  jpeg_decompress_struct codec{.err = jpeg_std_error(&errors)};
  errors.emit_message = [](j_common_ptr, int) {};
  jpeg_create_decompress(&codec);
  jpeg_mem_src(&codec, job.file.data(), job.file.size());
  jpeg_read_header(&codec, TRUE);
  codec.raw_data_out = TRUE;
  jpeg_start_decompress(&codec);
  for (int unit = 0; codec.output_scanline < codec.output_height; ++unit) {
    std::array<std::array<JSAMPROW, 16>, 3> rows{};
    std::array<JSAMPARRAY, 3> planes{};
    for (int c = 0; c < codec.num_components; ++c) {
      const int count = 8 * codec.comp_info[c].v_samp_factor;
      for (int y = 0; y < count; ++y) rows[c][y] = job.planes[c].row(unit * count + y);
      planes[c] = rows[c].data();
    }
    jpeg_read_raw_data(&codec, planes.data(), 8 * codec.max_v_samp_factor);
  }
  jpeg_destroy_decompress(&codec);
}

class SoftwareEngine final : public JpegEngine {
 public:
  /// Sees each batch after it is decoded, and gives the verdict.
  using Hook = std::function<bool(std::span<const PlaneJob>)>;
  explicit SoftwareEngine(Hook hook) : hook_(std::move(hook)) {}

  bool decode(std::span<const PlaneJob> batch) override {
    EXPECT_FALSE(busy_.exchange(true));
    EXPECT_LE(batch.size(), kLargestBatch);
    for (const PlaneJob& job : batch) decodeRawPlanes(job);
    const bool decoded = !hook_ || hook_(batch);
    busy_ = false;
    return decoded;
  }

 private:
  Hook hook_;
  std::atomic<bool> busy_ = false;
};

struct OffloadRig {
  explicit OffloadRig(JpegDecoding mode = JpegDecoding::Engine, const SoftwareEngine::Hook& hook = {})
      : OffloadRig(mode, false, [=] { return std::make_unique<SoftwareEngine>(hook); }) {}
  OffloadRig(JpegDecoding mode, bool gpu, JpegOffload::OpenEngine open)
      : onGpu(gpu), offload(mode, streams, 1, nullptr, std::move(open)) {}

  std::optional<Image> decode(ByteSpan file, double remaining = 1) {
    ImageReader reader(ByteSource(file), {});
    const StreamPool::Lease stream = streams.lease(onGpu);
    std::optional<Image> image = offload.decode(reader, *stream, remaining);
    if (image) image = stream->toHost(std::move(*image));
    return image;
  }

  void expectLibjpegsPixels(ByteSpan file) {
    const std::optional<Image> image = decode(file);
    if (!image) FAIL() << "the file was left to the CPU";
    EXPECT_TRUE(sameBytes(*image, readImage(ByteSource(file))));
  }

  ThreadPool threads{1};
  bool onGpu;
  StreamPool streams{threads, 0};
  JpegOffload offload;
};

Bytes withExifOrientation(Bytes file, uint8_t orientation) {
  const Bytes segment = {0xFF, 0xE1, 0,    34, 'E', 'x', 'i', 'f', 0, 0, 'I',         'I', 42, 0, 8, 0, 0, 0,
                         1,    0,    0x12, 1,  3,   0,   1,   0,   0, 0, orientation, 0,   0,  0, 0, 0, 0, 0};
  file.insert(file.begin() + 2, segment.begin(), segment.end());
  return file;
}

Bytes variedJpeg(int seed) {
  std::mt19937 random(seed);
  const auto upTo = [&](int count) { return int(random() % count); };
  const int sampling = seed % 4;
  const PlaneLayout layout{
      {32 + upTo(70), 32 + upTo(40), sampling == 3 ? 1 : 3}, sampling == 0 ? 1 : 2, sampling >= 2 ? 2 : 1};
  const Bytes file =
      makeProbeJpeg({layout, upTo(4) == 0 ? 100 : 1 + upTo(100), upTo(2) * upTo(9), upTo(2) == 0});
  return withExifOrientation(file, uint8_t(1 + seed / 4 % 8));
}

Bytes damagedJpeg(int seed) {
  Bytes file = variedJpeg(seed);
  std::mt19937 random(seed);
  const auto place = file.begin() + ptrdiff_t(random() % file.size());
  const unsigned kind = random() % 6;
  if (kind == 0) file.erase(place, file.end() - 2);
  if (kind == 1) file.erase(place);
  if (kind == 2) file.insert(place, uint8_t(random()));
  if (kind > 2) *place ^= 1 << random() % 8;
  return file;
}

/// Whatever the engine is given, libjpeg must accept too, with the same pixels.
void expectNoDamageIsHidden(OffloadRig& rig) {
  int taken = 0;
  int refused = 0;
  for (int seed = 0; seed < 600; ++seed) {
    const Bytes file = damagedJpeg(seed);
    std::optional<Image> image;
    try {
      image = rig.decode(file);
      const Image expected = readImage(ByteSource(file));
      EXPECT_TRUE(!image || sameBytes(*image, expected)) << seed;
      taken += image ? 1 : 0;
    } catch (const Error& error) {
      EXPECT_FALSE(image) << seed << ": " << error.what();
      ++refused;
    }
  }
  EXPECT_GT(taken, 50);
  EXPECT_GT(refused, 200);
}

TEST(JpegOffload, PlanesBecomeLibjpegsPixelsForEverySamplingAndOrientation) {
  OffloadRig rig;
  for (int seed = 0; seed < 128; ++seed) rig.expectLibjpegsPixels(variedJpeg(seed));
  ByteSource photograph = ByteSource::open(projectData("samples/view.jpg"));
  rig.expectLibjpegsPixels(photograph.rest());
}

TEST(JpegOffload, MetadataIsAsOnTheCpu) {
  const Bytes file = withExifOrientation(makeProbeJpeg({{{40, 50, 3}}}), 6);
  OffloadRig rig;
  ImageReader offloaded(ByteSource(file), {});
  ImageReader plain(ByteSource(file), {});
  ASSERT_TRUE(rig.offload.decode(offloaded, *rig.streams.lease(false), 1));
  plain.read();
  EXPECT_FALSE(plain.metadata().exif.empty());
  EXPECT_EQ(offloaded.metadata().exif, plain.metadata().exif);
  EXPECT_THROW(offloaded.read(), Error);
}

TEST(JpegOffload, UnusualFilesAreLeftToTheCpu) {
  OffloadRig rig;
  for (const char* name : {"411.jpg", "cmyk.jpg", "progressive.jpg", "palette.png"}) {
    EXPECT_FALSE(ImageReader(ByteSource::open(projectData("formats/") + name), {}).planeLayout()) << name;
  }
  EXPECT_FALSE(rig.decode(makeProbeJpeg({{{64, 64, 3}, 1, 2}})));
  EXPECT_FALSE(rig.decode(makeProbeJpeg({{{31, 64, 3}}})));
  EXPECT_FALSE(rig.decode(makeProbeJpeg({{{8193, 32, 1}}})));
}

TEST(JpegOffload, ARunOfFramesIsLeftToTheCpuWhichRefusesIt) {
  const Bytes frame = makeProbeJpeg({{{64, 64, 3}}});
  Bytes run = frame;
  run.insert(run.end(), frame.begin(), frame.end());
  EXPECT_FALSE(OffloadRig().decode(run));
  EXPECT_THROW(readImage(ByteSource(run)), Error);
}

TEST(JpegOffload, NoCutFileReachesTheEngine) {
  const Bytes file = makeProbeJpeg({{{32, 32, 3}, 2, 2}, 30, 3});
  OffloadRig rig;
  for (size_t size = asText(file).find("\xFF\xDA") + 14; size < file.size() - 2; ++size) {
    Bytes cut(file.begin(), file.begin() + ptrdiff_t(size));
    EXPECT_FALSE(rig.decode(cut)) << size;
    cut.insert(cut.end(), file.end() - 2, file.end());
    EXPECT_FALSE(rig.decode(cut)) << size;
  }
}

TEST(JpegOffload, NoDamageIsHidden) {
  OffloadRig rig;
  expectNoDamageIsHidden(rig);
}

TEST(JpegOffload, AnEngineThatIsOneLevelOffIsNotUsed) {
  OffloadRig rig(JpegDecoding::Engine, [](std::span<const PlaneJob> batch) {
    batch[0].planes[0].row(3)[3] ^= 1;
    return true;
  });
  EXPECT_THROW(rig.decode(variedJpeg(0)), Error);
}

TEST(JpegOffload, AFailedBatchLeavesThePageToTheCpu) {
  bool works = true;
  OffloadRig rig(JpegDecoding::Engine, [&](std::span<const PlaneJob>) { return works; });
  const Bytes file = variedJpeg(2);
  rig.expectLibjpegsPixels(file);
  works = false;
  ImageReader reader(ByteSource(file), {});
  EXPECT_FALSE(rig.offload.decode(reader, *rig.streams.lease(false), 1));
  EXPECT_TRUE(sameBytes(reader.read(), readImage(ByteSource(file))));
}

TEST(JpegOffload, AutoStartsTheEngineOnlyForEnoughWorkAndDoesNotWaitForIt) {
  const Bytes file = makeProbeJpeg({{{256, 256, 1}}});
  std::promise<void> mayOpen;
  std::atomic<int> opened = 0;
  const auto open = [&] {
    ++opened;
    mayOpen.get_future().wait();
    return std::make_unique<SoftwareEngine>(nullptr);
  };
  EXPECT_FALSE(OffloadRig(JpegDecoding::Auto, false, open).decode(file, 100));
  EXPECT_EQ(opened, 0);
  OffloadRig rig(JpegDecoding::Auto, false, open);
  EXPECT_FALSE(rig.decode(file, 100'000));
  mayOpen.set_value();
  while (!rig.decode(file, 100'000)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  EXPECT_EQ(opened, 1);
}

TEST(JpegOffload, AutoLeavesFilesToTheCpuWhileTheEngineIsLate) {
  const Bytes file = makeProbeJpeg({{{256, 256, 1}}});
  bool stalls = false;
  std::function<void()> whileStalled;
  OffloadRig rig(JpegDecoding::Auto, [&](std::span<const PlaneJob>) {
    if (std::exchange(stalls, false)) whileStalled();
    return true;
  });
  while (!rig.decode(file, 100'000)) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  stalls = true;
  whileStalled = [&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    EXPECT_FALSE(rig.decode(file));
  };
  EXPECT_TRUE(rig.decode(file));
  EXPECT_TRUE(rig.decode(file));
}

TEST(JpegOffload, ManyWorkersShareBatches) {
  std::atomic<size_t> largest = 0;
  OffloadRig rig(JpegDecoding::Engine, [&](std::span<const PlaneJob> batch) {
    if (batch.size() > 1) largest = batch.size();
    std::this_thread::sleep_for(std::chrono::milliseconds(3));
    return true;
  });
  ThreadPool(JpegBatches::kCapacity).forEach(200, [&](size_t seed) {
    rig.expectLibjpegsPixels(variedJpeg(int(seed)));
  });
  EXPECT_GT(largest, 1U);
}

TEST(JpegOffload, TheHardwareGivesLibjpegsPixelsAndHidesNoDamage) {
  WARPIX_NEED_GPU();
  std::unique_ptr<JpegEngine> engine;
  try {
    engine = openJpegEngine(0);
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  OffloadRig rig(JpegDecoding::Engine, true, [&] { return std::move(engine); });
  ThreadPool(12).forEach(256, [&](size_t seed) { rig.expectLibjpegsPixels(variedJpeg(int(seed))); });
  expectNoDamageIsHidden(rig);
}

}  // namespace
}  // namespace warpix::test
