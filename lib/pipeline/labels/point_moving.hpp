// Moving tables of points.
#pragma once

#include "formats/data/point_table.hpp"
#include "pipeline/labels/label_drawings.hpp"
#include "pipeline/labels/moved_labels.hpp"

namespace warpix {

class PointFile {
 public:
  /// The options, the moves and the text must outlive it. `name` is the one that the moves are for.
  PointFile(const LabelOptions& options, const LabelMoves& moves, std::string_view text, std::string name);

  /// A row with a `file` follows that image, and the others the move at this place. In a table of many
  /// images, which has no move of its own, a row comes once for each copy.
  MovedLabels moved(size_t place, LabelDrawings& drawings) const;

 private:
  bool isAboutOneImage() const;

  const LabelOptions& options_;
  const LabelMoves& moves_;
  PointTable table_;
  std::string name_;
  /// If all rows go to the tiles of one image: for each tile the rows that it may show, and how many have a
  /// point.
  std::vector<std::vector<size_t>> candidates_;
  size_t points_ = 0;
};

/// The tiles' rows on their image, less those that an earlier tile gave too.
MovedLabels joinPoints(const LabelOptions& options, const std::vector<TileLabels>& tiles,
                       LabelDrawings& drawings);

}  // namespace warpix
