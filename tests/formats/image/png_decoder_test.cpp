// The device's PNG decoder against libpng, and against the host's decoder.
#include <gtest/gtest.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <random>

#include "kernels/common/hash.hpp"
#include "tests/formats/image/image_files.hpp"
#include "tests/formats/image/png_decoding.hpp"
#include "tests/support/devices.hpp"

namespace warpix::test {
namespace {

enum class PngSubject { Photograph, Mask, Noise, Tiles };

struct PngRecipe {
  int width = 100;
  int height = 100;
  int colourType = PNG_COLOR_TYPE_RGB;
  int depth = 8;
  PngSubject subject = PngSubject::Photograph;
  int filters = PNG_ALL_FILTERS;
  int level = 6;
  int strategy = Z_FILTERED;
  int memoryLevel = 8;
  int windowBits = 15;
  int chunkBytes = 8192;
  /// Rows between empty stored blocks, or 0.
  int flushRows = 0;
  bool transparent = false;
  uint8_t orientation = kUpright;
  int paletteSize = 256;
  int seed = 0;
};

uint8_t pngByteOf(const PngRecipe& recipe, int x, int y, int byte) {
  static const Image kPhotograph = readImage(projectData("samples/view.jpg"));
  const auto hashed = [&](int column, int row) {
    return uint8_t(hashOf(hashOf(recipe.seed + byte, row), column));
  };
  if (recipe.subject == PngSubject::Mask) return hashed(x / 90, (y + x / 7) / 60) % 3 * 100;
  if (recipe.subject == PngSubject::Noise) return hashed(x, y);
  if (recipe.subject == PngSubject::Tiles) return hashed(x % 37, y % 5 + y / 97 * 5);
  const uint8_t* row = kPhotograph.row((y + recipe.seed) % kPhotograph.height());
  return row[(x + 7 * recipe.seed) % kPhotograph.width() * 3 + byte % 3];
}

Bytes pngChunkOf(std::string_view type, const Bytes& content) {
  Bytes chunk;
  appendInteger(chunk, content.size(), 4, ByteOrder::Big);
  chunk.insert(chunk.end(), type.begin(), type.end());
  chunk.insert(chunk.end(), content.begin(), content.end());
  appendInteger(chunk, crc32(0, &chunk[4], content.size() + 4), 4, ByteOrder::Big);
  return chunk;
}

/// Written by libpng.
Bytes pngOf(const PngRecipe& recipe) {
  Bytes file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp to, png_bytep bytes, size_t count) {
    Bytes& written = *static_cast<Bytes*>(png_get_io_ptr(to));
    written.insert(written.end(), bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, [](png_structp) {});
  png_set_IHDR(png, info, recipe.width, recipe.height, recipe.depth, recipe.colourType, 0, 0, 0);
  png_set_filter(png, 0, recipe.filters);
  png_set_compression_level(png, recipe.level);
  png_set_compression_strategy(png, recipe.strategy);
  png_set_compression_mem_level(png, recipe.memoryLevel);
  png_set_compression_window_bits(png, recipe.windowBits);
  png_set_compression_buffer_size(png, recipe.chunkBytes);
  png_set_flush(png, recipe.flushRows);
  const bool indexed = recipe.colourType == PNG_COLOR_TYPE_PALETTE;
  Bytes colours(3 * size_t(recipe.paletteSize));
  for (size_t i = 0; i < colours.size(); ++i) colours[i] = uint8_t(hashOf(recipe.seed, i));
  if (indexed) png_set_PLTE(png, info, reinterpret_cast<png_colorp>(colours.data()), recipe.paletteSize);
  png_write_info(png, info);

  const int sampleBytes = recipe.depth / 8;
  const int pixelBytes = png_get_channels(png, info) * sampleBytes;
  const auto addChunk = [&](std::string_view type, const Bytes& content) {
    std::ranges::copy(pngChunkOf(type, content), std::back_inserter(file));
  };
  if (recipe.transparent && (recipe.colourType & PNG_COLOR_MASK_ALPHA) == 0) {
    Bytes firstPixel;
    for (int i = 0; i < pixelBytes; ++i) {
      if (sampleBytes == 1) firstPixel.push_back(0);
      firstPixel.push_back(pngByteOf(recipe, 0, 0, i));
    }
    colours.resize(1 + recipe.seed % recipe.paletteSize);
    addChunk("tRNS", indexed ? colours : firstPixel);
  }
  if (recipe.orientation != kUpright)
    addChunk("eXIf", {'I', 'I', 42, 0, 8, 0, 0, 0, 1, 0, 0x12, 1, 3, 0, 1, 0, 0, 0, recipe.orientation,
                      0,   0,   0,  0, 0, 0, 0});
  Bytes row(size_t(recipe.width) * pixelBytes);
  for (int y = 0; y < recipe.height; ++y) {
    for (int i = 0; i < int(row.size()); ++i)
      row[i] = pngByteOf(recipe, i / pixelBytes, y, i % pixelBytes) % (indexed ? recipe.paletteSize : 256);
    png_write_row(png, row.data());
  }
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return file;
}

Bytes variedPng(int seed) {
  constexpr int kColourTypes[] = {0, 2, 2, 3, 4, 6};
  std::mt19937 random(seed);
  const auto upTo = [&](int count) { return int(random() % count); };
  const int longest = seed % 32 == 0 ? 600 : seed % 4 == 1 ? 10 : 100;
  PngRecipe recipe{1 + upTo(longest), 1 + upTo(longest), kColourTypes[upTo(6)]};
  recipe.depth = recipe.colourType != PNG_COLOR_TYPE_PALETTE && upTo(3) == 0 ? 16 : 8;
  recipe.subject = PngSubject(upTo(5) % 4);
  recipe.filters = upTo(2) == 0 ? PNG_FILTER_NONE << upTo(5) : PNG_FILTER_NONE * (1 + upTo(31));
  recipe.level = upTo(10);
  recipe.strategy = upTo(5);
  recipe.memoryLevel = upTo(3) == 0 ? 1 + upTo(9) : 8;
  recipe.windowBits = upTo(3) == 0 ? 9 + upTo(7) : 15;
  recipe.chunkBytes = 6 + upTo(upTo(2) == 0 ? 50 : 70'000);
  recipe.flushRows = upTo(6) == 0 ? 1 + upTo(40) : 0;
  recipe.transparent = upTo(3) == 0;
  recipe.orientation = uint8_t(upTo(3) == 0 ? 1 + upTo(8) : kUpright);
  recipe.paletteSize = upTo(2) == 0 ? 256 : 1 + upTo(256);
  recipe.seed = seed;
  Bytes file = pngOf(recipe);
  if (upTo(8) != 0) return file;
  const std::string own = encodedAs("png", readImage(ByteSource(file)));
  return {own.begin(), own.end()};
}

Bytes damagedPng(int seed) {
  Bytes file = variedPng(seed);
  std::mt19937 random(~seed);
  // Headers of chunks and of the first block lie near the start.
  const size_t range = random() % 3 == 0 ? std::min<size_t>(file.size(), 140) : file.size();
  const auto place = file.begin() + ptrdiff_t(8 + random() % (range - 20));
  const unsigned kind = random() % 8;
  if (kind == 0) std::rotate(place, place + 1, file.end() - 16 > place ? file.end() - 16 : place + 1);
  if (kind == 1) std::fill_n(place, 4, 0);
  if (kind == 2) *place = uint8_t(random());
  if (kind > 2) *place ^= 1 << random() % 8;
  return kind == 7 ? file : withRightPngChecksums(file);
}

/// An 8-bit grey or indexed file, with `others` between its header and its pixel data.
Bytes pngAround(const Bytes& zlib, int width, int height, uint8_t colourType = 0, const Bytes& others = {}) {
  Bytes header;
  for (const int side : {width, height}) appendInteger(header, side, 4, ByteOrder::Big);
  header.insert(header.end(), {8, colourType, 0, 0, 0});
  Bytes file(kPngSignature.begin(), kPngSignature.end());
  for (const Bytes& part :
       {pngChunkOf("IHDR", header), others, pngChunkOf("IDAT", zlib), pngChunkOf("IEND", {})})
    file.insert(file.end(), part.begin(), part.end());
  return file;
}

Bytes zlibOf(const Bytes& bytes, const Bytes& dictionary = {}) {
  z_stream stream{};
  deflateInit(&stream, 6);
  if (!dictionary.empty()) deflateSetDictionary(&stream, dictionary.data(), uInt(dictionary.size()));
  Bytes zlib(deflateBound(&stream, bytes.size()));
  stream.next_in = const_cast<uint8_t*>(bytes.data());
  stream.avail_in = uInt(bytes.size());
  stream.next_out = zlib.data();
  stream.avail_out = uInt(zlib.size());
  deflate(&stream, Z_FINISH);
  zlib.resize(stream.total_out);
  deflateEnd(&stream);
  return zlib;
}

/// The files are one batch. What the device decodes, both others must accept with the same pixels.
int countAgreeingPngs(Stream& stream, std::span<const Bytes> files, ChannelKind kind) {
  const ReadOptions options{.maxPixels = 1 << 24, .kind = kind};
  std::deque<OpenPng> opened;
  std::vector<DevicePng> batch;
  for (const Bytes& file : files) {
    try {
      batch.push_back(opened.emplace_back(file, options).forDevice());
    } catch (const Error&) {
      // No decoder sees a file whose header is refused.
    }
  }
  decodePngsOnDevice(stream, batch);
  int count = 0;
  for (size_t i = 0; i < opened.size(); ++i) {
    OpenPng& png = opened[i];
    if (!png.image) continue;
    const Image image = stream.toHost(std::move(*png.image));
    EXPECT_TRUE(sameBytes(image, png.readByLibpng())) << "file " << i;
    EXPECT_TRUE(sameBytes(image, readImage(ByteSource(png.file), options))) << "file " << i;
    ++count;
  }
  return count;
}

class PngOnDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (!onGpu()) return;
    WARPIX_NEED_GPU();
  }

  static bool onGpu() { return GetParam() == "cuda"; }
  Stream newStream() { return Stream(oneThread_, onGpu() ? openGpuQueue(0) : nullptr); }

  int countDecoded(const std::vector<Bytes>& files, ChannelKind kind = ChannelKind::Colour) {
    Stream stream = newStream();
    return countAgreeingPngs(stream, files, kind);
  }

  /// Several threads, each with its own stream, take the seeds in batches.
  int countDecodedOfMany(Bytes (*make)(int)) {
    constexpr int kBatch = 25;
    std::atomic<int> next = 0;
    std::atomic<int> count = 0;
    ThreadPool threads(onGpu() ? ThreadPool::usableCores() : 2);
    threads.runWorkers(threads.size(), [&] {
      Stream stream = newStream();
      for (int first = 0; (first = next.fetch_add(kBatch)) < manyFiles();) {
        SCOPED_TRACE(testing::Message() << "from seed " << first);
        std::vector<Bytes> files;
        for (int seed = first; seed < first + kBatch; ++seed) files.push_back(make(seed));
        const ChannelKind kind = first / kBatch % 3 == 0 ? ChannelKind::Labels : ChannelKind::Colour;
        EXPECT_NO_THROW(count += countAgreeingPngs(stream, files, kind));
      }
    });
    RecordProperty("decoded", count);
    return count;
  }

  static int manyFiles() { return onGpu() ? 6000 : 500; }

 private:
  ThreadPool oneThread_{1};
};

INSTANTIATE_TEST_SUITE_P(, PngOnDevice, testing::Values("cpu", "cuda"),
                         [](const auto& device) { return device.param; });

TEST_P(PngOnDevice, GeneratedFilesGiveLibpngsPixels) {
  // The rest take too long: noise in one block, and long runs of tiny fixed blocks.
  EXPECT_GE(countDecodedOfMany(variedPng), manyFiles() * 98 / 100);
}

TEST_P(PngOnDevice, NoDamageIsHidden) {
  const int count = countDecodedOfMany(damagedPng);
  // Damage to a palette, or to bits that count for nothing, leaves a sound file.
  EXPECT_GT(count, 0);
  EXPECT_LT(count, manyFiles() / 3);
}

TEST_P(PngOnDevice, LargeFilesOfEachWriterAreDecodedBesideDamagedOnes) {
  const int width = 700;
  const int height = 500;
  std::vector<Bytes> files = {
      pngOf({width, height}),
      pngOf({.width = width, .height = height, .filters = PNG_FILTER_SUB, .level = 1, .strategy = Z_RLE}),
      pngOf({.width = width, .height = height, .strategy = Z_DEFAULT_STRATEGY, .memoryLevel = 9}),
      pngOf({.width = width, .height = height, .level = 1, .strategy = Z_FIXED}),
      pngOf({.width = width, .height = height, .filters = PNG_FILTER_AVG, .level = 0}),
      pngOf({.width = width, .height = height, .subject = PngSubject::Mask}),
      pngOf({.width = width, .height = height, .subject = PngSubject::Tiles, .filters = PNG_FILTER_NONE})};
  const std::string oneBlock = encodedAs("png", readImage(ByteSource(files[0])));
  files.emplace_back(oneBlock.begin(), oneBlock.end());
  const int sound = int(files.size());
  for (int i = 0; i < sound; ++i) {
    Bytes file = files[i];
    file[file.size() / 2] ^= 0x55;
    files.push_back(withRightPngChecksums(file));
  }
  EXPECT_EQ(countDecoded(files), sound);
}

TEST_P(PngOnDevice, ASoundStreamInsideAStoredBlockIsOnlyData) {
  const Bytes inner = pngOf({.width = 300, .height = 200, .chunkBytes = 1 << 20});
  Bytes row = {0};
  row.insert(row.end(), inner.begin(), inner.end());
  Bytes zlib(compressBound(row.size()));
  uLongf size = zlib.size();
  compress2(zlib.data(), &size, row.data(), row.size(), 0);
  zlib.resize(size);
  EXPECT_EQ(countDecoded({pngAround(zlib, int(inner.size()), 1)}), 1);
}

TEST_P(PngOnDevice, FlawedStreamsAreLeftToTheHost) {
  const Bytes rows(size_t(11) * 10, 1);
  const Bytes zlib = zlibOf(rows);
  EXPECT_EQ(countDecoded({pngAround(zlib, 10, 10)}), 1);

  Bytes wrongAdler = zlib;
  wrongAdler.back() ^= 1;
  Bytes overlong = zlib;
  overlong.insert(overlong.end() - 4, 0);
  Bytes beforeTheStart = zlibOf(rows, rows);
  beforeTheStart.erase(beforeTheStart.begin() + 2, beforeTheStart.begin() + 6);
  beforeTheStart[1] = zlib[1];
  Bytes wrongCrc = pngAround(zlib, 10, 10);
  wrongCrc[wrongCrc.size() - 13] ^= 1;
  const Bytes unknownFilter = zlibOf(Bytes(rows.size(), 5));
  const Bytes bomb = zlibOf(Bytes(size_t(8) << 20));
  std::vector<Bytes> files = {wrongCrc,
                              pngAround(zlib, 10, 9),
                              pngAround(zlib, 10, 11),
                              pngAround(zlib, 10, 10, PNG_COLOR_TYPE_PALETTE),
                              pngAround(zlib, 10, 10, PNG_COLOR_TYPE_PALETTE, pngChunkOf("PLTE", {1, 2, 3})),
                              pngAround(zlib, 10, 10, 0, pngChunkOf("tRNS", {1, 0}))};
  for (const Bytes& flawed : {wrongAdler, overlong, beforeTheStart, unknownFilter, bomb})
    files.push_back(pngAround(flawed, 10, 10));
  EXPECT_EQ(countDecoded(files), 0);
  EXPECT_EQ(countDecoded({}), 0);
}

TEST_P(PngOnDevice, AStreamThatWouldTakeLongIsLeftToTheHost) {
  const auto afterEmptyBlocks = [](int count) {
    Bytes zlib = zlibOf({0, 7});
    for (int i = 0; i < count; ++i) zlib.insert(zlib.begin() + 2, {0, 0, 0, 0xFF, 0xFF});
    return pngAround(zlib, 1, 1);
  };
  EXPECT_EQ(countDecoded({afterEmptyBlocks(100)}), 1);
  EXPECT_EQ(countDecoded({afterEmptyBlocks(5000)}), 0);
  EXPECT_EQ(readImage(ByteSource(afterEmptyBlocks(5000))).row(0)[0], 7);
}

TEST_P(PngOnDevice, ReadersGiveItOnlyTheFilesThatPay) {
  const std::vector<Bytes> files = {
      pngOf({.width = 400, .height = 300, .transparent = true, .orientation = 6}),
      pngOf({.width = 20, .height = 20}),
      pngOf(
          {.width = 2000, .height = 1000, .subject = PngSubject::Mask, .filters = PNG_FILTER_UP, .level = 1}),
      pngOf({.width = 400, .height = 300, .level = 0}), pngOf({.width = 3, .height = 20'000})};
  std::deque<ImageReader> readers;
  std::vector<ImageReader*> batch;
  batch.reserve(files.size());
  for (const Bytes& file : files) batch.push_back(&readers.emplace_back(ByteSource(file), ReadOptions{}));
  for (size_t i = 0; i < files.size(); ++i) EXPECT_EQ(readers[i].deviceDecoding().has_value(), i == 0) << i;
  Stream stream = newStream();
  std::vector<std::optional<Image>> images = readOnDevice(stream, batch);
  for (size_t i = 0; i < files.size(); ++i) {
    std::optional<Image>& image = images[i];
    EXPECT_EQ(image.has_value(), i == 0) << i;
    EXPECT_TRUE(sameBytes(image ? stream.toHost(std::move(*image)) : readers[i].read(),
                          readImage(ByteSource(files[i]))));
  }
}

TEST_P(PngOnDevice, PublicFilesGiveLibpngsPixels) {
  WARPIX_NEED_PUBLIC_DATA("formats/pngsuite");
  std::vector<Bytes> files;
  int expected = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(publicData("formats/pngsuite"))) {
    if (entry.path().extension() != ".png") continue;
    ByteSource source = ByteSource::open(entry.path());
    const ByteSpan file = source.rest();
    files.emplace_back(file.begin(), file.end());
    const bool suggestsPalette =
        file[25] != PNG_COLOR_TYPE_PALETTE && asText(file).find("PLTE") < file.size();
    expected +=
        readFailure(asText(file)).empty() && file[24] >= 8 && file[28] == 0 && !suggestsPalette ? 1 : 0;
  }
  EXPECT_GT(expected, 50);
  for (const ChannelKind kind : {ChannelKind::Colour, ChannelKind::Labels})
    EXPECT_EQ(countDecoded(files, kind), expected);
}

}  // namespace
}  // namespace warpix::test
