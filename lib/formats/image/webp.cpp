#include <webp/decode.h>
#include <webp/encode.h>
#include <webp/mux.h>

#include "formats/image/appended.hpp"
#include "formats/image/codec.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

using WebpContainer = std::unique_ptr<WebPMux, decltype(&WebPMuxDelete)>;

void checkWebpStatus(VP8StatusCode status) {
  if (status == VP8_STATUS_OUT_OF_MEMORY) throw std::bad_alloc();
  if (status == VP8_STATUS_NOT_ENOUGH_DATA) throwCutShort();
  if (status != VP8_STATUS_OK) throw Error("bad WebP: its data is damaged");
}

class WebpDecoder final : public Decoder {
 public:
  WebpDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}

  PageHeader readHeader() override {
    const uint64_t end = loadInteger(file_, 4, 4, ByteOrder::Little) + 8;
    if (end > file_.size()) throwCutShort();
    if (kWebpFormat.recognises(file_.subspan(end))) throwRunOfFrames("WebP");
    WebPBitstreamFeatures features{};
    checkWebpStatus(WebPGetFeatures(file_.data(), file_.size(), &features));
    if (features.has_animation != 0)
      throw Error("an animated WebP is not supported; split it into frames first");
    PageHeader header{checkedShape(features.width, features.height, features.has_alpha != 0 ? 4 : 3,
                                   SampleType::U8, options_)};
    const WebPData whole{file_.data(), file_.size()};
    const WebpContainer container(WebPMuxCreate(&whole, 0), WebPMuxDelete);
    const auto chunk = [&](const char* name) {
      WebPData content{};
      WebPMuxGetChunk(container.get(), name, &content);
      return ByteSpan(content.bytes, content.size);
    };
    header.metadata.exif = withoutExifPrefix(chunk("EXIF"));
    append(header.metadata.icc, chunk("ICCP"));
    return header;
  }

  void decode(Image& page) override {
    WebPDecoderConfig config;
    WebPInitDecoderConfig(&config);
    config.output.colorspace = page.channels() == 4 ? MODE_RGBA : MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = {page.row(0), int(page.shape().stride()), page.shape().storageBytes()};
    checkWebpStatus(WebPDecode(file_.data(), file_.size(), &config));
  }

 private:
  ByteSpan file_;
  ReadOptions options_;
};

void writeWebpWithMetadata(const WebPData& image, const Metadata& metadata, ByteSink& sink) {
  const WebpContainer container(WebPMuxCreate(&image, 0), WebPMuxDelete);
  const auto add = [&](const char* name, const Bytes& content) {
    const WebPData data{content.data(), content.size()};
    return content.empty() || WebPMuxSetChunk(container.get(), name, &data, 0) == WEBP_MUX_OK;
  };
  // WebP has no field of its own for the resolution.
  const Bytes exif =
      metadata.exif.empty() && metadata.resolution ? exifOfResolution(*metadata.resolution) : metadata.exif;
  WebPData file{};
  const std::unique_ptr<WebPData, decltype(&WebPDataClear)> owner(&file, WebPDataClear);
  if (!add("EXIF", exif) || !add("ICCP", metadata.icc) ||
      WebPMuxAssemble(container.get(), &file) != WEBP_MUX_OK) {
    throw Error("libwebp cannot add the metadata");
  }
  sink.write(ByteSpan(file.bytes, file.size));
}

void encodeWebp(const Image& page, const Metadata& metadata, const EncoderContext& to) {
  WebPConfig config;
  WebPConfigInit(&config);
  config.lossless = to.options.quality ? 0 : 1;
  config.exact = config.lossless;  // Colours under zero alpha are kept.
  if (to.options.quality) config.quality = float(*to.options.quality);

  WebPMemoryWriter encoded;
  WebPMemoryWriterInit(&encoded);
  const std::unique_ptr<WebPMemoryWriter, decltype(&WebPMemoryWriterClear)> encodedOwner(
      &encoded, WebPMemoryWriterClear);
  WebPPicture picture;
  WebPPictureInit(&picture);
  const std::unique_ptr<WebPPicture, decltype(&WebPPictureFree)> pictureOwner(&picture, WebPPictureFree);
  picture.use_argb = config.lossless;
  picture.width = page.width();
  picture.height = page.height();
  picture.writer = WebPMemoryWrite;
  picture.custom_ptr = &encoded;
  const auto importRows = page.channels() == 4 ? WebPPictureImportRGBA : WebPPictureImportRGB;
  if (importRows(&picture, page.row(0), int(page.shape().stride())) == 0) throw std::bad_alloc();
  if (WebPEncode(&config, &picture) == 0) {
    if (picture.error_code == VP8_ENC_ERROR_OUT_OF_MEMORY) throw std::bad_alloc();
    throw Error("libwebp cannot encode the image (error {}); write png or jpg", int(picture.error_code));
  }
  writeWebpWithMetadata({encoded.mem, encoded.size}, metadata, to.sink);
}

std::string webpLibrary() {
  const int version = WebPGetDecoderVersion();
  return fmt::format("libwebp {}.{}.{}", version >> 16, version >> 8 & 255, version & 255);
}

}  // namespace

const ImageFormat kWebpFormat = {
    .name = "webp",
    .capabilities = kHolds8Bit | kHoldsRgb | kHoldsRgba,
    .maxSide = WEBP_MAX_DIMENSION,
    .library = webpLibrary,
    .recognises =
        [](ByteSpan bytes) {
          return bytes.size() >= 12 && asText(bytes).starts_with("RIFF") &&
                 asText(bytes).substr(8, 4) == "WEBP";
        },
    .makeDecoder = makeDecoder<WebpDecoder>,
    .makeEncoder = makeEncoder<StatelessEncoder<encodeWebp>>,
};

}  // namespace warpix
