// NVIDIA's encoder does not give libjpeg-turbo's files, hence this one. A batch of any sizes takes one
// upload, one launch and two downloads: the sizes, and then all scans packed together.
#include "formats/image/jpeg/encoder.hpp"

#include "formats/image/huffman.hpp"
#include "kernels/jpeg/encode.hpp"

namespace warpix {
namespace {

JpegLayout jpegLayoutOf(const ImageShape& shape, bool subsampleChroma) {
  const int side = shape.channels == 3 && subsampleChroma ? 2 : 1;
  const int columns = divideRoundingUp(shape.width, side * kJpegSide);
  return {side, side * side + shape.channels - 1, columns,
          columns * divideRoundingUp(shape.height, side * kJpegSide)};
}

/// In zigzag order: along the diagonals, up and down in turn.
void fillJpegQuantisers(std::span<const uint16_t> steps, JpegQuantiser* quantisers) {
  for (int diagonal = 0; diagonal < 2 * kJpegSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int x = diagonal % 2 == 0 ? i : diagonal - i;
      const int y = diagonal - x;
      if (x >= kJpegSide || y >= kJpegSide) continue;
      const auto place = uint16_t(y * kJpegSide + x);
      const uint64_t divisor = 8 * steps[place];  // The DCT leaves a factor of 8.
      *quantisers++ = {uint32_t(divideRoundingUp(uint64_t(1) << 32, divisor)), uint16_t(divisor / 2), place};
    }
  }
}

void fillJpegCodes(const JpegHuffmanTable& table, JpegCode* bySymbol) {
  std::vector<uint8_t> lengths;
  for (size_t i = 0; i < table.counts.size(); ++i) lengths.insert(lengths.end(), table.counts[i], i + 1);
  const std::vector<uint32_t> codes = canonicalCodes(lengths);
  for (size_t i = 0; i < codes.size(); ++i) bySymbol[table.symbols[i]] = {codes[i] << 8 | lengths[i]};
}

/// The worst case is over 6 bytes a sample. One for each sample of 4:2:0 is enough but for noise.
uint64_t likelyMostJpegBytes(const ImageShape& shape) {
  const uint64_t pixels = shape.resized(roundUpTo(shape.width, 16), roundUpTo(shape.height, 16)).pixels();
  return shape.channels == 1 ? pixels : pixels * 3 / 2;
}

/// Where the kernel's tables lie in one block of memory, since each allocation and upload is a call into the
/// driver for which all workers queue. The coders come first.
struct JpegTableOffsets {
  size_t scans, links, ends, scanOfGroup, size;

  JpegTableOffsets(size_t scanCount, size_t groups)
      : scans(2 * sizeof(JpegCoder)),
        links(scans + scanCount * sizeof(JpegScan)),
        ends(links + JpegScanKernel::linksFor(groups) * sizeof(uint64_t)),
        scanOfGroup(ends + scanCount * sizeof(uint64_t)),
        size(scanOfGroup + groups * sizeof(int)) {}
};

}  // namespace

CompressedJpegScans compressJpegScans(Stream& stream, std::span<const JpegBand> bands,
                                      const JpegScanOptions& options) {
  std::array<JpegCoder, 2> coders{};
  for (size_t i = 0; i < coders.size(); ++i) {
    fillJpegQuantisers(options.tables[i].steps, coders[i].quantisers);
    fillJpegCodes(options.tables[i].dc, coders[i].dc);
    fillJpegCodes(options.tables[i].ac, coders[i].ac);
  }
  std::vector<JpegScan> scans;
  std::vector<int> scanOfGroup;
  uint64_t capacity = 0;
  for (const auto& [image, marker] : bands) {
    const JpegLayout layout = jpegLayoutOf(image.shape, options.subsampleChroma);
    scans.push_back({image, layout, int(scanOfGroup.size()), marker});
    scanOfGroup.insert(scanOfGroup.end(), layout.groups(), int(scans.size()) - 1);
    capacity += likelyMostJpegBytes(image.shape);
  }
  const JpegTableOffsets at(scans.size(), scanOfGroup.size());
  std::vector<uint8_t> tables(at.size);
  std::memcpy(tables.data(), coders.data(), sizeof coders);
  std::memcpy(&tables[at.scans], scans.data(), std::span(scans).size_bytes());
  std::memcpy(&tables[at.scanOfGroup], scanOfGroup.data(), std::span(scanOfGroup).size_bytes());

  // A batch that outgrows its buffer gets a second try, with the size that the first found.
  for (;;) {
    const Buffer onDevice = stream.upload<uint8_t>(tables);
    Buffer target = stream.array<uint8_t>(capacity);
    const JpegScanKernel kernel{.coders = onDevice.data<JpegCoder>(),
                                .scans = reinterpret_cast<JpegScan*>(onDevice.data() + at.scans),
                                .scanOfGroup = reinterpret_cast<int*>(onDevice.data() + at.scanOfGroup),
                                .groups = int(scanOfGroup.size()),
                                .links = reinterpret_cast<uint64_t*>(onDevice.data() + at.links),
                                .target = target.data(),
                                .capacity = capacity,
                                .ends = reinterpret_cast<uint64_t*>(onDevice.data() + at.ends)};
    stream.run(kernel);
    std::vector<uint64_t> ends = stream.download(kernel.ends, scans.size());
    capacity = ends.back();
    if (capacity <= kernel.capacity) return {{stream, std::move(target), capacity}, std::move(ends)};
  }
}

uint64_t jpegScanScratchBytes(const ImageShape& shape) {
  return likelyMostJpegBytes(shape) + JpegTableOffsets(1, jpegLayoutOf(shape, false).groups()).size;
}

}  // namespace warpix
