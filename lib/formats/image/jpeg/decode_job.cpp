#include "formats/image/jpeg/decode_job.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "kernels/jpeg/unstuff.hpp"

namespace warpix {
namespace {

/// Keeps bit positions within 32 bits.
constexpr size_t kMostDeviceScanBytes = size_t(500) << 20;

/// The place in row order of each coefficient in zigzag order, which runs up and down the diagonals in turn.
constexpr std::array<uint8_t, 64> kPlaceOfZigzag = [] {
  std::array<uint8_t, 64> places{};
  for (int diagonal = 0, zigzag = 0; diagonal < 15; ++diagonal) {
    for (int i = std::max(0, diagonal - 7); i <= std::min(diagonal, 7); ++i) {
      const int row = diagonal % 2 == 1 ? i : diagonal - i;
      places.at(zigzag++) = uint8_t(row * 8 + diagonal - row);
    }
  }
  return places;
}();

/// Grey or YCbCr, Huffman coded in one sequential scan, with its components in order and all its tables.
bool isOneBaselineScan(const jpeg_decompress_struct& codec) {
  if (codec.progressive_mode != FALSE || codec.arith_code != FALSE || codec.data_precision != 8 ||
      codec.comps_in_scan != codec.num_components || codec.Ss != 0 || codec.Se != 63 || codec.Ah != 0 ||
      codec.Al != 0 || (codec.jpeg_color_space != JCS_GRAYSCALE && codec.jpeg_color_space != JCS_YCbCr)) {
    return false;
  }
  for (int i = 0; i < codec.num_components; ++i) {
    const jpeg_component_info& component = codec.comp_info[i];
    if (codec.cur_comp_info[i] != &component || component.quant_tbl_no >= NUM_QUANT_TBLS ||
        component.dc_tbl_no >= NUM_HUFF_TBLS || component.ac_tbl_no >= NUM_HUFF_TBLS ||
        codec.quant_tbl_ptrs[component.quant_tbl_no] == nullptr ||
        codec.dc_huff_tbl_ptrs[component.dc_tbl_no] == nullptr ||
        codec.ac_huff_tbl_ptrs[component.ac_tbl_no] == nullptr) {
      return false;
    }
  }
  return true;
}

/// False unless both chroma components have one sample for 1, 2 or 4 of luma, each way.
bool describeChroma(const jpeg_decompress_struct& codec, JpegDecodeJob& job) {
  const CodedPlane& luma = job.planes[0];
  CodedPlane& blue = job.planes[1];
  CodedPlane& red = job.planes[2];
  if (blue.mcuWidth != red.mcuWidth || blue.mcuHeight != red.mcuHeight ||
      luma.mcuWidth % blue.mcuWidth != 0 || luma.mcuHeight % blue.mcuHeight != 0) {
    return false;
  }
  uint32_t stepX = luma.mcuWidth / blue.mcuWidth;
  uint32_t stepY = luma.mcuHeight / blue.mcuHeight;
  if (stepX == 3 || stepY == 3) return false;
  // In a reduced image, libjpeg reduces chroma less rather than enlarge it afterwards.
  for (; blue.side < 8 && stepX > 1 && stepY > 1; stepX /= 2, stepY /= 2) red.side = blue.side *= 2;
  PlanePicture& picture = job.picture;
  picture.chromaWidth = int(codec.comp_info[1].downsampled_width);
  picture.chromaHeight = int(codec.comp_info[1].downsampled_height);
  picture.chromaShiftX = std::countr_zero(stepX);
  picture.chromaShiftY = std::countr_zero(stepY);
  picture.fancy =
      luma.side > 1 && (stepX == 2 ? stepY <= 2 && picture.chromaWidth > 2 : stepX == 1 && stepY == 2);
  return true;
}

bool describeCodeBook(const JHUFF_TBL& table, bool isDc, CodeBook& book) {
  int code = 0;
  int count = 0;
  book.ends[0] = 0;
  for (int length = 1; length <= 16; ++length) {
    book.firstSymbols[length] = uint8_t(count);
    count += table.bits[length];
    code = 2 * code + table.bits[length];
    // No code is all ones.
    if (code >= 1 << length || count > 256) return false;
    book.ends[length] = uint16_t(code << (16 - length));
  }
  book.isDc = isDc;
  std::copy_n(table.huffval, count, book.symbols);
  return !isDc || std::all_of(table.huffval, table.huffval + count, [](int bits) { return bits <= 15; });
}

struct CodeWord {
  uint32_t bits = 0;
  uint32_t length = 0;
};

/// Symbol 0 is a DC difference of 0, or the end of a block. The length is 0 if it has no code.
CodeWord codeOfZero(const CodeBook& book) {
  for (uint32_t length = 1; length <= 16; ++length) {
    const uint32_t first = book.ends[length - 1] >> (16 - length);
    for (uint32_t code = first; code < uint32_t(book.ends[length] >> (16 - length)); ++code) {
      if (book.symbols[book.firstSymbols[length] + code - first] == 0) return {code, length};
    }
  }
  return {};
}

void describeFlatMcu(JpegDecodeJob& job) {
  FlatMcu& flat = job.flat;
  const McuLayout mcu = job.scan.mcu;
  uint64_t pattern = 0;
  uint32_t bits = 0;
  for (uint32_t block = 0; block < mcu.blocks; ++block) {
    for (uint32_t ac = 0; ac < 2; ++ac) {
      const CodeWord code = codeOfZero(job.books[2 * (mcu.components >> 2 * block & 3) + ac]);
      if (code.length == 0 || bits + code.length > FlatMcu::kMostBits) return;
      flat.phases[block][ac] = uint8_t(bits);
      flat.states[bits] = scanStateOf(0, block, ac);
      for (uint32_t i = 1; i < code.length; ++i)
        flat.states[bits + i] = scanStateOf(code.length - i, (block + ac) % mcu.blocks, 1 - ac);
      pattern = pattern << code.length | code.bits;
      bits += code.length;
    }
  }
  // Backwards from the end, and round again until the window is full.
  uint32_t window = 0;
  for (uint32_t filled = 0; filled < 32 + bits; filled += bits) {
    for (uint32_t i = 0; i < bits; ++i)
      flat.windows[bits - 1 - i] = window = window >> 1 | uint32_t(pattern >> i) << 31;
  }
  flat.bits = bits;
}

}  // namespace

bool describeJpegGeometry(const jpeg_decompress_struct& codec, JpegDecodeJob& job) {
  if (!isOneBaselineScan(codec)) return false;
  // A lone component's MCU is one block, whatever its sampling factors.
  const bool grey = codec.num_components == 1;
  const uint32_t across =
      divideRoundingUp<uint32_t>(codec.image_width, grey ? 8 : 8 * codec.max_h_samp_factor);
  const uint32_t down =
      divideRoundingUp<uint32_t>(codec.image_height, grey ? 8 : 8 * codec.max_v_samp_factor);
  CodedScan& scan = job.scan;
  scan.mcu = {};
  for (int i = 0; i < codec.num_components; ++i) {
    const uint32_t width = grey ? 1 : codec.comp_info[i].h_samp_factor;
    const uint32_t height = grey ? 1 : codec.comp_info[i].v_samp_factor;
    job.planes[i] = {.side = 8 * codec.scale_num / codec.scale_denom,
                     .blocksAcross = across * width,
                     .blockCount = across * width * down * height,
                     .mcuWidth = width,
                     .mcuHeight = height,
                     .firstInMcu = scan.mcu.blocks};
    if (scan.mcu.blocks + width * height > D_MAX_BLOCKS_IN_MCU) return false;
    for (uint32_t block = 0; block < width * height; ++block)
      scan.mcu.components |= i << 2 * scan.mcu.blocks++;
  }
  if (!grey && !describeChroma(codec, job)) return false;
  for (CodedPlane& plane : job.planes)
    plane.stride = roundUpTo<uint32_t>(plane.blocksAcross * plane.side, 32);
  job.picture.lumaStride = job.planes[0].stride;
  job.picture.chromaStride = job.planes[1].stride;
  job.picture.width = int(codec.output_width);
  job.picture.height = int(codec.output_height);

  const uint32_t mcus = across * down;
  const uint32_t mcusPerInterval = codec.restart_interval == 0 ? mcus : codec.restart_interval;
  scan.bookCount = 2 * codec.num_components;
  scan.intervalCount = divideRoundingUp(mcus, mcusPerInterval);
  scan.blockCount = mcus * scan.mcu.blocks;
  scan.blocksPerInterval = mcusPerInterval * scan.mcu.blocks;
  // A block takes two bits at least, and an interval a byte and a marker. So a short file asks for little.
  const size_t bytes = bytesAfterJpegHeader(codec).size();
  return bytes <= kMostDeviceScanBytes && scan.blockCount <= kMostScanBlocks &&
         scan.blockCount <= 4 * bytes && scan.intervalCount <= bytes / 3;
}

bool describeJpegTables(const jpeg_decompress_struct& codec, JpegDecodeJob& job) {
  for (int i = 0; i < codec.num_components; ++i) {
    const jpeg_component_info& component = codec.comp_info[i];
    const JQUANT_TBL& quantisers = *codec.quant_tbl_ptrs[component.quant_tbl_no];
    std::ranges::transform(kPlaceOfZigzag, job.dequantisers[i].steps,
                           [&](uint32_t place) { return 64 * quantisers.quantval[place] + place; });
    if (!describeCodeBook(*codec.dc_huff_tbl_ptrs[component.dc_tbl_no], true, job.books[2 * i]) ||
        !describeCodeBook(*codec.ac_huff_tbl_ptrs[component.ac_tbl_no], false, job.books[2 * i + 1])) {
      return false;
    }
  }
  describeFlatMcu(job);
  return true;
}

std::optional<ByteSpan> unstuffJpegScan(ByteSpan data, uint8_t* to, RestartInterval* intervals,
                                        CodedScan& scan) {
  RestartInterval next{};
  for (uint32_t i = 0; i < scan.intervalCount; ++i) {
    intervals[i] = next;
    const UnstuffedBytes done = unstuffUpToMarker(data.data(), data.size(), to + next.firstByte);
    const int marker = i + 1 == scan.intervalCount ? JPEG_EOI : JPEG_RST0 + int(i % 8);
    if (done.written == 0 || data.size() - done.read < 2 || data[done.read + 1] != marker)
      return std::nullopt;
    data = data.subspan(done.read + 2);
    next.firstByte += uint32_t(done.written);
    next.firstSubsequence += divideRoundingUp(uint32_t(done.written), kSubsequenceBytes);
  }
  intervals[scan.intervalCount] = next;
  scan.subsequenceCount = next.firstSubsequence;
  return data;
}

}  // namespace warpix
