// What ImageJ, OME and tifffile say about a TIFF's pages, in the description of the first.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "formats/image/tiff/tags.hpp"

namespace warpix {

/// Whether a description is of one of the three, and so true only of the pages that it came with.
inline bool describesPageLayout(std::string_view description) {
  return description.starts_with("ImageJ=") || description.starts_with("<?xml") ||
         description.starts_with("<OME") || description.starts_with("{\"shape\"") ||
         description.starts_with("shape=");
}

/// From a line "key=value" of ImageJ's description.
std::optional<std::string_view> imageJValue(std::string_view description, std::string_view key);

/// The axes of tifffile's array that the pages run along, the slowest first. Empty for other descriptions.
struct TifffileAxes {
  std::vector<uint64_t> lengths;
  /// A letter for each, if they have names.
  std::string_view names;
};
TifffileAxes tifffileAxes(std::string_view description, int pages);

/// How many pages ImageJ wrote, or 0 for other files. Beyond 4 GiB it gives only the first a directory.
uint64_t imageJPageCount(std::string_view description);

/// Whether the pages run along several axes, such as channel, z and time, so that neighbours in the file are
/// not neighbours in space.
bool isHyperstack(std::string_view description, uint64_t pages);

/// Whether OME or ImageJ say something that plain pages would lose.
bool hasAxesOrPixelSize(const StackTags& stack);

/// What is still true after the change. The pages stay as many, or become one.
StackTags updatedStackTags(const StackTags& stack, const ImageChange& change, Warnings& warnings);

/// Drops selections and stage positions, for pages that move by different matrices.
void dropPlaces(StackTags& stack, Warnings& warnings);

// Their parts for two kinds of description. An update leaves an empty one if it is not about the file's
// pages.
void updateOme(StackTags& stack, const ImageChange& change, Warnings& warnings);
void updateImageJ(StackTags& stack, const ImageChange& change, Warnings& warnings);
void dropOmePlaces(StackTags& stack, Warnings& warnings);
void dropImageJSelections(StackTags& stack, Warnings& warnings);

}  // namespace warpix
