#include "formats/image/jpeg/device_decoder.hpp"

#include <cstring>
#include <new>

#include "device/stream.hpp"
#include "formats/image/appended.hpp"
#include "formats/image/buffer_parts.hpp"
#include "formats/image/jpeg/decode_job.hpp"

namespace warpix {
namespace {

/// What is uploaded of a file, besides its job.
struct ScanUpload {
  RestartInterval* intervals;
  uint8_t* bytes;

  ScanUpload(BufferParts& parts, const CodedScan& scan, size_t byteCount)
      : intervals(parts.take<RestartInterval>(scan.intervalCount + 1)),
        bytes(parts.take<uint8_t>(roundUpTo<size_t>(byteCount, 16) + 4 * kScanOverrunWords)) {}
};

/// What is uploaded of a batch, before its scans.
struct BatchUpload {
  JpegDecodeJob* jobs;
  uint32_t* flawed;
  uint32_t* firstSequences;
  uint32_t* firstIdctTiles;
  uint32_t* firstColourTiles;

  BatchUpload(BufferParts& parts, size_t count)
      : jobs(parts.take<JpegDecodeJob>(count)),
        flawed(parts.take<uint32_t>(count)),
        firstSequences(parts.take<uint32_t>(count)),
        firstIdctTiles(parts.take<uint32_t>(count)),
        firstColourTiles(parts.take<uint32_t>(count)) {}
};

void takeDecodingScratch(BufferParts& parts, JpegDecodeJob& job) {
  CodedScan& scan = job.scan;
  scan.lookups = parts.take<CodeLookup>(scan.bookCount);
  scan.walks = parts.take<SubsequenceWalk>(scan.subsequenceCount);
  scan.sequences = parts.take<SequenceWalk>(sequencesOf(scan));
  scan.starts = parts.take<BlockStart>(scan.blockCount);
  for (uint32_t i = 0; i < scan.bookCount / 2; ++i) {
    CodedPlane& plane = job.planes[i];
    job.picture.planes[i] = plane.samples = parts.take<uint8_t>(plane.bytes());
  }
}

/// The files of a batch whose headers and markers are in order, laid out for one upload.
class StagedJpegs {
 public:
  explicit StagedJpegs(std::span<const DeviceJpeg> files)
      : room_(files.size()), memory_(mostBytesOf(files)), parts_(memory_.data()), host_(parts_, room_) {
    std::memset(memory_.data(), 0, parts_.size());
    for (const DeviceJpeg& file : files) add(file);
  }

  void decode(Stream& stream) {
    if (staged_.empty()) return;
    BufferParts sizes;
    sizes.take<uint8_t>(parts_.size());
    for (size_t i = 0; i < staged_.size(); ++i) takeDecodingScratch(sizes, host_.jobs[i]);
    const Buffer memory = stream.array<uint8_t>(sizes.size());
    BufferParts parts(memory.data());
    const BatchUpload device(parts, room_);
    for (size_t i = 0; i < staged_.size(); ++i) {
      CodedScan& scan = host_.jobs[i].scan;
      const ScanUpload upload(parts, scan, staged_[i].scanBytes);
      scan.intervals = upload.intervals;
      scan.words = reinterpret_cast<const uint32_t*>(upload.bytes);
      scan.books = device.jobs[i].books;
    }

    JobShares sequences{device.firstSequences};
    JobShares idctTiles{device.firstIdctTiles};
    JobShares colourTiles{device.firstColourTiles};
    std::vector<Image> images;
    for (size_t i = 0; i < staged_.size(); ++i) {
      JpegDecodeJob& job = host_.jobs[i];
      takeDecodingScratch(parts, job);
      job.picture.target = images.emplace_back(stream.image(staged_[i].page.shape)).view();
      host_.firstSequences[i] = sequences.total;
      host_.firstIdctTiles[i] = idctTiles.total;
      host_.firstColourTiles[i] = colourTiles.total;
      sequences.total += sequencesOf(job.scan);
      for (const CodedPlane& plane : job.planes) idctTiles.total += idctTilesOf(plane);
      colourTiles.total += colourTilesOf(job.picture);
    }

    const JpegDecodeBatch batch{device.jobs, uint32_t(staged_.size()), device.flawed};
    stream.upload(memory.data(), memory_.data(), parts_.size());
    stream.run(JpegLookupKernel{batch});
    stream.run(JpegSynchroniseKernel{batch, sequences, true});
    stream.run(JpegSynchroniseKernel{batch, sequences, false});
    stream.run(JpegIndexKernel{batch, sequences});
    stream.run(JpegIdctKernel{batch, idctTiles});
    stream.run(JpegColourKernel{batch, colourTiles});
    const std::vector<uint32_t> flawed = stream.download(batch.flawed, batch.count);
    for (size_t i = 0; i < staged_.size(); ++i) {
      if (flawed[i] == 0) staged_[i].page.image = std::move(images[i]);
    }
  }

 private:
  struct Staged {
    DevicePage& page;
    size_t scanBytes;
  };

  static size_t mostBytesOf(std::span<const DeviceJpeg> files) {
    BufferParts sizes;
    const BatchUpload batch(sizes, files.size());
    for (const DeviceJpeg& file : files) {
      JpegDecodeJob job{};
      if (!describeJpegGeometry(file.codec, job)) continue;
      const ScanUpload upload(sizes, job.scan, bytesAfterJpegHeader(file.codec).size());
    }
    return sizes.size();
  }

  void add(const DeviceJpeg& file) {
    JpegDecodeJob& job = *new (host_.jobs + staged_.size()) JpegDecodeJob{};
    if (!describeJpegGeometry(file.codec, job) || !describeJpegTables(file.codec, job)) return;
    job.picture.orientation = file.page.orientation;
    const ByteSpan data = bytesAfterJpegHeader(file.codec);
    BufferParts rest = parts_;
    const ScanUpload upload(rest, job.scan, data.size());
    const std::optional<ByteSpan> after = unstuffJpegScan(data, upload.bytes, upload.intervals, job.scan);
    if (!after || (!file.listsPictures && asText(*after).starts_with(kJpegStart))) return;
    const size_t scanBytes = upload.intervals[job.scan.intervalCount].firstByte;
    const ScanUpload kept(parts_, job.scan, scanBytes);
    std::fill(kept.bytes + scanBytes, memory_.data() + parts_.size(), 0);
    staged_.push_back({file.page, scanBytes});
  }

  size_t room_;
  Buffer memory_;
  BufferParts parts_;
  BatchUpload host_;
  std::vector<Staged> staged_;
};

}  // namespace

std::optional<DeviceDecoding> jpegDeviceDecoding(const jpeg_decompress_struct& codec) {
  // What libjpeg-turbo takes for the codes, and for the pixels that it makes.
  constexpr double kSecondsPerByte = 9e-9;
  constexpr double kSecondsPerPixel = 2e-9;
  JpegDecodeJob job{};
  if (!describeJpegGeometry(codec, job)) return std::nullopt;
  const size_t bytes = bytesAfterJpegHeader(codec).size();
  job.scan.subsequenceCount = uint32_t(bytes / kSubsequenceBytes) + job.scan.intervalCount;
  BufferParts sizes;
  const BatchUpload batch(sizes, 1);
  const ScanUpload upload(sizes, job.scan, bytes);
  const size_t onHost = sizes.size();
  takeDecodingScratch(sizes, job);
  const double pixels = double(codec.output_width) * codec.output_height;
  return DeviceDecoding{onHost + sizes.size(), kSecondsPerByte * double(bytes) + kSecondsPerPixel * pixels,
                        true};
}

void decodeJpegsOnDevice(Stream& stream, std::span<const DeviceJpeg> files) {
  StagedJpegs(files).decode(stream);
}

}  // namespace warpix
