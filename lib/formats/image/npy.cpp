// Images and volumes as NPY arrays, a page at a time.
#include <algorithm>

#include "formats/data/npy.hpp"
#include "formats/image/codec.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/stored_numbers.hpp"

namespace warpix {
namespace {

struct NpyImage {
  NpyHeader array;
  int pages;
  ImageShape shape;
};

NpyImage readNpyImageHeader(ByteSource& source, const ReadOptions& options) {
  const NpyHeader array = readNpyHeader(source);
  if (!array.type.isNumber()) throw Error("the array holds text, not an image");
  NpyShape axes = array.shape;
  if (axes.size() < 2 || axes.size() > 4) {
    throw Error("an array of shape {} is no image, which is (H,W), (H,W,C) or (P,H,W,C)",
                formatNpyShape(axes));
  }
  if (axes.size() == 2 || (axes.size() == 3 && options.volume)) axes.push_back(1);
  if (axes.size() == 3) axes.insert(axes.begin(), 1);
  if (axes[3] > kMaxBands) {
    throw Error(
        "an array of shape {} has {} channels, and 1 to {} are read; pages are (P,H,W,C), and "
        "--volume reads (D,H,W)",
        formatNpyShape(array.shape), axes[3], kMaxBands);
  }
  return {array, checkedPageCount(axes[0]), shapeOfStored(axes[2], axes[1], axes[3], array.type, options)};
}

/// Whether the last of four channels stays within 0 to 1, on all pages. The source is at the first element.
bool lastChannelCouldBeAlpha(ByteSource& source, const NpyHeader& array) {
  constexpr size_t kPieceNumbers = 1 << 14;
  // In Fortran order, that channel is the last quarter of the array.
  const size_t step = array.fortranOrder ? 1 : 4;
  uint64_t left = array.count() / 4 * step;
  source.skip((array.count() - left) * array.type.bytes);
  Bytes stored(kPieceNumbers * array.type.bytes);
  std::vector<float> values(kPieceNumbers);
  while (left != 0) {
    const size_t count = std::min<uint64_t>(left, kPieceNumbers);
    left -= count;
    source.read(stored.data(), count * array.type.bytes);
    if (array.order == ByteOrder::Big) swapBytes(stored.data(), count, array.type.bytes);
    convertNumbers(stored.data(), array.type, count, values.data());
    for (size_t i = step - 1; i < count; i += step) {
      if (!(values[i] >= 0 && values[i] <= 1)) return false;
    }
  }
  return true;
}

class NpyDecoder final : public Decoder {
 public:
  NpyDecoder(ByteSource& source, const ReadOptions& options)
      : source_(source), image_(readNpyImageHeader(source, options)), start_(source.position()) {
    source.skip(image_.array.dataBytes());
    if (isNpy(source.peek(kNpyMagicBytes))) {
      throw Error("the file holds several arrays; give it on stdin to have them read as frames");
    }
    source.seek(start_);
    ImageShape& shape = image_.shape;
    const bool guesses = shape.type == SampleType::F32 && options.kind == ChannelKind::Colour &&
                         options.lastChannel == LastChannel::Auto;
    if (guesses &&
        (shape.channels == 2 || (shape.channels == 4 && !lastChannelCouldBeAlpha(source, image_.array))))
      shape.kind = ChannelKind::Numbers;
    source.seek(start_);
  }

  int pageCount() const override { return image_.pages; }
  PageHeader readHeader() override {
    return {image_.shape, {}, image_.shape.type == SampleType::F32 && image_.array.type.exceedsFloat()};
  }

  void decode(Image& page) override {
    const NpyHeader& array = image_.array;
    const bool sameType = array.type == storedType(page.shape());
    if (sameType && !array.fortranOrder && array.order == ByteOrder::Little) return readRows(source_, page);
    const size_t samples = size_t(page.width()) * storedBands(page.shape());
    const Buffer stored(samples * array.type.bytes);
    if (array.fortranOrder && page_ == slabEnd_) readSlab();
    for (int y = 0; y < page.height(); ++y) {
      uint8_t* row = sameType ? page.row(y) : stored.data();
      array.fortranOrder ? gatherRow(y, row) : source_.read(row, stored.size());
      if (array.order == ByteOrder::Big) swapBytes(row, samples, array.type.bytes);
      if (sameType) continue;
      convertNumbers(row, array.type, samples, page.row<float>(y));
      if (warnings.empty() && roundsIntegers(row, array.type, samples))
        warnings.push_back(roundedIntegersWarning());
    }
    ++page_;
  }

 private:
  /// In Fortran order each page is spread over the whole file, so one pass collects as many as fit.
  void readSlab() {
    constexpr size_t kSlabBytes = size_t(256) << 20;
    const size_t size = image_.array.type.bytes;
    const size_t samples = image_.shape.pixels() * storedBands(image_.shape);
    const size_t pages = std::clamp<size_t>(kSlabBytes / (samples * size), 1, image_.pages - page_);
    slabBegin_ = page_;
    slabEnd_ = page_ + int(pages);
    if (slab_.size() == 0) slab_ = Buffer(samples * size * pages);
    if (pages == size_t(image_.pages)) return source_.read(slab_.data(), slab_.size());
    for (size_t i = 0; i < samples; ++i) {
      source_.seek(start_ + (i * image_.pages + page_) * size);
      source_.read(slab_.data() + i * pages * size, pages * size);
    }
  }

  void gatherRow(int y, uint8_t* to) const {
    const ImageShape& shape = image_.shape;
    const size_t size = image_.array.type.bytes;
    const size_t bands = storedBands(shape);
    for (size_t x = 0; x < size_t(shape.width); ++x) {
      for (size_t channel = 0; channel < bands; ++channel, to += size) {
        const size_t sample = (channel * shape.width + x) * shape.height + y;
        std::memcpy(to, slab_.data() + (sample * (slabEnd_ - slabBegin_) + page_ - slabBegin_) * size, size);
      }
    }
  }

  ByteSource& source_;
  NpyImage image_;
  uint64_t start_;
  int page_ = 0;
  Buffer slab_;
  int slabBegin_ = 0;
  int slabEnd_ = 0;
};

NpyShape arrayShapeOf(const ImageShape& page, const WriteOptions& options) {
  NpyShape axes;
  const bool paged = options.pageCount > 1 || options.volume;
  if (paged) axes.push_back(options.pageCount);
  axes.push_back(page.height);
  axes.push_back(page.width);
  if (page.components > 1 && page.channels > page.components) {
    axes.push_back(page.channels / page.components);
    axes.push_back(page.components);
  } else if (storedBands(page) > 1 || (paged && !options.volume)) {
    axes.push_back(storedBands(page));
  }
  return axes;
}

class NpyEncoder final : public Encoder {
 public:
  explicit NpyEncoder(const EncoderContext& context) : context_(context) {}

  void encode(const Image& page, const Metadata& /*metadata*/) override {
    if (!first_) {
      first_ = page.shape();
      context_.sink.write(
          formatNpyHeader(storedType(page.shape()), arrayShapeOf(page.shape(), context_.options)));
    }
    if (storedType(page.shape()) != storedType(*first_) ||
        arrayShapeOf(page.shape(), context_.options) != arrayShapeOf(*first_, context_.options)) {
      throw Error("npy cannot hold pages that differ ({} and {}); write tif", describe(*first_),
                  describe(page.shape()));
    }
    writeRows(context_.sink, page);
  }

 private:
  EncoderContext context_;
  std::optional<ImageShape> first_;
};

}  // namespace

const ImageFormat kNpyFormat = {
    .name = "npy",
    .capabilities =
        kHoldsAnyDepth | kHoldsAnyLayout | kHoldsPages | kHoldsVectors | kHoldsManyChannels | kHoldsAnyLabels,
    .recognises = [](ByteSpan bytes) { return asText(bytes).starts_with("\x93N"); },
    .makeDecoder = makeDecoder<NpyDecoder>,
    .makeEncoder = makeEncoder<NpyEncoder>,
    .skipFrame =
        [](ByteSource& stream, const ReadOptions& options) {
          stream.skip(readNpyImageHeader(stream, options).array.dataBytes());
        },
};

}  // namespace warpix
