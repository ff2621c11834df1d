#include <list>

#include "formats/image/codec.hpp"
#include "formats/image/icc.hpp"
#include "formats/image/image_file.hpp"
#include "formats/image/pixel_layout.hpp"

namespace warpix {
namespace {

void checkDepthFits(const ImageFormat& format, SampleType type) {
  const unsigned needed = type == SampleType::U8    ? kHolds8Bit
                          : type == SampleType::U16 ? kHolds16Bit
                                                    : kHoldsFloat;
  if (format.has(needed)) return;
  const char* depths = !format.has(kHolds8Bit) ? "float" : format.has(kHolds16Bit) ? "8 or --depth 16" : "8";
  throw Error("{} cannot hold {} samples; convert them with --depth {}, or write {}", format.name,
              depthName(type), depths, type == SampleType::F32 ? "tif or npy" : "png or tif");
}

/// The fewest channels in which the format stores the page without loss.
int storedChannels(const ImageFormat& format, const ImageShape& shape) {
  const int channels = shape.channels;
  if (format.has(kHoldsManyChannels) || (format.has(kHoldsBands) && shape.components == 1)) return channels;
  if (channels > 4) throw Error("{} cannot hold {} channels; write tif or npy", format.name, channels);
  const bool holdsNumbers =
      format.has(kHoldsVectors) || (format.has(kHoldsDataChannel) && shape.components == 1);
  if (shape.kind == ChannelKind::Numbers && holdsNumbers) return channels;
  if (shape.hasAlpha()) {
    if (channels == 2 && format.has(kHoldsGreyAlpha)) return 2;
    if (format.has(kHoldsRgba)) return 4;
    throw Error("{} cannot hold alpha; flatten it with --background V[,V,V], or write {}", format.name,
                shape.type == SampleType::F32 ? "tif or npy" : "png");
  }
  if (channels == 2 && shape.components == 1)
    throw Error("{} cannot hold 2 bands; write tif or npy, or give --last-channel alpha", format.name);
  if (channels == 1 && format.has(kHoldsGrey)) return 1;
  if (channels <= 3 && format.has(kHoldsRgb)) return 3;
  throw Error("{} cannot hold {} channels; write {}", format.name, channels,
              channels == 3 ? "ppm or pnm" : "tif or npy");
}

/// Refuses a page that the format cannot hold.
int channelsToWrite(const ImageFormat& format, const ImageShape& shape) {
  if (shape.components > 1 && shape.channels > shape.components && !format.has(kHoldsManyChannels)) {
    throw Error("{} cannot hold a vector for each channel; write npy", format.name);
  }
  if (shape.labelType != LabelType::AsSamples && !format.has(kHoldsAnyLabels))
    throw Error("{} cannot hold labels that are signed or have over 16 bits; write tif or npy", format.name);
  checkDepthFits(format, shape.type);
  if (std::max(shape.width, shape.height) > format.maxSide) {
    throw Error("{} cannot hold {}x{} pixels, as its limit is {} a side; write png or tif", format.name,
                shape.width, shape.height, format.maxSide);
  }
  return storedChannels(format, shape);
}

/// The metadata itself if all of it suits the page, and otherwise a copy without the rest, in `copies`.
const Metadata& metadataToWrite(const Metadata& metadata, const ImageShape& stored,
                                std::list<Metadata>& copies) {
  const bool keepsIcc = metadata.icc.empty() || iccDescribes(metadata.icc, stored);
  const bool keepsPalette =
      metadata.palette.empty() || (stored.channels == 1 && stored.type == SampleType::U8);
  if (keepsIcc && keepsPalette) return metadata;
  Metadata& copy = copies.emplace_back(metadata);
  if (!keepsIcc) copy.icc.clear();
  if (!keepsPalette) copy.palette.clear();
  return copy;
}

void checkWritable(const ImageFormat& format, const WriteOptions& options) {
  if (!isWritable(format)) throw Error("{} is only read; write png instead", format.name);
  if (options.pageCount > 1 && !format.has(kHoldsPages)) {
    throw Error("{} cannot hold {} pages; write tif or npy", format.name, options.pageCount);
  }
}

}  // namespace

void checkFits(const ImageFormat& format, const WriteOptions& options, const ImageShape& shape) {
  checkWritable(format, options);
  channelsToWrite(format, shape);
}

bool encodesOnDevice(const ImageFormat& format, const WriteOptions& options, const ImageShape& shape) {
  return format.encodeOnDevice != nullptr && !options.small &&
         channelsToWrite(format, shape) == shape.channels;
}

void encodeOnDevice(Stream& stream, const ImageFormat& format, const WriteOptions& options,
                    std::span<const PageToEncode> pages, const FileTaker& take) {
  checkWritable(format, options);
  std::list<Metadata> copies;
  std::vector<PageToEncode> suited(pages.begin(), pages.end());
  for (auto& [page, metadata] : suited) {
    if (!encodesOnDevice(format, options, page->shape())) {
      throw Error("only the host can encode this {} image as {}", describe(page->shape()), format.name);
    }
    metadata = &metadataToWrite(*metadata, page->shape(), copies);
  }
  if (!suited.empty()) format.encodeOnDevice(stream, options, suited, take);
}

uint64_t deviceEncodingBytes(const ImageFormat& format, const ImageShape& shape) {
  return format.deviceEncodingBytes == nullptr ? 0 : format.deviceEncodingBytes(shape);
}

struct ImageWriter::State {
  const ImageFormat& format;
  EncoderContext context;
  std::unique_ptr<Encoder> encoder;
  int pagesWritten = 0;
};

ImageWriter::ImageWriter(const ImageFormat& format, ByteSink& sink, const WriteOptions& options,
                         ThreadPool& threads) {
  checkWritable(format, options);
  const EncoderContext context{sink, options, threads};
  state_ = std::make_unique<State>(State{format, context, format.makeEncoder(context)});
}

ImageWriter::~ImageWriter() = default;

void ImageWriter::write(const Image& page, const Metadata& metadata) {
  const int channels = channelsToWrite(state_->format, page.shape());
  Image widened;
  if (channels != page.channels()) {
    widened = page.shape().colourChannels() == 2 ? withZeroThirdChannel(page) : greyAsColour(page);
    widened.setKind(page.shape().kind);
  }
  const Image& stored = channels == page.channels() ? page : widened;
  std::list<Metadata> copies;
  state_->encoder->encode(stored, metadataToWrite(metadata, stored.shape(), copies));
  ++state_->pagesWritten;
}

void ImageWriter::finish() {
  if (state_->pagesWritten != state_->context.options.pageCount) {
    throw Error("{} pages were announced and {} written", state_->context.options.pageCount,
                state_->pagesWritten);
  }
  state_->encoder.reset();
}

std::string encodeImage(const Image& image, const ImageFormat& format, ThreadPool& threads,
                        const WriteOptions& options, const Metadata& metadata) {
  MemorySink sink;
  ImageWriter writer(format, sink, options, threads);
  writer.write(image, metadata);
  writer.finish();
  return sink.take();
}

}  // namespace warpix
