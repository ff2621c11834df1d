#include "formats/image/jpeg/offload.hpp"

#include <cstring>

#include "core/error.hpp"
#include "formats/image/jpeg/baseline.hpp"
#include "formats/image/jpeg/engine_batches.hpp"
#include "formats/image/jpeg/probe.hpp"

namespace warpix {
namespace {

/// What libjpeg-turbo takes for a photograph.
constexpr double kEngineSavingPerPixel = 5e-9;
/// Below this, handing a file over costs a core more than decoding it.
constexpr size_t kFewestEnginePixels = 256 * 256;
/// A few times what a photograph takes to get through a busy engine.
constexpr double kEngineLateSeconds = 0.04;

std::optional<PlaneLayout> layoutForEngine(ImageReader& reader, JpegDecoding mode) {
  const std::optional<PlaneLayout> layout = mode == JpegDecoding::Cpu ? std::nullopt : reader.planeLayout();
  if (!layout) return std::nullopt;
  const auto [shorter, longer] = std::minmax(layout->shape.width, layout->shape.height);
  const bool fits = shorter >= JpegEngine::kShortestSide && longer <= JpegEngine::kLongestSide;
  const bool repays = mode == JpegDecoding::Engine || layout->shape.pixels() >= kFewestEnginePixels;
  return fits && repays ? layout : std::nullopt;
}

/// Points the kernel's planes into one new buffer.
Buffer allocatePlanes(Stream& stream, PlanesToPixelsKernel& kernel) {
  const int count = kernel.layout.shape.channels;
  std::array<size_t, 4> offsets{};
  for (int i = 0; i < count; ++i) {
    const ImageShape shape = kernel.layout.planeShape(i);
    kernel.planes[i] = {nullptr, roundUpTo<size_t>(shape.width, 64), shape};
    offsets.at(i + 1) = offsets.at(i) + kernel.planes[i].stride * roundUpTo(shape.height, 16);
  }
  Buffer memory = stream.array<uint8_t>(offsets.at(count));
  for (int i = 0; i < count; ++i) kernel.planes[i].data = memory.data() + offsets.at(i);
  return memory;
}

bool passesCheck(Stream& stream, const ScanCheck& check) {
  const Buffer input = stream.upload(check.input());
  ScanCheckKernel kernel = check.kernelOn(input.data());
  const Buffer walks = stream.array<ScanWalk>(kernel.pieceCount);
  kernel.walks = walks.data<ScanWalk>();
  stream.run(kernel);
  return check.isFlawless(stream.download(kernel.walks, kernel.pieceCount));
}

bool haveSameRows(const Image& a, const Image& b) {
  for (int y = 0; y < a.height(); ++y) {
    if (std::memcmp(a.row(y), b.row(y), a.shape().rowBytes()) != 0) return false;
  }
  return true;
}

}  // namespace

JpegOffload::JpegOffload(JpegDecoding mode, StreamPool& streams, int threads, Profile* profile,
                         OpenEngine open)
    : mode_(mode), streams_(streams), threads_(threads), profile_(profile), open_(std::move(open)) {}

JpegOffload::~JpegOffload() = default;

double JpegOffload::secondsSaved(ImageReader& reader, double remaining) const {
  const std::optional<PlaneLayout> layout = layoutForEngine(reader, mode_);
  const double seconds = layout ? kEngineSavingPerPixel * double(layout->shape.pixels()) : 0;
  const bool repays = seconds * remaining / threads_ > kJpegEngineStartSeconds;
  return repays || mode_ == JpegDecoding::Engine ? seconds : 0;
}

std::optional<Image> JpegOffload::decode(ImageReader& reader, Stream& stream, double remaining) {
  if (!ready_) {
    if (secondsSaved(reader, remaining) == 0) return std::nullopt;
    // Under Auto nobody asks for the outcome: without an engine, the CPU goes on decoding.
    std::call_once(starting_, [&] {
      started_ = std::async(std::launch::async, &JpegOffload::start, this, stream.onGpu());
    });
    if (mode_ == JpegDecoding::Auto) return std::nullopt;
    std::shared_future<void>(started_).get();
  }
  if (mode_ == JpegDecoding::Auto && backlog_.reaches(JpegBatches::kCapacity, kEngineLateSeconds))
    return std::nullopt;
  const Backlog::Entry entry(backlog_);
  return decodeWith(*batches_, reader, stream);
}

void JpegOffload::start(bool onGpu) {
  const ScopedTimer timer(profile_, "start jpeg engine");
  auto batches = std::make_unique<JpegBatches>(open_());
  proveExact(*batches, *streams_.lease(onGpu));
  batches_ = std::move(batches);
  ready_ = true;
}

void JpegOffload::proveExact(JpegBatches& batches, Stream& stream) const {
  const std::array<ProbeJpeg, 4> probes = {{{{{301, 227, 3}, 2, 2}, 90},
                                            {{{299, 230, 3}, 2, 1}, 50, 7},
                                            {{{290, 229, 3}, 1, 1}, 100, 0, true},
                                            {{{303, 225, 1}, 1, 1}, 5}}};
  for (const ProbeJpeg& probe : probes) {
    const Bytes file = makeProbeJpeg(probe);
    ImageReader reader(ByteSource(file), {});
    std::optional<Image> image = decodeWith(batches, reader, stream);
    if (!image || !haveSameRows(stream.toHost(std::move(*image)), readImage(ByteSource(file)))) {
      throw Error("this GPU's JPEG engine does not give libjpeg's pixels");
    }
  }
}

std::optional<Image> JpegOffload::decodeWith(JpegBatches& batches, ImageReader& reader,
                                             Stream& stream) const {
  const std::optional<PlaneLayout> layout = layoutForEngine(reader, mode_);
  if (!layout) return std::nullopt;
  BaselineJpeg baseline;
  {
    const ScopedTimer timer(profile_, "parse jpeg");
    if (!reader.parseBaselineJpeg(baseline)) return std::nullopt;
  }

  PlanesToPixelsKernel kernel{*layout};
  const Buffer planes = allocatePlanes(stream, kernel);
  // This waits for the stream, after which the engine's own may use the planes.
  if (!passesCheck(stream, baseline.check)) return std::nullopt;
  {
    const ScopedTimer timer(profile_, "jpeg engine");
    const PlaneJob job{{baseline.file.data(), baseline.file.size()},
                       {kernel.planes, size_t(layout->shape.channels)}};
    if (!stream.threads().cores().whileBlocked([&] { return batches.decode(job); })) return std::nullopt;
  }
  Image image = stream.image(reader.shape());
  kernel.target = image.view();
  stream.run(kernel);
  reader.skip();
  return image;
}

}  // namespace warpix
