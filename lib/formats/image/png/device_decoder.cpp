// The host checks each chunk's CRC-32 and joins the pixel data; the device does the rest. Few large files are
// in flight at once, so each is inflated in many places. Nothing is written until the spans' sizes are known,
// so a stream that inflates past its image takes no memory.
#include "formats/image/png/device_decoder.hpp"

#include <algorithm>
#include <cstring>

#include "device/stream.hpp"
#include "formats/image/buffer_parts.hpp"
#include "formats/image/pixel_layout.hpp"
#include "kernels/png/decode.hpp"

namespace warpix {
namespace {

/// Bits and bytes are then counted in 32 bits, and InflatedSums cannot overflow.
constexpr size_t kMostDeviceZlibBytes = size_t(64) << 20;
constexpr size_t kMostDeviceInflatedBytes = size_t(128) << 20;
/// This bounds the time of the wavefront, and is within libpng's limits.
constexpr uint32_t kMostPngDiagonals = 1 << 15;
constexpr size_t kAdlerBytes = 4;

#define WARPIX_COUNT_STAGE(Stage) +1  // NOLINT(bugprone-macro-parentheses): a term of a sum.
constexpr size_t kPngDecodeStages = WARPIX_PNG_DECODE_STAGES(WARPIX_COUNT_STAGE);

/// What a file's chunks say.
struct PngDecodePlan {
  /// Without its pointers.
  PngDecodeJob job{};
  size_t zlibBytes = 0;
  Bytes palette;

  bool needsColourStage() const {
    const PngPicture& picture = job.picture;
    return !palette.empty() || picture.key != kNoPngKey || picture.orientation != kUpright;
  }

  /// What is uploaded.
  std::pair<uint8_t*, uint32_t*> takeInput(BufferParts& parts) const {
    return {parts.take<uint8_t>(zlibBytes + kInflateOverrunBytes), parts.take<uint32_t>(palette.size() / 4)};
  }

  void takeScratch(BufferParts& parts) {
    job.stream.spans = parts.take<InflateSpan>(job.stream.regions());
    job.stream.symbols = parts.take<uint16_t>(job.stream.bytes);
    job.picture.filters = parts.take<uint8_t>(job.picture.rows());
    if (needsColourStage())
      job.picture.stored.data = parts.take<uint8_t>(job.picture.stored.shape.storageBytes());
  }
};

/// The stored pixel that tRNS names, or kNoPngKey if it names none.
uint64_t pngKeyOf(ByteSpan content, const ImageShape& stored) {
  if (stored.hasAlpha() || content.size() != 2 * size_t(stored.channels)) return kNoPngKey;
  const int bits = 8 * bytesPerSample(stored.type);
  uint64_t key = 0;
  for (int c = 0; c < stored.channels; ++c) {
    const uint64_t sample = loadInteger(content, 2 * size_t(c), 2, ByteOrder::Big);
    if (sample >> bits != 0) return kNoPngKey;
    key |= sample << bits * c;
  }
  return key;
}

/// False unless the chunks that bear on the pixels are just as the standard has them.
bool planPngChunks(std::span<const StoredPngChunk> chunks, bool indexed, PngDecodePlan& plan) {
  bool transparent = false;
  for (const StoredPngChunk& chunk : chunks.subspan(1)) {
    const size_t size = chunk.content.size();
    if (chunk.type == "IDAT") {
      plan.zlibBytes += size;
      continue;
    }
    if (chunk.type != "PLTE" && chunk.type != "tRNS") {
      if (chunk.isCritical() && (chunk.type != "IEND" || size != 0)) return false;
      continue;
    }
    // The pixel data is one run, so it is either all before this chunk or all after it.
    if (plan.zlibBytes != 0 || transparent || size == 0) return false;
    transparent = chunk.type == "tRNS";
    if (indexed) {
      const bool sound = transparent ? size <= plan.palette.size() / 4
                                     : plan.palette.empty() && size % 3 == 0 && size <= 3 * kPaletteEntries;
      if (!sound) return false;
      addToPngPalette(chunk, plan.palette);
    } else {
      plan.job.picture.key = pngKeyOf(chunk.content, plan.job.picture.stored.shape);
      if (!transparent || plan.job.picture.key == kNoPngKey) return false;
    }
  }
  return indexed != plan.palette.empty();
}

/// Nothing for a file that only the host decodes. `shape` is the page's, as stored.
std::optional<PngDecodePlan> planPng(std::span<const StoredPngChunk> chunks, const ImageShape& shape,
                                     int orientation) {
  const ByteSpan header = chunks[0].content;
  const int depth = header[8];
  const int colourType = header[9];
  const bool indexed = colourType == (kPngPaletteBit | kPngColourBit);
  if (!indexed && (colourType & ~(kPngColourBit | kPngAlphaBit)) != 0) return std::nullopt;
  if ((depth != 8 && (depth != 16 || indexed)) || loadInteger(header, 10, 3, ByteOrder::Big) != 0)
    return std::nullopt;
  const int channels = (!indexed && (colourType & kPngColourBit) != 0 ? 3 : 1) + colourType / kPngAlphaBit;
  const ImageShape stored{shape.width, shape.height, channels, shape.type};
  if (stored.rowBytes() + 1 > kMostDeviceInflatedBytes / size_t(stored.height)) return std::nullopt;

  PngDecodePlan plan;
  PngPicture& picture = plan.job.picture;
  picture.stored = {nullptr, stored.stride(), stored};
  picture.orientation = orientation;
  picture.key = kNoPngKey;
  if (!hasRegularPngChunks(chunks) || !planPngChunks(chunks, indexed, plan)) return std::nullopt;
  if (plan.zlibBytes <= kFirstDeflateBit / 8 + kAdlerBytes || plan.zlibBytes > kMostDeviceZlibBytes ||
      picture.rows() + picture.rowCells() > kMostPngDiagonals)
    return std::nullopt;
  picture.paletteSize = uint32_t(plan.palette.size() / 4);
  plan.job.stream.endBit = uint32_t(8 * (plan.zlibBytes - kAdlerBytes));
  plan.job.stream.bytes = (picture.rowBytes() + 1) * picture.rows();
  return plan;
}

/// What is uploaded of a batch once its images exist.
struct PngDecodeTables {
  PngDecodeJob* jobs;
  PngVerdict* verdicts;
  /// For each stage in turn.
  uint32_t* firstTasks;

  PngDecodeTables(BufferParts& parts, size_t count)
      : jobs(parts.take<PngDecodeJob>(count)),
        verdicts(parts.take<PngVerdict>(count)),
        firstTasks(parts.take<uint32_t>(count * kPngDecodeStages)) {}
};

class PngDecodeBatch {
 public:
  PngDecodeBatch(Stream& stream, std::span<const DevicePng> files) : stream_(stream) {
    for (const DevicePng& file : files) {
      // Turning upright at most swaps the sides, so it also turns them back.
      std::optional<PngDecodePlan> plan =
          planPng(file.chunks, uprightShape(file.shape, file.orientation), file.orientation);
      if (plan) members_.push_back({&file, std::move(*plan)});
    }
  }

  void decode() {
    const Buffer input = uploadInput();
    if (members_.empty()) return;
    BufferParts sizes;
    const PngDecodeTables unplaced(sizes, members_.size());
    const Buffer tables(sizes.size());
    for (Member& member : members_) member.plan.takeScratch(sizes);
    const Buffer scratch = stream_.array<uint8_t>(sizes.size());
    BufferParts hostParts(tables.data());
    BufferParts parts(scratch.data());
    const PngDecodeTables host(hostParts, members_.size());
    const PngDecodeTables device(parts, members_.size());
    std::memset(tables.data(), 0, tables.size());
    for (size_t i = 0; i < members_.size(); ++i) {
      Member& member = members_[i];
      PngPicture& picture = member.plan.job.picture;
      member.image = stream_.image(member.file->shape);
      picture.target = member.image.view();
      picture.stored.data = picture.target.data;
      member.plan.takeScratch(parts);
      host.jobs[i] = member.plan.job;
    }

    std::vector<std::function<void()>> launches;
#define WARPIX_PLAN_STAGE(Stage) launches.push_back(planStage<Stage>(launches.size(), host, device));
    WARPIX_PNG_DECODE_STAGES(WARPIX_PLAN_STAGE)
    stream_.upload(scratch.data(), tables.data(), tables.size());
    for (const auto& launchStage : launches) launchStage();
    const std::vector<PngVerdict> verdicts = stream_.download(device.verdicts, members_.size());
    for (size_t i = 0; i < members_.size(); ++i) {
      Member& member = members_[i];
      if (verdicts[i].flawed == 0 && adlerOf(verdicts[i].sums, member.plan.job.stream.bytes) == member.adler)
        member.file->image = std::move(member.image);
    }
  }

 private:
  struct Member {
    const DevicePng* file;
    PngDecodePlan plan;
    uint32_t adler = 0;
    Image image;
  };

  static uint32_t adlerOf(const InflatedSums& sums, uint32_t bytes) {
    return uint32_t((sums.weighted + bytes) % kAdlerModulus << 16 | (sums.plain + 1) % kAdlerModulus);
  }

  /// Joins the file's pixel data. False if a chunk's checksum or zlib's header is wrong.
  static bool stage(Member& member, uint8_t* to) {
    uint8_t* end = to;
    for (const StoredPngChunk& chunk : member.file->chunks) {
      if (!chunk.hasRightChecksum()) return false;
      if (chunk.type == "IDAT") end = std::copy(chunk.content.begin(), chunk.content.end(), end);
    }
    std::fill_n(end, kInflateOverrunBytes, 0);
    member.adler = uint32_t(loadInteger({end - kAdlerBytes, end}, 0, kAdlerBytes, ByteOrder::Big));
    member.plan.job.stream.longestDistance = 256U << to[0] / 16;
    constexpr int kDeflateMethod = 8;
    constexpr int kHasDictionary = 0x20;
    return to[0] % 16 == kDeflateMethod && member.plan.job.stream.longestDistance <= kDeflateHistory &&
           (to[1] & kHasDictionary) == 0 && (to[0] * 256 + to[1]) % 31 == 0;
  }

  /// Drops the members that stage() refuses.
  Buffer uploadInput() {
    if (members_.empty()) return {};
    BufferParts sizes;
    for (const Member& member : members_) member.plan.takeInput(sizes);
    const Buffer staged(sizes.size());
    Buffer input = stream_.array<uint8_t>(sizes.size());
    BufferParts hostParts(staged.data());
    BufferParts parts(input.data());
    for (Member& member : members_) {
      const auto [hostZlib, hostPalette] = member.plan.takeInput(hostParts);
      const auto [zlib, palette] = member.plan.takeInput(parts);
      if (!stage(member, hostZlib)) member.file = nullptr;
      std::ranges::copy(member.plan.palette, reinterpret_cast<uint8_t*>(hostPalette));
      member.plan.job.stream.words = reinterpret_cast<const uint32_t*>(zlib);
      member.plan.job.picture.palette = palette;
    }
    std::erase_if(members_, [](const Member& member) { return member.file == nullptr; });
    stream_.upload(input.data(), staged.data(), staged.size());
    return input;
  }

  /// Shares out the stage's tasks, and gives what launches it.
  template <class Stage>
  std::function<void()> planStage(size_t place, const PngDecodeTables& host, const PngDecodeTables& device) {
    const auto count = uint32_t(members_.size());
    PngDecodeKernel<Stage> kernel{device.jobs, device.verdicts, device.firstTasks + place * count, count, 0};
    for (uint32_t i = 0; i < count; ++i) {
      host.firstTasks[place * count + i] = kernel.taskCount;
      kernel.taskCount += Stage::tasksOf(host.jobs[i]);
    }
    return [this, kernel] {
      if (kernel.taskCount != 0) stream_.run(kernel);
    };
  }

  Stream& stream_;
  std::vector<Member> members_;
};

}  // namespace

std::optional<DeviceDecoding> pngDeviceDecoding(std::span<const StoredPngChunk> chunks,
                                                const ImageShape& shape, bool mayTurn) {
  // What libdeflate takes for the codes, and what the bytes take that it makes.
  constexpr double kSecondsPerZlibByte = 6e-9;
  constexpr double kSecondsPerByte = 1e-9;
  // Smaller files, those of mostly long copies, and stored ones and noise are quick work for a core.
  constexpr size_t kFewestZlibBytes = size_t(16) << 10;
  constexpr double kHighestRatio = 24;
  constexpr double kLowestRatio = 1.02;
  // The wavefront of a thin image keeps its batch waiting.
  constexpr double kSecondsPerDiagonal = 2e-6;
  constexpr double kToleratedSeconds = 1e-3;

  // Every orientation but the upright one takes the same memory.
  std::optional<PngDecodePlan> plan = planPng(chunks, shape, mayTurn ? kUpright + 1 : kUpright);
  if (!plan) return std::nullopt;
  const PngDecodeJob& job = plan->job;
  const double ratio = double(job.stream.bytes) / double(plan->zlibBytes);
  const double seconds = kSecondsPerZlibByte * double(plan->zlibBytes) + kSecondsPerByte * job.stream.bytes;
  if (plan->zlibBytes < kFewestZlibBytes || ratio > kHighestRatio || ratio < kLowestRatio ||
      kSecondsPerDiagonal * (job.picture.rows() + job.picture.rowCells()) > kToleratedSeconds + seconds)
    return std::nullopt;
  BufferParts sizes;
  plan->takeInput(sizes);
  // The host's copy of the input is gone before the rest is taken, which is larger.
  const PngDecodeTables tables(sizes, 1);
  plan->takeScratch(sizes);
  return DeviceDecoding{sizes.size(), seconds};
}

void decodePngsOnDevice(Stream& stream, std::span<const DevicePng> files) {
  PngDecodeBatch(stream, files).decode();
}

}  // namespace warpix
