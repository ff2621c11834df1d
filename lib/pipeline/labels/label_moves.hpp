// What the records of --each say of an image, for all formats of labels.
#pragma once

#include "formats/data/yolo_labels.hpp"
#include "pipeline/each_records.hpp"
#include "pipeline/outputs.hpp"
#include "vision/labels/box_index.hpp"
#include "vision/labels/object_mover.hpp"

namespace warpix {

struct LabelOptions {
  /// Each row has a matrix.
  EachRecords each;
  /// Whether `each` leads from the results back.
  bool inverts = false;
  /// A folder or a file.
  Destination output{std::nullopt};
  YoloLayout layout;
  ObjectRules rules;
  /// Where pictures of the labels go. Stdout means nowhere.
  Destination drawings{std::nullopt};
  /// The folder of the images that the moved labels are for, with its slash.
  std::string images;
};

/// From an image to one result of it, or under --invert, from a result back.
struct LabelMove {
  std::optional<int> copy;
  /// If not empty, why there is no such move. The rest is then unset.
  std::string problem;
  const EachRow* row = nullptr;
  RecordedMove recorded;
  /// The name of the image that it leads to.
  std::string image;
  /// The name of the label file that it leads to.
  std::string labelFile;
  /// Whether it leads to a tile, and whether from one.
  bool cutsTile = false;
  bool joinsTile = false;
  /// If the record has both sizes.
  std::optional<ObjectMover> mover;

  /// These throw the problem, and the second also an Error for a record without sizes.
  const LabelMove& checked() const;
  const ObjectMover& objectMover() const;
};

/// `name` is that of an image, or of its label file.
LabelMove labelMoveOf(const LabelOptions& options, const std::string& name, std::optional<int> copy);

/// One move for each copy or tile, and at least one.
class LabelMoves {
 public:
  LabelMoves(const LabelOptions& options, const std::string& name);
  explicit LabelMoves(LabelMove only) : moves_{std::move(only)} {}

  const std::vector<LabelMove>& all() const { return moves_; }
  bool allCutTiles() const { return reaches_.has_value(); }
  /// The size that they lead from. An Error unless the first has one, and no other differs.
  Size source() const;
  /// The places of those that an object can be in view of, in rising order. All, if the box is empty.
  std::vector<size_t> reaching(const BoundingBox& box) const;

 private:
  std::vector<LabelMove> moves_;
  /// If all are tiles.
  std::optional<BoxIndex> reaches_;
};

/// For keypoints that were mirrored with no --flip-index.
Warning unswappedKeypointsWarning();
/// Whether that is due for this shape, after this move.
bool leavesKeypointsUnswapped(const ObjectShape& shape, const ObjectMover& mover, const ObjectRules& rules);

}  // namespace warpix
