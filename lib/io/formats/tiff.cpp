#include "io/formats/tiff.hpp"

#include "io/exif.hpp"
#include "io/formats/tiff_pixels.hpp"
#include "io/formats/tiff_stack.hpp"

namespace warpix {
namespace {

class TiffDecoder final : public Decoder {
 public:
  TiffDecoder(Source& source, const ReadOptions& options)
      : source_(source), options_(options), file_(source) {
    const uint64_t claimed = imageJPageCount(description());
    if (describesPageLayout(description()) &&
        description().find("\"truncated\": true") != std::string_view::npos) {
      throw Error("this tifffile stack lists only its first page; save it without truncate=True");
    }
    int directories = 1;
    pages_ = isPreview() ? 0 : 1;
    for (; TIFFLastDirectory(file_.get()) == 0; directories = checkedPageCount(directories + 1)) {
      file_.check(TIFFReadDirectory(file_.get()) != 0);
      pages_ += isPreview() ? 0 : 1;
    }
    if (pages_ == 0) throw Error("the TIFF's pages are only previews, as in a camera's raw file");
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
    for (bool advance = pixels_ != nullptr; advance || isPreview(); advance = false) {
      file_.check(TIFFReadDirectory(file_.get()) != 0);
    }
    file_.check(true);  // It also forgets complaints about tags, which say nothing about the pixels.
    pixels_ = std::make_unique<TiffPixels>(file_, source_.size().value_or(0), options_);
    return {pixels_->shape(), {readExif(), readIcc()}, pixels_->roundsSamples()};
  }

  void decode(Image& page) override { pixels_->decode(page); }

 private:
  /// A thumbnail, or a level of a pyramid.
  bool isPreview() const { return (file_.field<uint32_t>(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0; }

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

  Source& source_;
  ReadOptions options_;
  TiffFile file_;
  int pages_ = 0;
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

const ImageFormat kTiffFormat = {
    .name = "tif",
    .otherExtensions = "tiff",
    .capabilities = kHoldsAnyDepth | kHoldsAnyLayout | kHoldsPages | kHoldsVectors | kSeeksWhileWriting,
    .library = tiffLibrary,
    .recognises = isTiff,
    .makeDecoder = makeDecoder<TiffDecoder>,
    .makeEncoder = makeTiffEncoder,
};

}  // namespace warpix
