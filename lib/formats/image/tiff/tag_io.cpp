#include "formats/image/tiff/tag_io.hpp"

#include <algorithm>

namespace warpix {
namespace {

constexpr uint32_t kImageJLengthsTag = 50838;
constexpr uint32_t kImageJEntriesTag = 50839;

void forEachGeoTag(auto& geo, auto visit) {
  visit(33550, geo.pixelScale);
  visit(33922, geo.tiePoints);
  visit(34264, geo.transformation);
  visit(34735, geo.keys);
  visit(34736, geo.keyNumbers);
  visit(34737, geo.keyTexts);
  visit(50844, geo.rpc);
}

bool fitsTiffRational(double value) { return value >= 1.0 / UINT32_MAX && value <= 4e9; }

/// The size of the numbers in an entry that follow the file's byte order.
int imageJWordBytes(std::string_view type) {
  return type == "rang" ? 8 : type == "info" || type == "labl" || type == "prop" ? 2 : 1;
}

}  // namespace

std::optional<Resolution> readTiffResolution(const TiffFile& file, bool namedElsewhere) {
  using enum Resolution::Unit;
  const auto x = file.field<float>(TIFFTAG_XRESOLUTION);
  const auto y = file.field<float>(TIFFTAG_YRESOLUTION);
  const auto unit = file.field<uint16_t>(TIFFTAG_RESOLUTIONUNIT);
  if (!fitsTiffRational(x) || !fitsTiffRational(y) || (unit == RESUNIT_NONE && x == y && !namedElsewhere))
    return std::nullopt;
  return Resolution{x, y, unit == RESUNIT_INCH ? Inch : unit == RESUNIT_CENTIMETER ? Centimetre : None};
}

void writeTiffResolution(TiffFile& file, const Resolution& resolution) {
  using enum Resolution::Unit;
  if (!fitsTiffRational(resolution.x) || !fitsTiffRational(resolution.y)) return;
  file.set(TIFFTAG_XRESOLUTION, resolution.x);
  file.set(TIFFTAG_YRESOLUTION, resolution.y);
  file.set(TIFFTAG_RESOLUTIONUNIT, resolution.unit == Inch         ? RESUNIT_INCH
                                   : resolution.unit == Centimetre ? RESUNIT_CENTIMETER
                                                                   : RESUNIT_NONE);
}

GeoTags readGeoTags(const TiffFile& file) {
  GeoTags geo;
  forEachGeoTag(geo, [&]<class Values>(uint32_t tag, Values& values) {
    if constexpr (std::is_same_v<Values, std::string>) {
      values = file.text(tag);
    } else {
      values = file.values<typename Values::value_type>(tag);
    }
  });
  return geo;
}

void writeGeoTags(TiffFile& file, const GeoTags& geo) {
  forEachGeoTag(geo, [&](uint32_t tag, const auto& values) { file.setValues(tag, values); });
}

// One tag has a header and then the entries, and the other has their lengths. The header is "IJIJ", and a
// type and a count for each run of entries: all words of four bytes in the file's order.
std::vector<ImageJEntry> readImageJEntries(const TiffFile& file) {
  const Bytes data = file.values<uint8_t>(kImageJEntriesTag);
  const std::vector<uint32_t> lengths = file.values<uint32_t>(kImageJLengthsTag);
  const bool big = asText(data).starts_with("IJIJ");
  if ((!big && !asText(data).starts_with("JIJI")) || lengths.empty() || lengths[0] > data.size()) return {};
  std::vector<ImageJEntry> entries;
  size_t at = lengths[0];
  for (size_t run = 4; run + 8 <= lengths[0]; run += 8) {
    std::string type(asText(data).substr(run, 4));
    if (!big) std::reverse(type.begin(), type.end());
    const uint64_t count = loadInteger(data, run + 4, 4, big ? ByteOrder::Big : ByteOrder::Little);
    for (uint64_t i = 0; i < count; ++i) {
      const size_t index = entries.size() + 1;
      if (index == lengths.size() || at + lengths[index] > data.size()) return entries;
      Bytes value(data.data() + at, data.data() + at + lengths[index]);
      at += value.size();
      if (big) swapBytes(value.data(), value.size() / imageJWordBytes(type), imageJWordBytes(type));
      entries.push_back({type, std::move(value)});
    }
  }
  return entries;
}

void writeImageJEntries(TiffFile& file, const std::vector<ImageJEntry>& entries) {
  if (entries.empty()) return;
  Bytes data = {'J', 'I', 'J', 'I'};
  for (auto run = entries.begin(); run != entries.end();) {
    const auto next =
        std::find_if(run, entries.end(), [&](const ImageJEntry& entry) { return entry.type != run->type; });
    data.insert(data.end(), run->type.rbegin(), run->type.rend());
    appendInteger(data, next - run, 4, ByteOrder::Little);
    run = next;
  }
  std::vector<uint32_t> lengths = {uint32_t(data.size())};
  lengths.reserve(entries.size() + 1);
  for (const ImageJEntry& entry : entries) {
    lengths.push_back(uint32_t(entry.value.size()));
    append(data, entry.value);
  }
  file.setValues(kImageJLengthsTag, lengths);
  file.setValues(kImageJEntriesTag, data);
}

}  // namespace warpix
