#include "pipeline/labels/label_moves.hpp"

#include <numeric>

#include "core/error.hpp"
#include "pipeline/pipeline.hpp"

namespace warpix {

LabelMove labelMoveOf(const LabelOptions& options, const std::string& name, std::optional<int> copy) try {
  const EachRow& row = options.each.rowFor(name, copy);
  LabelMove move{.copy = copy,
                 .row = &row,
                 .recorded = options.each.moveOf(row, 0, 1),
                 .image = options.each.resultName(row),
                 .labelFile = name,
                 .cutsTile = row.tile && !options.inverts,
                 .joinsTile = row.tile && options.inverts};
  const std::string_view stem = withoutExtension(name);
  const std::string extension = name.substr(stem.size());
  if (move.joinsTile) {
    move.labelFile = std::string(withoutExtension(nameOfListedPath(move.image))) + extension;
  } else if (!options.inverts) {
    move.labelFile = std::string(withoutExtension(move.image)) + extension;
  }
  const auto& [matrix, from, to, visible] = move.recorded;
  if (from && to) move.mover.emplace(*from, Canvas{*to, matrix}, visible);
  return move;
} catch (const Error& error) {
  return {.copy = copy, .problem = error.what()};
}

const LabelMove& LabelMove::checked() const {
  if (!problem.empty()) throw Error(problem);
  return *this;
}

const ObjectMover& LabelMove::objectMover() const {
  if (!checked().mover) EachRecords::reject(*row, "lacks size or output_size, which these labels need");
  return mover.value();
}

LabelMoves::LabelMoves(const LabelOptions& options, const std::string& name) {
  std::vector<BoundingBox> reaches;
  for (const std::optional<int> copy : orOnePlainResult(options.each.copiesOf(name))) {
    const LabelMove& move = moves_.emplace_back(labelMoveOf(options, name, copy));
    if (move.cutsTile && move.mover) reaches.push_back(move.mover->reach());
  }
  if (reaches.size() == moves_.size()) reaches_.emplace(std::move(reaches));
}

Size LabelMoves::source() const {
  const Size size = moves_[0].objectMover().source();
  for (const LabelMove& move : moves_) {
    if (move.mover && move.mover->source() != size)
      EachRecords::reject(*move.row, "gives the image another size than that of its first copy");
  }
  return size;
}

std::vector<size_t> LabelMoves::reaching(const BoundingBox& box) const {
  if (reaches_ && !box.empty()) return reaches_->touching(box);
  std::vector<size_t> places(moves_.size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

Warning unswappedKeypointsWarning() {
  return Warning("keypoints were mirrored and kept their order; --flip-index swaps left and right");
}

bool leavesKeypointsUnswapped(const ObjectShape& shape, const ObjectMover& mover, const ObjectRules& rules) {
  return shape.keypoints.size() > 1 && rules.flipIndex.empty() && mover.mirrors();
}

}  // namespace warpix
