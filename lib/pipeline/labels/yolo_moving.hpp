// Moving YOLO files.
#pragma once

#include <array>

#include "pipeline/labels/label_drawings.hpp"
#include "pipeline/labels/moved_labels.hpp"

namespace warpix {

/// The lines of a folder's YOLO files, as --kind auto reads them. It decides warnings, and never results.
struct YoloCensus {
  /// Of boxes, of polygons and oriented boxes, and of poses.
  std::array<size_t, 3> lines = {};
  size_t mayBePoses = 0;

  void add(const std::vector<YoloLabel>& labels);
};

class YoloFile {
 public:
  /// The options and the moves must outlive it. `folder` is the census of the file's folder.
  YoloFile(const LabelOptions& options, const LabelMoves& moves, std::string_view text,
           const YoloCensus& folder);

  /// By the move at this place.
  MovedLabels moved(size_t place, LabelDrawings& drawings) const;

  /// The tiles' objects on their image, with those that several saw merged.
  static MovedLabels joined(const LabelOptions& options, const std::vector<TileLabels>& tiles,
                            const YoloCensus& folder, LabelDrawings& drawings);

 private:
  struct Object {
    const YoloLabel* label;
    ObjectShape shape;
  };
  std::vector<Object> objectsAfter(size_t place, MovedLabels& result) const;

  const LabelOptions& options_;
  const LabelMoves& moves_;
  std::vector<YoloLabel> labels_;
  /// For each move, the labels that it may show.
  std::vector<std::vector<const YoloLabel*>> candidates_;
  Warnings warnings_;
};

}  // namespace warpix
