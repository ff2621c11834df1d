#include <cctype>
#include <map>

#include "formats/image/codec.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/icc.hpp"
#include "formats/image/image_file.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/resolution.hpp"
#include "formats/image/unread_formats.hpp"

namespace warpix {
namespace {

const ImageFormat& formatOfContent(ByteSource& source) {
  const ByteSpan firstBytes = source.peek(kSignatureBytes);
  if (firstBytes.empty()) throw Error("the file is empty");
  const ImageFormat* format = recogniseImageFormat(firstBytes);
  if (format != nullptr) return *format;
  refuseUnreadFormat(source);
  throw Error("not an image in a known format (`warpix info` lists them)");
}

ChannelKind kindOf(const ImageShape& stored, const ReadOptions& options) {
  if (options.kind != ChannelKind::Colour) return options.kind;
  if (stored.channels > 4) return ChannelKind::Numbers;
  if (stored.channels % 2 != 0 || options.lastChannel == LastChannel::Auto) return stored.kind;
  return options.lastChannel == LastChannel::Alpha ? ChannelKind::Colour : ChannelKind::Numbers;
}

}  // namespace

struct ImageReader::State {
  ByteSource source;
  ReadOptions options;
  const ImageFormat& format;
  /// All that a pipe held, since decoders seek.
  std::optional<ByteSource> drained;
  std::unique_ptr<Decoder> decoder;
  int pagesRead = 0;
  std::optional<PageHeader> next;
  int nextOrientation = kUpright;
  PageHeader last;

  State(ByteSource input, const ReadOptions& readOptions)
      : source(std::move(input)), options(readOptions), format(formatOfContent(source)) {
    if (!source.size()) drained.emplace(source.rest());
    ByteSource& file = drained ? *drained : source;
    if (&format == &kTiffFormat) refuseRawTiff(file);
    decoder = format.makeDecoder(file, options);
    nextHeader();
  }

  PageHeader& nextHeader() {
    if (next) return *next;
    if (pagesRead == decoder->pageCount()) throw Error("the file has no more pages");
    PageHeader& header = next.emplace(decoder->readHeader());
    header.shape.kind = kindOf(header.shape, options);
    nextOrientation = takeOrientation(header.metadata.exif);
    if (!options.applyOrientation) nextOrientation = kUpright;
    if (!header.metadata.resolution) header.metadata.resolution = resolutionInExif(header.metadata.exif);
    turnMetadata(header.metadata, header.shape, nextOrientation);
    if (!iccDescribes(header.metadata.icc, header.shape)) header.metadata.icc.clear();
    return header;
  }
};

ImageReader::ImageReader(ByteSource source, const ReadOptions& options)
    : state_(std::make_unique<State>(std::move(source), options)) {}

ImageReader::ImageReader(ImageReader&&) noexcept = default;
ImageReader::~ImageReader() = default;

const ImageFormat& ImageReader::format() const { return state_->format; }

int ImageReader::pageCount() const { return state_->decoder->pageCount(); }

ImageShape ImageReader::shape() {
  const ImageShape stored = state_->nextHeader().shape;
  return uprightShape(stored, state_->nextOrientation);
}

uint64_t ImageReader::scratchBytes() { return state_->nextHeader().scratchBytes; }

Image ImageReader::read(ThreadPool* threads) {
  Image page(state_->nextHeader().shape);
  threads != nullptr ? state_->decoder->decodeQuickly(page, *threads) : state_->decoder->decode(page);
  skip();
  if (state_->nextOrientation != kUpright) page = uprightCopy(page, state_->nextOrientation);
  return page;
}

const Metadata& ImageReader::metadata() const { return state_->last.metadata; }

bool ImageReader::roundsSamples() const { return state_->last.roundsSamples; }

Warnings ImageReader::takeWarnings() { return std::exchange(state_->decoder->warnings, {}); }

int ImageReader::reduceTo(Size least) {
  ImageShape& stored = state_->nextHeader().shape;
  // Turning upright at most swaps the sides, so it also turns them back.
  const ImageShape asStored = uprightShape({least.width, least.height}, state_->nextOrientation);
  return state_->decoder->reduceTo({asStored.width, asStored.height}, stored);
}

Matrix3 ImageReader::reductionMatrix(Size full, int divisor) const {
  // The last stored pixels reach past the edge, and an orientation that reverses an axis puts them first.
  const int orientation = state_->nextOrientation;
  const bool reversesX = orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7;
  const bool reversesY = orientation == 3 || orientation == 4 || orientation == 7 || orientation == 8;
  const auto offset = [&](int side, bool reversed) {
    return 0.5 + (reversed ? roundUpTo(side, divisor) - side : 0);
  };
  return Matrix3::shift(-0.5, -0.5) * Matrix3::scale(1.0 / divisor, 1.0 / divisor) *
         Matrix3::shift(offset(full.width, reversesX), offset(full.height, reversesY));
}

std::optional<DeviceDecoding> ImageReader::deviceDecoding() {
  state_->nextHeader();
  return &state_->format == state_->options.hostOnly ? std::nullopt : state_->decoder->deviceDecoding();
}

void ImageReader::skip() {
  state_->last = std::move(state_->nextHeader());
  state_->next.reset();
  ++state_->pagesRead;
}

std::vector<std::optional<Image>> readOnDevice(Stream& stream, std::span<ImageReader* const> readers) {
  std::vector<std::optional<Image>> images(readers.size());
  std::map<const ImageFormat*, std::vector<DevicePage>> batches;
  for (size_t i = 0; i < readers.size(); ++i) {
    const ImageReader::State& state = *readers[i]->state_;
    if (state.format.decodeOnDevice == nullptr || &state.format == state.options.hostOnly || !state.next)
      continue;
    batches[&state.format].push_back({*state.decoder, readers[i]->shape(), state.nextOrientation, images[i]});
  }
  for (auto& [format, pages] : batches) format->decodeOnDevice(stream, pages);
  for (size_t i = 0; i < readers.size(); ++i) {
    if (images[i]) readers[i]->skip();
  }
  return images;
}

Image readImage(ByteSource source, const ReadOptions& options) {
  ImageReader reader(std::move(source), options);
  if (reader.pageCount() > 1)
    throw Error("the file has {} pages, and one image is needed", reader.pageCount());
  return reader.read();
}

Image readImage(const std::string& path, const ReadOptions& options) {
  return readImage(ByteSource::open(path), options);
}

std::optional<Bytes> readFrame(ByteSource& stream, const ReadOptions& options) {
  const bool first = stream.position() == 0;
  while (!first && !stream.peek(1).empty() && std::isspace(stream.peek(1)[0]) != 0) stream.get();
  if (stream.peek(1).empty()) return std::nullopt;
  const ImageFormat* format = recogniseImageFormat(stream.peek(2));
  if (format != nullptr && format->skipFrame != nullptr) {
    return stream.record([&] { format->skipFrame(stream, options); });
  }
  formatOfContent(stream);  // An endless stream of something else must not fill the memory.
  const ByteSpan all = stream.rest();
  return Bytes(all.begin(), all.end());
}

}  // namespace warpix
