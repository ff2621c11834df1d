#include <fcntl.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "core/text.hpp"
#include "formats/image/tiff/tiff.hpp"

namespace warpix {
namespace {

int keepTiffError(TIFF* /*tiff*/, void* complaint, const char* /*module*/, const char* format,
                  va_list values) {
  std::array<char, 256> text{};
  std::vsnprintf(text.data(), text.size(), format, values);
  std::string& first = *static_cast<std::string*>(complaint);
  if (first.empty()) first = text.data();
  return 1;
}

/// Most warnings are about tags. The JPEG and fax decoders also use them for damaged pixels.
int keepTiffDamage(TIFF* tiff, void* complaint, const char* module, const char* format, va_list values) {
  const std::string_view from = module != nullptr ? module : "";
  const bool damage = from == "JPEGLib" || from.starts_with("Fax") ||
                      std::string_view(format).starts_with("Improper JPEG strip");
  return damage ? keepTiffError(tiff, complaint, module, format, values) : 1;
}

}  // namespace

TiffFile::TiffFile(ByteSource& source) : source_(&source) { open("rm"); }

TiffFile::TiffFile(ByteSink& sink, bool bigTiff) : sink_(&sink) { open(bigTiff ? "wl8" : "wl"); }

TiffFile::~TiffFile() {
  if (sink_ != nullptr) TIFFSetMode(tiff_, O_RDONLY);  // A page that failed is not flushed.
  TIFFCleanup(tiff_);
}

void TiffFile::open(const char* mode) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(TIFFOpenOptionsAlloc(),
                                                                                 TIFFOpenOptionsFree);
  if (!options) throw std::bad_alloc();
  TIFFOpenOptionsSetErrorHandlerExtR(options.get(), keepTiffError, &complaint_);
  TIFFOpenOptionsSetWarningHandlerExtR(options.get(), keepTiffDamage, &complaint_);
  const auto read = [](thandle_t file, void* to, tmsize_t count) {
    return static_cast<TiffFile*>(file)->transfer(to, count, false);
  };
  const auto write = [](thandle_t file, void* from, tmsize_t count) {
    return static_cast<TiffFile*>(file)->transfer(from, count, true);
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    TiffFile& file = *static_cast<TiffFile*>(handle);
    return file.position_ = offset + (whence == SEEK_SET   ? 0
                                      : whence == SEEK_CUR ? file.position_
                                                           : file.size());
  };
  const auto measure = [](thandle_t file) -> toff_t { return static_cast<TiffFile*>(file)->size(); };
  tiff_ = TIFFClientOpenExt(
      "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; }, measure, nullptr, nullptr,
      options.get());
  if (tiff_ == nullptr) check(false);
}

tmsize_t TiffFile::transfer(void* bytes, tmsize_t count, bool writing) noexcept {
  auto* data = static_cast<uint8_t*>(bytes);
  size_t done = 0;
  try {
    if (sink_ != nullptr) {
      sink_->seek(position_);
      if (writing) sink_->write(ByteSpan(data, count));
      done = writing ? count : sink_->readUpTo(data, count);
    } else {
      source_->seek(std::min(position_, size()));
      done = source_->readUpTo(data, count);
      readPastEnd_ |= done < size_t(count);
    }
  } catch (...) {
    failure_ = std::current_exception();
  }
  position_ += done;
  return tmsize_t(done);
}

// How libtiff passes a tag's count, if at all, depends on whether its version knows the tag.
std::pair<const void*, size_t> TiffFile::findValues(uint32_t tag, TIFFDataType type) const {
  const TIFFField* field = TIFFFindField(tiff_, tag, TIFF_ANY);
  if (field == nullptr || TIFFFieldDataType(field) != type) return {};
  const char* data = nullptr;
  if (TIFFFieldPassCount(field) == 0) {
    if (type != TIFF_ASCII || TIFFGetField(tiff_, tag, &data) == 0) return {};
    return {data, std::strlen(data)};
  }
  const auto get = [&](auto count) {
    TIFFGetField(tiff_, tag, &count, &data);
    return std::pair<const void*, size_t>(data, data != nullptr ? count : 0);
  };
  return TIFFFieldReadCount(field) == TIFF_VARIABLE2 ? get(uint32_t(0)) : get(uint16_t(0));
}

std::string TiffFile::text(uint32_t tag) const {
  const std::vector<char> letters = values<char>(tag);
  return {letters.begin(), std::find(letters.begin(), letters.end(), '\0')};
}

void TiffFile::setValues(uint32_t tag, TIFFDataType type, const void* values, size_t count) {
  static char name[] = "private";
  const TIFFFieldInfo info{tag, TIFF_VARIABLE2, TIFF_VARIABLE2, type, FIELD_CUSTOM, 1, 1, name};
  if (TIFFFindField(tiff_, tag, TIFF_ANY) == nullptr) check(TIFFMergeFieldInfo(tiff_, &info, 1) == 0);
  const bool counted = TIFFFieldPassCount(TIFFFindField(tiff_, tag, TIFF_ANY)) != 0;
  counted ? set(tag, uint32_t(count), values) : set(tag, values);
}

void TiffFile::check(bool succeeded) {
  if (failure_) std::rethrow_exception(failure_);
  if (readPastEnd_) throwCutShort();  // libtiff would go on without a palette, or without later pages.
  if (!succeeded) {
    throw Error("{} TIFF: {}", sink_ != nullptr ? "cannot write" : "bad",
                complaint_.empty() ? "its structure is damaged" : printable(complaint_));
  }
  complaint_.clear();
}

}  // namespace warpix
