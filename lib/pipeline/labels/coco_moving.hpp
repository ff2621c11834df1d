// Moving a COCO file.
#pragma once

#include "formats/data/coco_file.hpp"
#include "pipeline/labels/label_drawings.hpp"
#include "pipeline/labels/moved_labels.hpp"

namespace warpix {

/// Writes the moved file to `sink` as it goes, on all threads, and gives the counts without the text. Any
/// entry that cannot be moved is an Error that names it.
MovedLabels moveCoco(const LabelOptions& options, const CocoFile& file, ByteSink& sink,
                     LabelDrawings& drawings, const Task& task);

}  // namespace warpix
