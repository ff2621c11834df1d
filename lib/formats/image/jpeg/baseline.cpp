#include "formats/image/jpeg/baseline.hpp"

#include <algorithm>
#include <cstring>
#include <new>

namespace warpix {
namespace {

/// These keep bit counts and sums of DC differences within 32 bits, and the walks small.
constexpr size_t kMostCheckedScanBytes = size_t(64) << 20;
constexpr size_t kMostCheckedIntervals = 1 << 16;
constexpr size_t kShortestScanPiece = 256;
/// All that a baseline scan can use, and so all that hardware need have room for.
constexpr size_t kMostDcSymbols = 12;
constexpr size_t kMostAcSymbols = 162;
/// A walk reads this far past the last code.
constexpr size_t kScanOverrunBytes = 16;

/// False for a table with more codes than fit, or with a symbol above `mostSymbol`.
bool assignScanCodes(ScanCodes& codes, const StoredHuffmanTable& table, int mostSymbol) {
  int code = 0;
  int index = 0;
  for (int length = 1; length <= 16; ++length, code *= 2) {
    const int count = table.counts[length - 1];
    if (code + count >= 1 << length) return false;
    codes.offsets[length] = index - code;
    for (int i = 0; i < count; ++i, ++code, ++index) {
      const uint8_t symbol = codes.symbols[index] = table.symbols[index];
      if (symbol > mostSymbol) return false;
      const int spare = kScanLookupBits - length;
      if (spare >= 0) std::fill_n(codes.shortCodes + (code << spare), 1 << spare, length << 8 | symbol);
    }
    codes.ends[length] = code;
  }
  return true;
}

bool assignScanRules(ScanRules& rules, const ScanStructure& structure) {
  rules.lumaBlocks = structure.lumaBlocksPerUnit;
  rules.blocksPerUnit = rules.lumaBlocks + (structure.tables.size() == 1 ? 0 : 2);
  for (size_t i = 0; i < structure.tables.size(); ++i) {
    const ScanTables& tables = structure.tables[i];
    std::copy(tables.quantizers.begin(), tables.quantizers.end(), rules.quantizers[i]);
    if (tables.dc.symbols.size() > kMostDcSymbols || tables.ac.symbols.size() > kMostAcSymbols) return false;
    if (!assignScanCodes(rules.dc[i], tables.dc, 11) || !assignScanCodes(rules.ac[i], tables.ac, 255))
      return false;
  }
  return true;
}

/// Copies up to the next marker without the stuffed bytes, and moves `data` past it. Gives the marker's code,
/// or 0 if there is none.
int unstuffScan(ByteSpan& data, uint8_t*& to) {
  for (;;) {
    const size_t plain = asText(data).find('\xFF');
    if (plain == std::string_view::npos || plain + 1 == data.size()) return 0;
    to = std::copy_n(data.data(), plain, to);
    const int code = data[plain + 1];
    data = data.subspan(plain + 2);
    if (code != 0) return code;
    *to++ = 0xFF;
  }
}

}  // namespace

std::optional<size_t> ScanCheck::prepare(ByteSpan data, const ScanStructure& structure) {
  constexpr int kFirstRestart = 0xD0;
  constexpr int kEndOfImage = 0xD9;
  const size_t units = structure.restartInterval == 0 ? structure.units : structure.restartInterval;
  const size_t intervals = divideRoundingUp(structure.units, units);
  if (data.size() > kMostCheckedScanBytes || intervals > kMostCheckedIntervals) return std::nullopt;
  const size_t pieceBytes =
      std::max(kShortestScanPiece, divideRoundingUp<size_t>(data.size(), kScanPiecesAtOnce));
  input_ = Buffer(sizeof(ScanRules) + data.size() + 2 * kScanOverrunBytes +
                  (kScanPiecesAtOnce + intervals) * sizeof(ScanPiece));
  ScanRules& rules = *new (input_.data()) ScanRules{};
  if (!assignScanRules(rules, structure)) return std::nullopt;
  blocks_ = structure.units * rules.blocksPerUnit;
  blocksPerInterval_ = units * rules.blocksPerUnit;

  uint8_t* const words = input_.data() + sizeof(ScanRules);
  uint8_t* to = words;
  ByteSpan rest = data;
  pieces_.clear();
  for (size_t interval = 0; interval < intervals; ++interval) {
    const size_t begin = to - words;
    const int marker = unstuffScan(rest, to);
    const size_t end = to - words;
    if (end == begin ||
        marker != (interval + 1 == intervals ? kEndOfImage : kFirstRestart + int(interval % 8))) {
      return std::nullopt;
    }
    for (size_t at = begin; at < end; at += pieceBytes) {
      const size_t next = std::min(at + pieceBytes, end);
      pieces_.push_back({uint32_t(8 * at), uint32_t(8 * next), at == begin, next == end});
    }
  }
  piecesOffset_ = roundUpTo<size_t>(to - input_.data() + kScanOverrunBytes, kScanOverrunBytes);
  std::fill(to, input_.data() + piecesOffset_, 0);
  std::memcpy(input_.data() + piecesOffset_, pieces_.data(), pieces_.size() * sizeof(ScanPiece));
  return data.size() - rest.size();
}

ScanCheckKernel ScanCheck::kernelOn(const uint8_t* input) const {
  return {.rules = reinterpret_cast<const ScanRules*>(input),
          .pieces = reinterpret_cast<const ScanPiece*>(input + piecesOffset_),
          .pieceCount = int(pieces_.size()),
          .words = reinterpret_cast<const uint32_t*>(input + sizeof(ScanRules))};
}

bool ScanCheck::isFlawless(std::span<const ScanWalk> walks) const {
  const ScanRules& rules = *input_.data<ScanRules>();
  ScanPlace reached;
  std::array<int64_t, 3> dc{};
  size_t blocks = 0;
  size_t dueBlocks = 0;
  for (size_t i = 0; i < pieces_.size(); ++i) {
    const ScanWalk& walk = walks[i];
    if (walk.flawed || walk.from != reached) return false;
    reached = walk.to;
    blocks += walk.blocks;
    for (int c = 0; c < 3; ++c) {
      const int64_t furthest = std::max(dc[c] + walk.dc[c].high, -dc[c] - walk.dc[c].low);
      if (furthest * rules.quantizers[std::min(c, 1)][0] > kMostScanCoefficient) return false;
      dc[c] += walk.dc[c].sum;
    }
    if (!pieces_[i].endsInterval) continue;
    dueBlocks = std::min(dueBlocks + blocksPerInterval_, blocks_);
    if (reached != ScanPlace{pieces_[i].end} || blocks != dueBlocks) return false;
    dc = {};
  }
  return true;
}

}  // namespace warpix
