// Finding out how the two files of a pair differ, whatever they hold.
#pragma once

#include "core/error.hpp"
#include "formats/data/npy.hpp"
#include "pipeline/compare/criteria.hpp"
#include "pipeline/compare/pairs.hpp"
#include "pipeline/task.hpp"
#include "visualize/difference_picture.hpp"

namespace warpix {

/// Work that only some outputs need.
struct FindingNeeds {
  bool ssim = false;
  bool pages = false;
};

struct Finding {
  /// If not empty, a difference that no limit excuses, and there are no figures.
  std::string mismatch;
  PairFigures figures;
  /// What the figures count: "pixel" or "number".
  std::string_view unit = "pixel";
  PixelBounds bounds;
  /// Of a file with several pages, the one that differs most, from 1. Otherwise 0.
  int page = 0;
  /// Where the first differing number is.
  std::string place;
  /// On the host, if pages were needed: that page of each side that has it.
  PairPictures pages;
  Warnings warnings;
};

/// An unreadable file is an Error, unless the other side has the same bytes.
Finding examinePair(Task& task, const FilePair& pair, const Criteria& criteria, FindingNeeds needs);

/// Throws an Error if the actual file is named as an image and cannot be decoded to its end.
void checkDecodes(Task& task, const FilePair& pair);

/// One line for people.
std::string describe(const Finding& finding);

/// Adds the figures to a record.
void recordFigures(const Finding& finding, Record& record);

}  // namespace warpix
