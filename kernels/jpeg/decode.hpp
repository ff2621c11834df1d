// The kernels that decode a batch of baseline JPEGs to libjpeg-turbo's pixels, in the order in which they
// run. No coefficients are stored: once each block's start is known, one thread takes it from codes to
// samples.
#pragma once

#include "kernels/jpeg/flat_runs.hpp"
#include "kernels/jpeg/idct.hpp"
#include "kernels/jpeg/planes.hpp"

namespace warpix {

/// The blocks of a plane, and the stored pixels, that one thread block takes.
constexpr uint32_t kIdctTileBlocks = 128;
constexpr int kColourTileWidth = 64;
constexpr int kColourTileHeight = 128;

/// One file. Its pointers are into the memory of the device.
struct JpegDecodeJob {
  CodedScan scan;
  CodedPlane planes[3];
  PlanePicture picture;
  Dequantisers dequantisers[3];
  CodeBook books[6];
  FlatMcu flat;
};

struct JpegDecodeBatch {
  const JpegDecodeJob* jobs;
  uint32_t count;
  /// For each job: 0 at first, and 1 once it is left to libjpeg.
  uint32_t* flawed;
};

/// A kernel's thread blocks, shared out among the jobs.
struct JobShares {
  /// The first of each job.
  const uint32_t* firsts;
  uint32_t total;
};

WARPIX_HD uint32_t sequencesOf(const CodedScan& scan) {
  return divideRoundingUp(scan.subsequenceCount, kSequenceLength);
}
WARPIX_HD uint32_t idctTilesOf(const CodedPlane& plane) {
  return divideRoundingUp(plane.blockCount, kIdctTileBlocks);
}
WARPIX_HD uint32_t colourTilesOf(const PlanePicture& picture) {
  return uint32_t(divideRoundingUp(picture.width, kColourTileWidth) *
                  divideRoundingUp(picture.height, kColourTileHeight));
}

/// On the host.
inline void makeCodeLookups(const JpegDecodeJob& job) {
  for (uint32_t book = 0; book < job.scan.bookCount; ++book) {
    for (uint32_t i = 0; i < CodeLookup::kSize; ++i)
      job.scan.lookups[book].codes[i] = lookupEntryOf(job.books[book], i);
  }
}

/// Makes the lookups of the code books.
struct JpegLookupKernel {
  static constexpr const char* kName = "jpeg tables";
  JpegDecodeBatch batch;
};

/// Synchronises the subsequences of each sequence, and sums their tallies. The first pass guesses the state
/// in which a sequence starts, and the second takes it from the first. Walks may still not join after that.
struct JpegSynchroniseKernel {
  static constexpr const char* kName = "jpeg synchronise";
  JpegDecodeBatch batch;
  JobShares sequences;
  bool firstPass;
};

/// Checks every code, and notes where each block starts.
struct JpegIndexKernel {
  static constexpr const char* kName = "jpeg index";
  JpegDecodeBatch batch;
  JobShares sequences;
};

struct JpegIdctKernel {
  static constexpr const char* kName = "jpeg idct";
  JpegDecodeBatch batch;
  JobShares tiles;
};

struct JpegColourKernel {
  static constexpr const char* kName = "jpeg colour";
  JpegDecodeBatch batch;
  JobShares tiles;
};

void launch(const JpegLookupKernel& kernel, ThreadPool& threads);
void launch(const JpegLookupKernel& kernel, CudaStream stream);
void launch(const JpegSynchroniseKernel& kernel, ThreadPool& threads);
void launch(const JpegSynchroniseKernel& kernel, CudaStream stream);
void launch(const JpegIndexKernel& kernel, ThreadPool& threads);
void launch(const JpegIndexKernel& kernel, CudaStream stream);
void launch(const JpegIdctKernel& kernel, ThreadPool& threads);
void launch(const JpegIdctKernel& kernel, CudaStream stream);
void launch(const JpegColourKernel& kernel, ThreadPool& threads);
void launch(const JpegColourKernel& kernel, CudaStream stream);

}  // namespace warpix
