// From what libjpeg has read of a file to what the decoding kernels read.
#pragma once

#include "formats/image/jpeg/jpeg.hpp"
#include "kernels/jpeg/decode.hpp"

namespace warpix {

inline ByteSpan bytesAfterJpegHeader(const jpeg_decompress_struct& codec) {
  return {codec.src->next_input_byte, codec.src->bytes_in_buffer};
}

/// Fills in the job's sizes and counts, which the header gives. False if the kernels do not take such a file.
bool describeJpegGeometry(const jpeg_decompress_struct& codec, JpegDecodeJob& job);

/// Fills in its tables. False if libjpeg would refuse one.
bool describeJpegTables(const jpeg_decompress_struct& codec, JpegDecodeJob& job);

/// Copies the scan that starts `data` without its markers and stuffed bytes, and fills in `intervals` and the
/// count of subsequences. Gives what follows the end-of-image marker, or nothing if a marker is missing or
/// out of order. `to` has room for all of `data`.
std::optional<ByteSpan> unstuffJpegScan(ByteSpan data, uint8_t* to, RestartInterval* intervals,
                                        CodedScan& scan);

}  // namespace warpix
