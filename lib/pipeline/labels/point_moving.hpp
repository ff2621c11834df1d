// Moving tables of points.
#pragma once

#include "formats/data/point_table.hpp"
#include "pipeline/labels/label_drawings.hpp"
#include "pipeline/labels/moved_labels.hpp"

namespace warpix {

/// A row with a `file` follows that image, and the others follow `own`. In a table of many images, which has
/// no move of its own, a row comes once for each copy.
MovedLabels movePoints(const LabelOptions& options, const PointTable& table, const std::string& name,
                       const LabelMove& own, LabelDrawings& drawings);

/// The tiles' rows on their image, less those that an earlier tile gave too.
MovedLabels joinPoints(const LabelOptions& options, const std::vector<TileLabels>& tiles,
                       LabelDrawings& drawings);

}  // namespace warpix
