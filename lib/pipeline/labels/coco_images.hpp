// The image entries of a COCO file, and those that they become.
#pragma once

#include "formats/data/coco_file.hpp"
#include "pipeline/labels/label_moves.hpp"

namespace warpix {

/// Entries are known by their places in the file. Copies and tiles are numbered from 1 and remember the id of
/// their entry as `original_id`, which tiles get back when they are joined.
class CocoImages {
 public:
  /// An Error unless each entry has usable records of its own size.
  CocoImages(const LabelOptions& options, const CocoFile& file);

  const LabelMoves& movesOf(size_t entry) const { return entries_[entry].moves; }
  /// Of the result of an entry's move.
  const std::string& idOf(size_t entry, size_t place) const {
    return ids_[entries_[entry].firstResult + place];
  }

  /// Whether any entry becomes copies or tiles, and whether any is a tile that is joined.
  bool copies() const { return copies_; }
  bool joins() const { return joins_; }
  bool renumbers() const { return copies_ || joins_; }
  /// Of one entry, not counting tiles. At least 1.
  size_t mostCopies() const { return mostCopies_; }
  /// For each image that is joined, its entries.
  const std::vector<std::vector<size_t>>& tilesOfResults() const { return tilesOfResults_; }

  void forEachResult(const std::function<void(const LabelMove&)>& visit) const;
  void write(const CocoFile::EntryWriter& writeEntry) const;

 private:
  struct Entry {
    /// The start of its file name that its records do not have.
    std::string folder;
    LabelMoves moves;
    size_t firstResult = 0;
    /// False for the tiles of an image but its first.
    bool isWritten = true;
  };

  void findMoves(const LabelOptions& options);
  void assignIds();

  const CocoFile& file_;
  std::vector<Entry> entries_;
  std::vector<std::string> ids_;
  std::vector<std::vector<size_t>> tilesOfResults_;
  bool copies_ = false;
  bool joins_ = false;
  size_t mostCopies_ = 1;
};

}  // namespace warpix
