// Keeps ImageJ's description and binary metadata true. Its pixel size is the TIFF's resolution.
#include <algorithm>

#include "core/text.hpp"
#include "formats/image/tiff/change.hpp"
#include "formats/image/tiff/stack.hpp"

namespace warpix {
namespace {

/// Returns whether any of the keys was there.
bool eraseImageJKeys(std::string& text, std::initializer_list<std::string_view> keys) {
  const size_t before = text.size();
  for (const std::string_view key : keys) {
    if (const std::optional<std::string_view> value = imageJValue(text, key))
      text.erase(value->data() - text.data() - key.size() - 2, key.size() + 2 + value->size());
  }
  return text.size() != before;
}

/// Returns whether any entry was of those types.
bool eraseImageJEntries(StackTags& stack, std::initializer_list<std::string_view> types) {
  return std::erase_if(stack.imageJ, [&](const ImageJEntry& entry) {
           return std::ranges::count(types, entry.type) != 0;
         }) != 0;
}

std::optional<double> imageJNumber(std::string_view text, std::string_view key) {
  return parseNumber(imageJValue(text, key).value_or(""));
}

/// The origin counts in pixels, from the corner of the first.
void moveImageJOrigin(std::string& text, const Matrix3& matrix) {
  const Point origin{imageJNumber(text, "xorigin").value_or(0), imageJNumber(text, "yorigin").value_or(0)};
  if (!eraseImageJKeys(text, {"xorigin", "yorigin"}) || !matrix.isAffine()) return;
  const Point moved = matrix.apply({origin.x - 0.5, origin.y - 0.5});
  if (!text.ends_with('\n')) text += '\n';
  text += fmt::format("xorigin={:.14g}\nyorigin={:.14g}\n", moved.x + 0.5, moved.y + 0.5);
}

}  // namespace

void dropImageJSelections(StackTags& stack, Warnings& warnings) {
  if (eraseImageJEntries(stack, {"roi ", "over", "plot"}))
    warnings.add("its ImageJ selection and overlays were dropped, as they do not follow the pixels");
}

void updateImageJ(StackTags& stack, const ImageChange& change, Warnings& warnings) {
  std::string& text = stack.description;
  const auto length = [&](std::string_view axis) { return imageJNumber(text, axis).value_or(1); };
  const double planes = length("channels") * length("slices") * length("frames");
  if (planes != 1 && planes != change.pagesFrom) return text.clear();

  const bool collapses = change.pagesTo != change.pagesFrom;
  if (collapses) {
    eraseImageJKeys(text, {"images", "channels", "slices", "frames", "hyperstack", "mode", "spacing", "zunit",
                           "zorigin", "finterval", "tunit", "fps", "loop"});
    eraseImageJEntries(stack, {"labl", "luts", "rang"});
  }
  if (!keepsChannels(change)) eraseImageJEntries(stack, {"luts"});
  if (!keepsUnits(change)) {
    eraseImageJKeys(text, {"min", "max"});
    eraseImageJEntries(stack, {"rang"});
    if (eraseImageJKeys(text, {"cf", "c0", "c1", "c2", "c3", "c4", "vunit", "zeroclip"}))
      warnings.add("its ImageJ calibration of values was dropped, as the samples were converted");
  }
  if (collapses || movesPixels(change)) dropImageJSelections(stack, warnings);
  if (!movesPixels(change)) return;
  moveImageJOrigin(text, change.matrix);
  const bool mixesUnits = mixesAxes(change) && imageJValue(text, "yunit").has_value();
  if ((mixesUnits || !pixelSidesAfter(change, {1, 1})) &&
      eraseImageJKeys(text, {"unit", "yunit", "zunit", "spacing"}))
    warnings.add("its ImageJ pixel size was dropped, as the result's pixels have none");
}

}  // namespace warpix
