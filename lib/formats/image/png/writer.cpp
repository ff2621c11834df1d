// Writes PNG without libpng, which can use neither several threads nor libdeflate.
#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "formats/image/pixel_layout.hpp"
#include "formats/image/png/bands.hpp"
#include "formats/image/png/encoder.hpp"
#include "formats/image/png/png.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

constexpr size_t kMaxPngChunkBytes = size_t(1) << 20;
constexpr int kSmallPngLevel = 10;

/// Its content must outlive it.
class OutgoingChunk {
 public:
  OutgoingChunk(std::string_view type, ByteSpan content) : content_(content) {
    appendInteger(head_, content.size(), 4, ByteOrder::Big);
    append(head_, asBytes(type));
    uint32_t checksum = libdeflate_crc32(0, type.data(), type.size());
    if (!content.empty()) checksum = libdeflate_crc32(checksum, content.data(), content.size());
    appendInteger(tail_, checksum, 4, ByteOrder::Big);
  }

  std::array<ByteSpan, 3> pieces() const { return {head_, content_, tail_}; }

  void writeTo(ByteSink& sink) const {
    for (const ByteSpan piece : pieces()) {
      if (!piece.empty()) sink.write(piece);
    }
  }

 private:
  Bytes head_;
  ByteSpan content_;
  Bytes tail_;
};

void writePngChunk(ByteSink& sink, std::string_view type, ByteSpan content) {
  OutgoingChunk(type, content).writeTo(sink);
}

/// All chunks after the header.
std::vector<OutgoingChunk> pngDataChunks(ByteSpan data) {
  std::vector<OutgoingChunk> chunks;
  for (size_t at = 0; at < data.size(); at += kMaxPngChunkBytes) {
    chunks.emplace_back("IDAT", data.subspan(at, std::min(kMaxPngChunkBytes, data.size() - at)));
  }
  chunks.emplace_back("IEND", ByteSpan());
  return chunks;
}

void writePngData(ByteSink& sink, ByteSpan data) {
  for (const OutgoingChunk& chunk : pngDataChunks(data)) chunk.writeTo(sink);
}

Bytes compressTightly(ByteSpan bytes) {
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(kSmallPngLevel), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  Bytes stream(libdeflate_zlib_compress_bound(compressor.get(), bytes.size()));
  stream.resize(
      libdeflate_zlib_compress(compressor.get(), bytes.data(), bytes.size(), stream.data(), stream.size()));
  return stream;
}

/// The filter whose differences are smallest, which is the heuristic that the PNG standard suggests.
PngFilter choosePngFilter(const PngRow& row, const uint8_t* from, uint8_t* scratch) {
  std::pair best(SIZE_MAX, PngFilter::None);
  for (const auto filter :
       {PngFilter::None, PngFilter::Sub, PngFilter::Up, PngFilter::Average, PngFilter::Paeth}) {
    applyPngFilter(filter, row, from, scratch);
    size_t sum = 0;
    for (size_t i = 0; i < row.bytes; ++i) sum += std::abs(int8_t(scratch[i]));
    best = std::min(best, {sum, filter});
  }
  return best.second;
}

void writeSmallPngData(const PngBands& bands, const EncoderContext& to) {
  const Buffer filtered(bands.offset(bands.count()));
  to.threads.forEach(bands.count(), [&](size_t band) {
    bands.filter(band, filtered.data() + bands.offset(band), choosePngFilter);
  });
  writePngData(to.sink, compressTightly({filtered.data(), filtered.size()}));
}

/// The unfiltered rows at one bit a pixel. Empty unless the page is 8-bit grey of only black and white.
Bytes bilevelPngRows(const Image& page) {
  if (page.channels() != 1 || page.type() != SampleType::U8 || !holdsOnlyBlackAndWhite(page)) return {};
  const size_t rowBytes = 1 + divideRoundingUp(page.width(), 8);
  Bytes rows(rowBytes * page.height());
  for (int y = 0; y < page.height(); ++y)
    packBilevelRow(page.row(y), page.width(), 255, &rows[y * rowBytes + 1]);
  return rows;
}

uint8_t largestPngIndex(ByteSpan row) {
  constexpr size_t kStep = 64;  // The compiler vectorises a loop of fixed length.
  uint8_t largest = 0;
  for (; row.size() >= kStep; row = row.subspan(kStep)) {
    for (size_t i = 0; i < kStep; ++i) largest = maxOf(largest, row[i]);
  }
  for (const uint8_t index : row) largest = maxOf(largest, index);
  return largest;
}

/// An index past the palette, such as a fill of 255, would make the file invalid, so black entries are added.
void writePngPalette(const Image& indices, Bytes palette, ByteSink& sink) {
  size_t entries = palette.size() / 4;
  for (int y = 0; y < indices.height() && entries < kPaletteEntries; ++y)
    entries = std::max<size_t>(entries, 1 + largestPngIndex(ByteSpan(indices.row(y), indices.width())));
  while (palette.size() < 4 * entries) palette.insert(palette.end(), {0, 0, 0, 255});
  Bytes colours, alphas;
  for (size_t i = 0; i < palette.size(); ++i) (i % 4 == 3 ? alphas : colours).push_back(palette[i]);
  while (!alphas.empty() && alphas.back() == 255) alphas.pop_back();
  writePngChunk(sink, "PLTE", colours);
  if (!alphas.empty()) writePngChunk(sink, "tRNS", alphas);
}

void writePngResolution(const Resolution& resolution, ByteSink& sink) {
  const auto perMetre = wholeResolution(resolution, 1, INT32_MAX);
  if (!perMetre) return;
  Bytes content;
  for (const uint32_t value : *perMetre) appendInteger(content, value, 4, ByteOrder::Big);
  content.push_back(resolution.unit == Resolution::Unit::None ? 0 : 1);
  writePngChunk(sink, "pHYs", content);
}

void writePngHeader(const Image& page, const Metadata& metadata, const EncoderContext& to,
                    bool bilevel = false) {
  Bytes header;
  appendInteger(header, page.width(), 4, ByteOrder::Big);
  appendInteger(header, page.height(), 4, ByteOrder::Big);
  header.push_back(bilevel ? 1 : 8 * bytesPerSample(page.type()));
  const bool indexed = !metadata.palette.empty();
  header.push_back((indexed ? kPngPaletteBit : 0) | (indexed || page.channels() >= 3 ? kPngColourBit : 0) |
                   (page.shape().hasAlpha() ? kPngAlphaBit : 0));
  appendInteger(header, 0, 3, ByteOrder::Big);  // Deflate, the usual filters, no interlacing.
  to.sink.write(kPngSignature);
  writePngChunk(to.sink, "IHDR", header);
  for (const auto& [type, size, content] : kPngColourChunks) {
    // A file may not have both a profile and sRGB, and the profile takes precedence.
    if ((metadata.colour.*content).size() == size && (type != "sRGB" || metadata.icc.empty()))
      writePngChunk(to.sink, type, metadata.colour.*content);
  }
  if (!metadata.icc.empty()) {
    Bytes profile = {'I', 'C', 'C', 0, 0};  // A name, and the compression method.
    append(profile, compressTightly(metadata.icc));
    writePngChunk(to.sink, "iCCP", profile);
  }
  if (indexed) writePngPalette(page, metadata.palette, to.sink);
  if (metadata.resolution) writePngResolution(*metadata.resolution, to.sink);
  if (!metadata.exif.empty()) writePngChunk(to.sink, "eXIf", metadata.exif);
}

}  // namespace

void encodePngsOnDevice(Stream& stream, const WriteOptions& options, std::span<const PageToEncode> pages,
                        const FileTaker& take) {
  std::vector<ImageView> images;
  for (const PageToEncode& page : pages) images.push_back(page.page->view());
  compressPngRows(stream, images, [&](size_t i, ByteSpan data) {
    MemorySink header;
    writePngHeader(*pages[i].page, *pages[i].metadata, {header, options, stream.threads()});
    const std::vector<OutgoingChunk> chunks = pngDataChunks(data);
    std::vector pieces{asBytes(header.contents())};
    for (const OutgoingChunk& chunk : chunks) std::ranges::copy(chunk.pieces(), std::back_inserter(pieces));
    take(i, pieces);
  });
}

void encodePng(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  const Bytes bits = to.options.small && metadata.palette.empty() ? bilevelPngRows(page) : Bytes();
  writePngHeader(page, metadata, to, !bits.empty());
  if (!bits.empty()) return writePngData(to.sink, compressTightly(bits));
  const ImageView image = page.view();
  if (to.options.small) return writeSmallPngData(PngBands(image), to);
  Stream cpu(to.threads);
  compressPngRows(cpu, {&image, 1}, [&](size_t, ByteSpan data) { writePngData(to.sink, data); });
}

}  // namespace warpix
