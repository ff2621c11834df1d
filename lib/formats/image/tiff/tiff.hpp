// What TIFF's reader and writer share.
#pragma once

#define TIFF_DISABLE_DEPRECATED
#include <tiffio.h>

#include <array>
#include <exception>

#include "formats/image/codec.hpp"

namespace warpix {

/// The tags of a page that are carried as EXIF. Its resolution is not among them, being Metadata's own.
constexpr std::array<uint16_t, 9> kCarriedTiffTags = {
    TIFFTAG_IMAGEDESCRIPTION, TIFFTAG_MAKE,         TIFFTAG_MODEL,     TIFFTAG_SOFTWARE,   TIFFTAG_DATETIME,
    TIFFTAG_ARTIST,           TIFFTAG_HOSTCOMPUTER, TIFFTAG_COPYRIGHT, TIFFTAG_ORIENTATION};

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

  /// The values of a tag that libtiff may not know. Empty if it is absent, or of another type.
  template <class T>
  std::vector<T> values(uint32_t tag) const {
    const auto [data, count] = findValues(tag, kTiffTypeOf<T>);
    return {static_cast<const T*>(data), static_cast<const T*>(data) + count};
  }
  std::string text(uint32_t tag) const;

  /// Sets such a tag to a vector or a string, unless that is empty.
  template <class Values>
  void setValues(uint32_t tag, const Values& values) {
    using T = typename Values::value_type;
    const size_t terminator = std::is_same_v<T, char> ? 1 : 0;
    if (!values.empty()) setValues(tag, kTiffTypeOf<T>, values.data(), values.size() + terminator);
  }

  /// libtiff appends each strip to the file. While this is set, it takes the file to end there.
  void placeStripAt(std::optional<uint64_t> offset) { stripOffset_ = offset; }

 private:
  template <class T>
  static constexpr TIFFDataType kTiffTypeOf = std::is_same_v<T, char>     ? TIFF_ASCII
                                              : std::is_same_v<T, double> ? TIFF_DOUBLE
                                              : sizeof(T) == 1            ? TIFF_BYTE
                                              : sizeof(T) == 2            ? TIFF_SHORT
                                                                          : TIFF_LONG;

  std::pair<const void*, size_t> findValues(uint32_t tag, TIFFDataType type) const;
  void setValues(uint32_t tag, TIFFDataType type, const void* values, size_t count);
  void open(const char* mode);
  uint64_t size() const {
    return sink_ != nullptr ? stripOffset_.value_or(sink_->size()) : source_->size().value_or(0);
  }
  tmsize_t transfer(void* bytes, tmsize_t count, bool writing) noexcept;

  ByteSource* source_ = nullptr;
  ByteSink* sink_ = nullptr;
  TIFF* tiff_ = nullptr;
  uint64_t position_ = 0;
  std::optional<uint64_t> stripOffset_;
  /// The first message since the last check.
  std::string complaint_;
  std::exception_ptr failure_;
  bool readPastEnd_ = false;
};

std::unique_ptr<Encoder> makeTiffEncoder(const EncoderContext& context);

}  // namespace warpix
