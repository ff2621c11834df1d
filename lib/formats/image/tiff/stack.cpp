#include "formats/image/tiff/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/text.hpp"
#include "formats/image/stored_numbers.hpp"

namespace warpix {
namespace {

/// The whole number right after the first `key`, or 0.
uint64_t countAfter(std::string_view text, std::string_view key) {
  const size_t at = text.find(key);
  uint64_t count = 0;
  if (at != std::string_view::npos) {
    std::from_chars(text.data() + at + key.size(), text.data() + text.size(), count);
  }
  return count;
}

bool isOme(std::string_view text) {
  return text.starts_with('<') &&
         (text.find("<OME") != std::string_view::npos || text.find(":OME") != std::string_view::npos);
}

/// The shape of the array that tifffile wrote. Empty for other descriptions.
std::vector<uint64_t> tifffileShape(std::string_view text) {
  constexpr std::string_view kShape = R"({"shape": [)";
  if (!text.starts_with(kShape)) return {};
  text.remove_prefix(kShape.size());
  const std::vector<std::string_view> parts = split(text.substr(0, text.find(']')), ',');
  std::vector<uint64_t> shape(parts.size());
  for (size_t i = 0; i < shape.size(); ++i) shape[i] = countAfter(trimmed(parts[i]), "");
  return shape;
}

/// Keeps the axes that the pages run along, and their names. Nothing is known about the other keys.
std::string updatedTifffileShape(std::string_view text, const ImageChange& change) {
  auto [shape, names] = tifffileAxes(text, change.pagesTo);
  if (shape.empty()) return "";
  const int bands = storedBands(change.to);
  shape.insert(shape.end(), {uint64_t(change.to.height), uint64_t(change.to.width)});
  if (bands > 1) shape.push_back(bands);
  return fmt::format(R"({{"shape": [{}]{}}})", fmt::join(shape, ", "),
                     names.empty() ? "" : fmt::format(R"(, "axes": "{}YX{}")", names, bands > 1 ? "S" : ""));
}

/// The lengths of the axes that the pages may run along.
std::vector<uint64_t> stackAxes(std::string_view text) {
  if (text.starts_with("ImageJ=")) {
    return {countAfter(text, "\nchannels="), countAfter(text, "\nslices="), countAfter(text, "\nframes=")};
  }
  std::vector<uint64_t> shape = tifffileShape(text);
  if (shape.empty()) {
    return {countAfter(text, " SizeC=\""), countAfter(text, " SizeZ=\""), countAfter(text, " SizeT=\"")};
  }
  // A shorter shape may be that of one colour page, in a file that was written page by page.
  shape.resize(shape.size() < 4 ? 0 : shape.size() - 2);
  return shape;
}

}  // namespace

std::optional<std::string_view> imageJValue(std::string_view description, std::string_view key) {
  if (!description.starts_with("ImageJ=")) return std::nullopt;
  const size_t at = description.find(fmt::format("\n{}=", key));
  if (at == std::string_view::npos) return std::nullopt;
  description.remove_prefix(at + key.size() + 2);
  return description.substr(0, description.find('\n'));
}

TifffileAxes tifffileAxes(std::string_view description, int pages) {
  std::vector<uint64_t> shape = tifffileShape(description);
  size_t axes = 0;
  double product = 1;
  while (axes + 2 < shape.size() && product < pages) product *= double(shape[axes++]);
  if (product == 1 || product != pages) return {};
  shape.resize(axes);
  constexpr std::string_view kNames = R"("axes": ")";
  const size_t at = description.find(kNames);
  const std::string_view names =
      at == std::string_view::npos ? "" : description.substr(at + kNames.size(), axes);
  const bool named =
      names.size() == axes && std::ranges::all_of(names, [](char c) { return c >= 'A' && c <= 'Z'; });
  return {std::move(shape), named ? names : ""};
}

uint64_t imageJPageCount(std::string_view description) {
  return description.starts_with("ImageJ=") ? countAfter(description, "\nimages=") : 0;
}

bool isHyperstack(std::string_view description, uint64_t pages) {
  const std::vector<uint64_t> axes = stackAxes(description);
  return std::ranges::count(axes, pages) == 0 &&
         std::ranges::any_of(axes, [&](uint64_t length) { return length > 1 && length < pages; });
}

bool hasAxesOrPixelSize(const StackTags& stack) {
  const std::string_view text = stack.description;
  if (!isOme(text) && !text.starts_with("ImageJ=")) return false;
  return isHyperstack(text, uint64_t(stack.pages)) || imageJValue(text, "unit") ||
         text.find("PhysicalSize") != std::string_view::npos;
}

void dropPlaces(StackTags& stack, Warnings& warnings) {
  isOme(stack.description) ? dropOmePlaces(stack, warnings) : dropImageJSelections(stack, warnings);
}

StackTags updatedStackTags(const StackTags& stack, const ImageChange& change, Warnings& warnings) {
  if (stack.description.empty()) return {};
  StackTags updated{stack.description, stack.imageJ, change.pagesTo, {change.to.width, change.to.height}};
  const bool ome = isOme(stack.description);
  const bool imageJ = stack.description.starts_with("ImageJ=");
  if (stack.pages != change.pagesFrom || (change.pagesTo != change.pagesFrom && change.pagesTo != 1)) {
    updated.description.clear();
  } else if (ome) {
    updateOme(updated, change, warnings);
  } else if (imageJ) {
    updateImageJ(updated, change, warnings);
  } else {
    updated.description = updatedTifffileShape(stack.description, change);
  }
  if (!updated.description.empty()) return updated;
  if (ome || imageJ) {
    warnings.add("its {} metadata was dropped, as it does not describe one set of equal pages in this file",
                 ome ? "OME" : "ImageJ");
  }
  return {};
}

}  // namespace warpix
