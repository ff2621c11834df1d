// HEIC and AVIF, through libheif. With its codecs it takes longer to load than a small image takes to
// process, so it is loaded when the first such file comes.
#include <dlfcn.h>
#include <libheif/heif.h>

#include <algorithm>

#include "formats/image/codec.hpp"
#include "formats/image/colour_space.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/icc.hpp"
#include "formats/image/pixel_layout.hpp"

/// A function of libheif, with the type that its header declares.
#define WARPIX_HEIF(name) reinterpret_cast<decltype(&heif_##name)>(heifFunction("heif_" #name))

namespace warpix {
namespace {

/// Null if it is not installed. It stays loaded.
void* loadedLibheif() {
  static void* const kLibrary = [] {
    void* library = dlopen("libheif.so.1", RTLD_LAZY);
    if (void* initialise = library == nullptr ? nullptr : dlsym(library, "heif_init"))
      reinterpret_cast<decltype(&heif_init)>(initialise)(nullptr);
    return library;
  }();
  return kLibrary;
}

void* heifFunction(const char* name) {
  void* function = loadedLibheif() == nullptr ? nullptr : dlsym(loadedLibheif(), name);
  if (function == nullptr)
    throw Error("HEIC and AVIF need libheif 1.15 or later, which is not installed (the package libheif1)");
  return function;
}

template <class T, class Release>
std::unique_ptr<T, Release> ownedBy(Release release, T* object) {
  return {object, release};
}

void checkHeif(const heif_error& error) {
  if (error.code == heif_error_Ok) return;
  if (error.subcode == heif_suberror_End_of_data) throwCutShort();
  if (error.subcode == heif_suberror_Unsupported_codec || error.code == heif_error_Plugin_loading_error) {
    throw Error(
        "libheif has no decoder for this file; install libheif-plugin-libde265 for HEIC, or "
        "libheif-plugin-dav1d for AVIF");
  }
  const std::string_view message = error.message;
  throw Error("libheif cannot read it: {}", message.substr(0, message.find('\n')));
}

/// Whether the file's first box names one of these brands, as its main one or as a compatible one.
bool hasHeifBrand(ByteSpan file, std::initializer_list<std::string_view> brands) {
  if (file.size() < 12 || asText(file).substr(4, 4) != "ftyp") return false;
  const size_t end = std::min<size_t>(file.size(), loadInteger(file, 0, 4, ByteOrder::Big));
  for (size_t at = 8; at + 4 <= end; at += 4) {
    if (std::ranges::count(brands, asText(file).substr(at, 4)) != 0) return true;
  }
  return false;
}

/// libheif can ignore the rotation and the mirroring only together with the crop, which removes the codec's
/// padding. So the angle becomes 0, and the mirroring becomes a property of its size that changes nothing:
/// the choice of the default operating point.
Bytes withoutHeifOrientation(ByteSpan file) {
  using namespace std::string_view_literals;
  Bytes copy(file.begin(), file.end());
  for (const auto& [box, idle] :
       {std::pair("\0\0\0\tirot"sv, "\0\0\0\tirot\0"sv), {"\0\0\0\timir"sv, "\0\0\0\ta1op\0"sv}}) {
    for (size_t at = asText(file).find(box); at < file.size() - box.size();
         at = asText(file).find(box, at + 1))
      std::ranges::copy(idle, copy.data() + at);
  }
  return copy;
}

void scaleToSixteenBits(Image& page, int bits) {
  const uint32_t highest = (1U << bits) - 1;
  for (int y = 0; y < page.height(); ++y) {
    for (uint16_t& sample : std::span(page.row<uint16_t>(y), size_t(page.width()) * page.channels()))
      sample = scaledLevel(std::min<uint32_t>(sample, highest), highest, UINT16_MAX);
  }
}

class HeifDecoder final : public Decoder {
 public:
  HeifDecoder(ByteSource& source, const ReadOptions& options) : file_(source.rest()), options_(options) {}

  PageHeader readHeader() override {
    if (hasHeifBrand(file_, {"avis", "msf1", "hevc", "hevx"}))
      throw Error("an animated HEIC or AVIF is not supported; split it into frames first");
    if (!options_.applyOrientation) file_ = unturned_ = withoutHeifOrientation(file_);
    context_ = {WARPIX_HEIF(context_alloc)(), WARPIX_HEIF(context_free)};
    WARPIX_HEIF(context_set_max_decoding_threads)(context_.get(), 0);
    checkHeif(WARPIX_HEIF(context_read_from_memory_without_copy)(context_.get(), file_.data(), file_.size(),
                                                                 nullptr));
    heif_image_handle* handle = nullptr;
    checkHeif(WARPIX_HEIF(context_get_primary_image_handle)(context_.get(), &handle));
    handle_ = {handle, WARPIX_HEIF(image_handle_release)};
    if (const int count = WARPIX_HEIF(context_get_number_of_top_level_images)(context_.get()); count > 1)
      warnings.add("only the primary one of its {} images is read", count);

    const int channels = WARPIX_HEIF(image_handle_has_alpha_channel)(handle) != 0 ? 4 : 3;
    const SampleType type =
        WARPIX_HEIF(image_handle_get_luma_bits_per_pixel)(handle) > 8 ? SampleType::U16 : SampleType::U8;
    const auto shapeOf = [&](int width, int height) {
      return checkedShape(uint32_t(width), uint32_t(height), channels, type, options_);
    };
    const ImageShape coded = shapeOf(WARPIX_HEIF(image_handle_get_ispe_width)(handle),
                                     WARPIX_HEIF(image_handle_get_ispe_height)(handle));
    PageHeader header{
        shapeOf(WARPIX_HEIF(image_handle_get_width)(handle), WARPIX_HEIF(image_handle_get_height)(handle))};
    premultiplied_ = channels == 4 && WARPIX_HEIF(image_handle_is_premultiplied_alpha)(handle) != 0;
    header.roundsSamples = premultiplied_;
    readColour(header.metadata);
    header.metadata.exif = readExif();
    // The file's own properties turn the picture. EXIF's orientation only repeats them, where it is not
    // stale.
    const int orientation = takeOrientation(header.metadata.exif);
    const ImageShape upright = uprightShape(coded, orientation);
    if (options_.applyOrientation && header.shape.width <= upright.width &&
        header.shape.height <= upright.height)
      turnMetadata(header.metadata, uprightShape(header.shape, orientation), orientation);
    return header;
  }

  void decode(Image& page) override {
    const bool alpha = page.channels() == 4;
    const heif_chroma layout =
        page.type() == SampleType::U8
            ? (alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB)
            : (alpha ? heif_chroma_interleaved_RRGGBBAA_LE : heif_chroma_interleaved_RRGGBB_LE);
    heif_image* image = nullptr;
    checkHeif(WARPIX_HEIF(decode_image)(handle_.get(), &image, heif_colorspace_RGB, layout, nullptr));
    const auto owner = ownedBy(WARPIX_HEIF(image_release), image);
    constexpr heif_channel kAll = heif_channel_interleaved;
    int stride = 0;
    const uint8_t* rows = WARPIX_HEIF(image_get_plane_readonly)(image, kAll, &stride);
    const int bits = WARPIX_HEIF(image_get_bits_per_pixel_range)(image, kAll);
    if (rows == nullptr || WARPIX_HEIF(image_get_width)(image, kAll) != page.width() ||
        WARPIX_HEIF(image_get_height)(image, kAll) != page.height() ||
        size_t(stride) < page.shape().rowBytes() ||
        (page.type() == SampleType::U16 && (bits <= 8 || bits > 16))) {
      throw Error("bad HEIF: its pixels are not of the size or depth that its header gives");
    }
    for (int y = 0; y < page.height(); ++y)
      std::memcpy(page.row(y), rows + size_t(y) * stride, page.shape().rowBytes());
    if (page.type() == SampleType::U16) scaleToSixteenBits(page, bits);
    if (premultiplied_) divideByAlpha(page);
  }

 private:
  Bytes readExif() const {
    heif_item_id id = 0;
    if (WARPIX_HEIF(image_handle_get_list_of_metadata_block_IDs)(handle_.get(), "Exif", &id, 1) < 1)
      return {};
    Bytes block(WARPIX_HEIF(image_handle_get_metadata_size)(handle_.get(), id));
    if (block.size() < 4) return {};
    checkHeif(WARPIX_HEIF(image_handle_get_metadata)(handle_.get(), id, block.data()));
    // It starts with the offset of the TIFF structure.
    const uint64_t start = 4 + loadInteger(block, 0, 4, ByteOrder::Big);
    return start < block.size() ? withoutExifPrefix(ByteSpan(block).subspan(start)) : Bytes();
  }

  void readColour(Metadata& metadata) const {
    if (const size_t size = WARPIX_HEIF(image_handle_get_raw_color_profile_size)(handle_.get()); size != 0) {
      if (size > kMaxIccBytes) return;
      metadata.icc.resize(size);
      return checkHeif(WARPIX_HEIF(image_handle_get_raw_color_profile)(handle_.get(), metadata.icc.data()));
    }
    heif_color_profile_nclx* codes = nullptr;
    if (WARPIX_HEIF(image_handle_get_nclx_color_profile)(handle_.get(), &codes).code != heif_error_Ok) return;
    const auto owner = ownedBy(WARPIX_HEIF(nclx_color_profile_free), codes);
    const heif_color_primaries primaries = codes->color_primaries;
    const heif_transfer_characteristics transfer = codes->transfer_characteristics;
    if (isOrdinaryColour(primaries, transfer)) return;
    // The pixels are RGB of full range, and what is unspecified is as in sRGB.
    metadata.colour.codePoints = {
        uint8_t(primaries == heif_color_primaries_unspecified ? heif_color_primaries_ITU_R_BT_709_5
                                                              : primaries),
        uint8_t(transfer == heif_transfer_characteristic_unspecified
                    ? heif_transfer_characteristic_IEC_61966_2_1
                    : transfer),
        heif_matrix_coefficients_RGB_GBR, 1};
  }

  ByteSpan file_;
  ReadOptions options_;
  Bytes unturned_;
  std::shared_ptr<heif_context> context_;
  std::shared_ptr<heif_image_handle> handle_;
  bool premultiplied_ = false;
};

std::string heifLibrary() {
  if (loadedLibheif() == nullptr) return "libheif is not installed";
  return fmt::format("libheif {}", WARPIX_HEIF(get_version)());
}

}  // namespace

const ImageFormat kAvifFormat = {
    .name = "avif",
    .library = heifLibrary,
    .recognises =
        [](ByteSpan bytes) {
          return hasHeifBrand(bytes, {"avif", "avis"});
        },
    .makeDecoder = makeDecoder<HeifDecoder>,
};

const ImageFormat kHeicFormat = {
    .name = "heic",
    .otherExtensions = "heif hif",
    .library = heifLibrary,
    .recognises =
        [](ByteSpan bytes) {
          return hasHeifBrand(bytes, {"heic", "heix", "heim", "heis", "hevc", "hevx", "mif1", "msf1"});
        },
    .makeDecoder = makeDecoder<HeifDecoder>,
};

}  // namespace warpix
