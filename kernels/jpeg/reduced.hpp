// Decoding a baseline JPEG at a quarter or an eighth of its size, on one core. Such a decode is nearly all
// Huffman codes, which this reads without a branch for their length, and so faster than libjpeg-turbo.
#pragma once

#include "kernels/jpeg/decode.hpp"

namespace warpix {

/// Bytes that must be readable after the scan: the longest block, and a word.
constexpr size_t kSerialOverrunBytes = 64 * 4 + 16;

/// Fills the job's lookups, its planes and its picture's target, all on the host. False for a scan with a
/// flaw, which is left to libjpeg.
bool decodeReducedScan(const JpegDecodeJob& job);

}  // namespace warpix
