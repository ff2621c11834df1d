#include "formats/image/tiff/tiff.hpp"

#include <set>

#include "formats/image/exif.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/stored_numbers.hpp"
#include "formats/image/tiff/pixels.hpp"
#include "formats/image/tiff/stack.hpp"
#include "formats/image/tiff/tag_io.hpp"

namespace warpix {
namespace {

/// A thumbnail, or a level of a pyramid.
bool isTiffPreview(const TiffFile& file) {
  return (file.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
}

void addSubDirectories(const TiffFile& file, std::vector<uint64_t>& offsets) {
  uint16_t count = 0;
  const uint64_t* listed = nullptr;
  TIFFGetField(file.get(), TIFFTAG_SUBIFD, &count, &listed);
  offsets.insert(offsets.end(), listed, listed + count);
  if (count != 0) checkedPageCount(offsets.size());
}

/// SubIFDs are not read, so they must be previews. Each may have SubIFDs and successors of its own.
void checkSubDirectories(ByteSource& source, std::vector<uint64_t> pending) {
  if (pending.empty()) return;
  TiffFile file(source);
  std::set<uint64_t> seen = {0};
  while (!pending.empty()) {
    const uint64_t offset = pending.back();
    pending.pop_back();
    if (seen.contains(offset)) continue;
    file.check(TIFFSetSubDirectory(file.get(), offset) != 0);
    while (seen.insert(TIFFCurrentDirOffset(file.get())).second) {
      if (!isTiffPreview(file))
        throw Error("this TIFF has SubIFD images that are not marked as previews; save them as pages");
      addSubDirectories(file, pending);
      if (TIFFLastDirectory(file.get()) != 0) break;
      file.check(TIFFReadDirectory(file.get()) != 0);
    }
  }
}

/// What the pages of a stack have in common.
std::array<uint32_t, 5> formOfPage(const TiffFile& file) {
  return {file.field<uint32_t>(TIFFTAG_IMAGEWIDTH), file.field<uint32_t>(TIFFTAG_IMAGELENGTH),
          file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL), file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE),
          file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT)};
}

class TiffDecoder final : public Decoder {
 public:
  TiffDecoder(ByteSource& source, const ReadOptions& options)
      : source_(source), options_(options), file_(source) {
    const uint64_t claimed = imageJPageCount(description());
    if (describesPageLayout(description()) &&
        description().find("\"truncated\": true") != std::string_view::npos) {
      throw Error("this tifffile stack lists only its first page; save it without truncate=True");
    }
    hasImageJUnit_ = imageJValue(description(), "unit").has_value();
    const auto form = formOfPage(file_);
    int directories = 1;
    std::vector<uint64_t> subDirectories;
    for (;; directories = checkedPageCount(directories + 1)) {
      pages_ += isTiffPreview(file_) ? 0 : 1;
      uniform_ = uniform_ && (isTiffPreview(file_) || formOfPage(file_) == form);
      addSubDirectories(file_, subDirectories);
      if (TIFFLastDirectory(file_.get()) != 0) break;
      file_.check(TIFFReadDirectory(file_.get()) != 0);
    }
    if (pages_ == 0) throw Error("the TIFF's pages are only previews, as in a camera's raw file");
    checkSubDirectories(source, std::move(subDirectories));
    if (claimed > uint64_t(pages_)) {
      throw Error("this ImageJ stack lists only {} of its {} pages; save it as BigTIFF or OME-TIFF", pages_,
                  claimed);
    }
    if (directories > 1) file_.check(TIFFSetDirectory(file_.get(), 0) != 0);
    if (options.volume && isHyperstack(description(), uint64_t(pages_))) {
      throw Error(
          "its {} pages mix several channels, times or positions, and a volume's run along z only; "
          "save each stack as a file",
          pages_);
    }
  }

  int pageCount() const override { return pages_; }

  PageHeader readHeader() override {
    for (bool advance = pixels_ != nullptr; advance || isTiffPreview(file_); advance = false) {
      file_.check(TIFFReadDirectory(file_.get()) != 0);
    }
    file_.check(true);  // It also forgets complaints about tags, which say nothing about the pixels.
    const bool first = pixels_ == nullptr;
    pixels_ = std::make_unique<TiffPixels>(file_, source_, options_);
    return {pixels_->shape(),
            {.exif = readExif(),
             .icc = readIcc(),
             .palette = pixels_->labelPalette(),
             .resolution = readTiffResolution(file_, hasImageJUnit_),
             .tiff = readTags(first)},
            pixels_->roundsSamples()};
  }

  void decode(Image& page) override { pixels_->decode(page, warnings, nullptr); }
  void decodeQuickly(Image& page, ThreadPool& threads) override { pixels_->decode(page, warnings, &threads); }

 private:
  /// The file's tags are about the stored pixels, and these are about the pixels that the reader gives.
  TiffTags readTags(bool first) {
    const ImageShape& shape = pixels_->shape();
    TiffTags tags{pixels_->layout(), readGeoTags(file_), file_.text(TIFFTAG_GDAL_METADATA),
                  file_.text(TIFFTAG_GDAL_NODATA)};
    if (first && describesPageLayout(description())) {
      tags.stack = {std::string(description()),
                    readImageJEntries(file_),
                    uniform_ ? pages_ : 0,
                    {shape.width, shape.height}};
    }
    const int orientation = file_.field<uint16_t>(TIFFTAG_ORIENTATION);
    if (orientation == kUpright || !options_.applyOrientation) return tags;
    return updatedTiffTags(tags,
                           {.from = shape,
                            .to = uprightShape(shape, orientation),
                            .matrix = uprightMatrix(shape, orientation),
                            .pagesFrom = pages_,
                            .pagesTo = pages_},
                           warnings);
  }

  std::string_view description() const { return file_.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""); }

  Bytes readExif() const {
    static_assert(kCarriedTiffTags[0] == TIFFTAG_IMAGEDESCRIPTION);
    const auto tags = std::span(kCarriedTiffTags).subspan(describesPageLayout(description()) ? 1 : 0);
    return formatExif(readExifTags(source_, tags, TIFFCurrentDirOffset(file_.get())));
  }

  Bytes readIcc() const {
    uint32_t size = 0;
    const uint8_t* profile = nullptr;
    TIFFGetField(file_.get(), TIFFTAG_ICCPROFILE, &size, &profile);
    return {profile, profile + size};
  }

  ByteSource& source_;
  ReadOptions options_;
  TiffFile file_;
  int pages_ = 0;
  bool uniform_ = true;
  bool hasImageJUnit_ = false;
  std::unique_ptr<TiffPixels> pixels_;
};

bool isTiff(ByteSpan bytes) {
  using namespace std::string_view_literals;
  const std::string_view magic = asText(bytes).substr(0, 4);
  return magic == "II*\0"sv || magic == "MM\0*"sv || magic == "II+\0"sv || magic == "MM\0+"sv;
}

/// From "LIBTIFF, Version 4.5.0", which more lines follow.
std::string tiffLibrary() {
  std::string_view text = TIFFGetVersion();
  text = text.substr(0, text.find('\n'));
  return fmt::format("libtiff {}", text.substr(text.rfind(' ') + 1));
}

}  // namespace

std::vector<NumberType> tiffNumberTypes(ByteSource& source) {
  if (!isTiff(source.peek(kSignatureBytes))) return {};
  std::vector<NumberType> types;
  for (TiffFile file(source);; file.check(TIFFReadDirectory(file.get()) != 0)) {
    if (!isTiffPreview(file)) types.push_back(numberTypeOfPage(file));
    if (TIFFLastDirectory(file.get()) != 0) return types;
  }
}

const ImageFormat kTiffFormat = {
    .name = "tif",
    .otherExtensions = "tiff",
    .capabilities = kHoldsAnyDepth | kHoldsAnyLayout | kHoldsPages | kHoldsVectors | kHoldsBands |
                    kHoldsAnyLabels | kSeeksWhileWriting,
    .library = tiffLibrary,
    .recognises = isTiff,
    .makeDecoder = makeDecoder<TiffDecoder>,
    .makeEncoder = makeTiffEncoder,
};

}  // namespace warpix
