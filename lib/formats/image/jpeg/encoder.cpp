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

/// Along the diagonals, up and down in turn.
void fillJpegZigzag(uint8_t* order) {
  for (int diagonal = 0; diagonal < 2 * kJpegSide - 1; ++diagonal) {
    for (int i = 0; i <= diagonal; ++i) {
      const int x = diagonal % 2 == 0 ? i : diagonal - i;
      const int y = diagonal - x;
      if (x < kJpegSide && y < kJpegSide) *order++ = y * kJpegSide + x;
    }
  }
}

void fillJpegCodes(const JpegHuffmanTable& table, JpegCode* bySymbol) {
  std::vector<uint8_t> lengths;
  for (size_t i = 0; i < table.counts.size(); ++i) lengths.insert(lengths.end(), table.counts[i], i + 1);
  const std::vector<uint32_t> codes = canonicalCodes(lengths);
  for (size_t i = 0; i < codes.size(); ++i)
    bySymbol[table.symbols[i]] = {codes[i] << (32 - lengths[i]) | lengths[i]};
}

JpegCoder jpegCoderOf(const JpegComponentTables& tables, const uint8_t* zigzag) {
  JpegCoder coder{};
  for (int k = 0; k < kJpegCoefficients; ++k) {
    const uint64_t divisor = 8 * tables.steps[zigzag[k]];  // The DCT leaves a factor of 8.
    coder.halves[k] = divisor / 2;
    coder.reciprocals[k] = divideRoundingUp(uint64_t(1) << 32, divisor);
  }
  fillJpegCodes(tables.dc, coder.dc);
  fillJpegCodes(tables.ac, coder.ac);
  return coder;
}

}  // namespace

Compressed compressJpegScan(Stream& stream, const ImageView& image, const JpegScanOptions& options) {
  JpegScanKernel kernel{.source = image, .layout = jpegLayoutOf(image.shape, options.subsampleChroma)};
  fillJpegZigzag(kernel.zigzag);
  for (size_t i = 0; i < options.tables.size(); ++i)
    kernel.coders[i] = jpegCoderOf(options.tables[i], kernel.zigzag);

  // One allocation, since each is a call into the driver for which all workers queue.
  const size_t blocks = kernel.layout.blocks();
  const size_t links = kernel.layout.links();
  const Buffer scratch =
      stream.array<uint8_t>(links * sizeof(uint64_t) + (1 + blocks * kMaxJpegAcWords) * sizeof(uint32_t) +
                            blocks * sizeof(JpegBlock));
  kernel.links = scratch.data<uint64_t>();
  kernel.size = reinterpret_cast<uint32_t*>(kernel.links + links);
  kernel.acWords = kernel.size + 1;
  kernel.blocks = reinterpret_cast<JpegBlock*>(kernel.acWords + blocks * kMaxJpegAcWords);

  // The worst case is over 6 bytes a sample. One is enough but for noise, which gets a second try.
  for (uint32_t size = blocks * kJpegCoefficients;;) {
    Buffer target = stream.array<uint8_t>(size);
    kernel.target = target.data();
    kernel.capacity = size;
    stream.run(kernel);
    stream.download(&size, kernel.size, sizeof size);
    if (size <= kernel.capacity) return {stream, std::move(target), size};
  }
}

}  // namespace warpix
