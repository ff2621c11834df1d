#include "formats/image/unread_formats.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/image/codec.hpp"
#include "formats/image/tiff_structure.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

constexpr std::string_view kJpeg2000 = "JPEG 2000", kJpegXl = "JPEG XL", kOpenExr = "EXR", kCameraRaw = "raw",
                           kDicom = "DICOM";

constexpr std::pair<std::string_view, std::string_view> kUnreadExtensions[] = {
    {kJpeg2000, "jp2 j2k j2c jpc jpf jpx jph"},
    {kJpegXl, "jxl"},
    {kOpenExr, "exr"},
    {kCameraRaw,
     "3fr arw cr2 cr3 crw dcr dng erf iiq kdc mef mos mrw nef nrw orf pef raf raw rw2 rwl sr2 srf srw x3f"},
    {kDicom, "dcm dicom"}};

struct UnreadSignature {
  std::string_view kind;
  size_t offset;
  std::string_view bytes;
};

constexpr UnreadSignature kUnreadSignatures[] = {
    {kJpeg2000, 4, "jP  \r\n"},    {kJpeg2000, 0, "\xFF\x4F\xFF\x51"},
    {kJpegXl, 4, "JXL \r\n"},      {kJpegXl, 0, "\xFF\x0A"},
    {kOpenExr, 0, "v/1\x01"},      {kCameraRaw, 4, "ftypcrx "},
    {kCameraRaw, 6, "HEAPCCDR"},   {kCameraRaw, 0, "FUJIFILMCCD-RAW"},
    {kCameraRaw, 0, "IIRO"},       {kCameraRaw, 0, "IIRS"},
    {kCameraRaw, 0, "MMOR"},       {kCameraRaw, 0, {"IIU\0", 4}},
    {kCameraRaw, 0, {"\0MRM", 4}}, {kCameraRaw, 0, "FOVb"},
    {kDicom, 128, "DICM"}};

bool hasSignature(ByteSource& source, size_t offset, std::string_view bytes) {
  const std::string_view head = asText(source.peek(offset + bytes.size()));
  return head.size() >= offset && head.substr(offset).starts_with(bytes);
}

[[noreturn]] void throwUnread(std::string_view kind) {
  throw Error("{} images are not read; convert it to png or tif first",
              kind == kCameraRaw ? "camera raw" : kind);
}

/// TIFF/EP's and DNG's interpretations: a colour filter array, and linear raw.
bool describesSensorData(TiffStructure& tiff, const std::vector<TiffStructure::Field>& fields) {
  constexpr uint16_t kPhotometricTag = 262;
  const auto field = std::ranges::find(fields, kPhotometricTag, &TiffStructure::Field::tag);
  return field != fields.end() && (tiff.integerOf(*field) == 32803 || tiff.integerOf(*field) == 34892);
}

}  // namespace

std::string_view unreadImageKind(std::string_view extension) {
  const std::string lower = lowerCase(extension);
  for (const auto& [kind, extensions] : kUnreadExtensions) {
    if (std::ranges::count(wordsOf(extensions, " "), lower) != 0) return kind;
  }
  return {};
}

void refuseUnreadFormat(ByteSource& source) {
  for (const auto& [kind, offset, bytes] : kUnreadSignatures) {
    // A pipe is not waited for beyond the bytes that tell the known formats.
    if ((source.size() || offset < kSignatureBytes) && hasSignature(source, offset, bytes)) throwUnread(kind);
  }
}

void refuseRawTiff(ByteSource& source) {
  constexpr uint64_t kMostRawSubDirectories = 8;
  // Canon's and Phase One's mark.
  if (hasSignature(source, 8, {"CR\2\0", 4}) || hasSignature(source, 8, "IIIICwaR")) throwUnread(kCameraRaw);
  const uint64_t position = source.position();
  TiffStructure tiff(source);
  const std::vector<TiffStructure::Field> fields = tiff.fieldsAt(tiff.firstDirectory());
  if (describesSensorData(tiff, fields)) throwUnread(kCameraRaw);
  const auto below = std::ranges::find(fields, kSubDirectoriesTag, &TiffStructure::Field::tag);
  for (uint64_t i = 0; below != fields.end() && i < std::min(below->count, kMostRawSubDirectories); ++i) {
    if (describesSensorData(tiff, tiff.fieldsAt(tiff.integerOf(*below, i)))) throwUnread(kCameraRaw);
  }
  source.seek(position);
}

}  // namespace warpix
