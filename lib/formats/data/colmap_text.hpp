// The text files of COLMAP's importers. feature_file.hpp has the writer of features. Failures are Errors.
#pragma once

#include <array>
#include <span>

#include "core/features.hpp"

namespace warpix {

/// What `colmap feature_importer` takes. `text` is from decodeText. The file has no scores, so they are 0.
Features parseColmapFeatures(std::string_view text);

/// COLMAP parts the names of a pair at white space, and has no quotes.
void checkColmapName(std::string_view name);

/// One pair of images for `colmap matches_importer --match_type raw`. A match is a keypoint's index in each.
void appendColmapMatches(std::string& text, std::string_view first, std::string_view second,
                         std::span<const std::array<int32_t, 2>> matches);

}  // namespace warpix
