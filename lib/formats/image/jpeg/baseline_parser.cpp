#include "formats/image/jpeg/baseline_parser.hpp"

#include <algorithm>
#include <numeric>

#include "formats/image/appended.hpp"
#include "formats/image/jpeg/baseline.hpp"

namespace warpix {
namespace {

bool hasBaselineTables(const jpeg_decompress_struct& codec, const jpeg_component_info& component) {
  if (component.quant_tbl_no >= NUM_QUANT_TBLS || component.dc_tbl_no >= NUM_HUFF_TBLS ||
      component.ac_tbl_no >= NUM_HUFF_TBLS) {
    return false;
  }
  const JQUANT_TBL* table = codec.quant_tbl_ptrs[component.quant_tbl_no];
  return table != nullptr && std::ranges::all_of(table->quantval, [](int q) { return q >= 1 && q <= 255; }) &&
         codec.dc_huff_tbl_ptrs[component.dc_tbl_no] != nullptr &&
         codec.ac_huff_tbl_ptrs[component.ac_tbl_no] != nullptr;
}

bool hasPlainChroma(const jpeg_decompress_struct& codec) {
  const jpeg_component_info& blue = codec.comp_info[1];
  const jpeg_component_info& red = codec.comp_info[2];
  return blue.h_samp_factor * blue.v_samp_factor * red.h_samp_factor * red.v_samp_factor == 1 &&
         blue.dc_tbl_no == red.dc_tbl_no && blue.ac_tbl_no == red.ac_tbl_no &&
         std::ranges::equal(codec.quant_tbl_ptrs[blue.quant_tbl_no]->quantval,
                            codec.quant_tbl_ptrs[red.quant_tbl_no]->quantval);
}

StoredHuffmanTable storedTableOf(const JHUFF_TBL& table) {
  const ByteSpan counts(table.bits + 1, 16);
  return {counts, {table.huffval, std::accumulate(counts.begin(), counts.end(), size_t(0))}};
}

ScanTables scanTablesOf(const jpeg_decompress_struct& codec, const jpeg_component_info& component) {
  ScanTables tables{storedTableOf(*codec.dc_huff_tbl_ptrs[component.dc_tbl_no]),
                    storedTableOf(*codec.ac_huff_tbl_ptrs[component.ac_tbl_no])};
  const JQUANT_TBL& natural = *codec.quant_tbl_ptrs[component.quant_tbl_no];
  // The zigzag runs along the diagonals, up and down in turn.
  for (int diagonal = 0, position = 0; diagonal < 15; ++diagonal) {
    for (int i = std::max(0, diagonal - 7); i <= std::min(diagonal, 7); ++i) {
      const int row = diagonal % 2 == 1 ? i : diagonal - i;
      tables.quantizers.at(position++) = uint8_t(natural.quantval[row * 8 + diagonal - row]);
    }
  }
  return tables;
}

Bytes plainJpegHeader(const PlaneLayout& layout, const ScanStructure& scan) {
  enum Marker : uint8_t { Frame = 0xC0, Huffman = 0xC4, Scan = 0xDA, Quantizers = 0xDB, Restarts = 0xDD };
  Bytes header = {0xFF, 0xD8};
  const auto put = [&](std::initializer_list<int> bytes) {
    for (const int byte : bytes) header.push_back(uint8_t(byte));
  };
  const auto putAll = [&](ByteSpan bytes) {
    for (const uint8_t byte : bytes) header.push_back(byte);
  };
  const auto begin = [&](Marker marker, size_t bytes) {
    put({0xFF, marker, int(bytes + 2) >> 8, int(bytes + 2)});
  };
  const auto putHuffman = [&](int id, const StoredHuffmanTable& table) {
    begin(Huffman, 17 + table.symbols.size());
    put({id});
    putAll(table.counts);
    putAll(table.symbols);
  };

  const ImageShape& shape = layout.shape;
  for (int id = 0; id < int(scan.tables.size()); ++id) {
    begin(Quantizers, 65);
    put({id});
    putAll(scan.tables[id].quantizers);
  }
  begin(Frame, 6 + 3 * shape.channels);
  put({8, shape.height >> 8, shape.height, shape.width >> 8, shape.width, shape.channels});
  put({1, layout.chromaStepX << 4 | layout.chromaStepY, 0});
  if (shape.channels == 3) put({2, 0x11, 1, 3, 0x11, 1});
  for (int id = 0; id < int(scan.tables.size()); ++id) {
    putHuffman(id, scan.tables[id].dc);
    putHuffman(0x10 + id, scan.tables[id].ac);
  }
  if (scan.restartInterval != 0) {
    begin(Restarts, 2);
    put({int(scan.restartInterval) >> 8, int(scan.restartInterval)});
  }
  begin(Scan, 4 + 2 * shape.channels);
  put({shape.channels, 1, 0});
  if (shape.channels == 3) put({2, 0x11, 3, 0x11});
  put({0, 63, 0});
  return header;
}

}  // namespace

std::optional<PlaneLayout> planeLayoutOf(const jpeg_decompress_struct& codec) {
  const bool oneSequentialScan = codec.progressive_mode == FALSE && codec.arith_code == FALSE &&
                                 codec.data_precision == 8 && codec.comps_in_scan == codec.num_components &&
                                 codec.Ss == 0 && codec.Se == 63 && codec.Ah == 0 && codec.Al == 0;
  const bool grey = codec.jpeg_color_space == JCS_GRAYSCALE;
  if (!oneSequentialScan || (!grey && codec.jpeg_color_space != JCS_YCbCr)) return std::nullopt;
  for (int i = 0; i < codec.num_components; ++i) {
    const jpeg_component_info& component = codec.comp_info[i];
    if (codec.cur_comp_info[i] != &component || !hasBaselineTables(codec, component)) return std::nullopt;
  }
  const ImageShape shape{int(codec.image_width), int(codec.image_height), codec.num_components};
  if (grey) return PlaneLayout{shape};
  const PlaneLayout layout{shape, codec.comp_info->h_samp_factor, codec.comp_info->v_samp_factor};
  const bool usual = layout.chromaStepX <= 2 && layout.chromaStepY <= layout.chromaStepX;
  if (!usual || !hasPlainChroma(codec) || layout.planeShape(1).width <= 2) return std::nullopt;
  return layout;
}

bool screenJpegOf(const jpeg_decompress_struct& codec, bool listsPictures, BaselineJpeg& baseline) {
  const std::optional<PlaneLayout> layout = planeLayoutOf(codec);
  if (!layout) return false;
  const ImageShape chroma = layout->planeShape(1);
  ScanStructure scan{
      .lumaBlocksPerUnit = layout->chromaStepX * layout->chromaStepY,
      .units = size_t(divideRoundingUp(chroma.width, 8)) * size_t(divideRoundingUp(chroma.height, 8)),
      .restartInterval = codec.restart_interval};
  for (int i = 0; i < std::min(codec.num_components, 2); ++i) {
    scan.tables.push_back(scanTablesOf(codec, codec.comp_info[i]));
  }
  const ByteSpan data(codec.src->next_input_byte, codec.src->bytes_in_buffer);
  const std::optional<size_t> length = baseline.check.prepare(data, scan);
  if (!length || (!listsPictures && asText(data.subspan(*length)).starts_with(kJpegStart))) return false;
  const Bytes header = plainJpegHeader(*layout, scan);
  baseline.file = Buffer(header.size() + *length);
  std::copy_n(data.data(), *length, std::copy(header.begin(), header.end(), baseline.file.data()));
  return true;
}

}  // namespace warpix
