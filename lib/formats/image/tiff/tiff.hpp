// What TIFF's reader and writer share.
#pragma once

#define TIFF_DISABLE_DEPRECATED
#include <tiffio.h>

#include <array>
#include <exception>

#include "formats/image/codec.hpp"

namespace warpix {

/// The tags of a page that are carried as EXIF.
constexpr std::array<uint16_t, 12> kCarriedTiffTags = {
    TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,        TIFFTAG_MODEL,        TIFFTAG_SOFTWARE,
    TIFFTAG_DATETIME,         TIFFTAG_ARTIST,      TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT,
    TIFFTAG_ORIENTATION,      TIFFTAG_XRESOLUTION, TIFFTAG_YRESOLUTION,  TIFFTAG_RESOLUTIONUNIT};

/// The name of a page whose last channel is a component of a vector, and not a band of unknown meaning.
constexpr const char* kTiffVectorPageName = "vectors";

/// ImageJ, OME and tifffile keep the layout of the pages in the description. It would be untrue of a result.
inline bool describesPageLayout(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("<?xml") ||
         description.starts_with("<OME") || description.starts_with("{\"shape\"") ||
         description.starts_with("shape=");
}

/// libtiff's handle on a source or a sink, with its messages turned into Errors.
class TiffFile {
 public:
  explicit TiffFile(ByteSource& source);
  TiffFile(ByteSink& sink, bool bigTiff);
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;
  ~TiffFile();

  TIFF* get() const { return tiff_; }

  /// Takes the outcome of a call, and throws the cause of a failure.
  void check(bool succeeded);
  /// The same, but damage that libtiff reported and then made up pixels for is a failure too.
  void checkPixels(bool succeeded) { check(succeeded && complaint_.empty()); }

  template <class T>
  T field(uint32_t tag, T fallback = 0) const {
    TIFFGetFieldDefaulted(tiff_, tag, &fallback);
    return fallback;
  }

  template <class... Values>
  void set(uint32_t tag, Values... values) {
    check(TIFFSetField(tiff_, tag, values...) != 0);
  }

 private:
  void open(const char* mode);
  uint64_t size() const { return sink_ != nullptr ? sink_->size() : source_->size().value_or(0); }
  tmsize_t transfer(void* bytes, tmsize_t count, bool writing) noexcept;

  ByteSource* source_ = nullptr;
  ByteSink* sink_ = nullptr;
  TIFF* tiff_ = nullptr;
  uint64_t position_ = 0;
  /// The first message since the last check.
  std::string complaint_;
  std::exception_ptr failure_;
  bool readPastEnd_ = false;
};

std::unique_ptr<Encoder> makeTiffEncoder(const EncoderContext& context);

}  // namespace warpix
