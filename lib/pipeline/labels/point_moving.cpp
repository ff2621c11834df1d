#include "pipeline/labels/point_moving.hpp"

#include <functional>

#include "core/error.hpp"

namespace warpix {
namespace {

/// Nothing beyond the horizon, off a tile, or where a chain cut the image off. Else it may be off the canvas.
std::optional<Point> landingOf(Point point, const LabelMove& move) {
  const auto& [matrix, from, to, visible] = move.recorded;
  if (move.cutsTile || visible) return move.objectMover().move(point);
  const Point front = !from ? point : to ? frontOf({*to, matrix}, *from) : from->centre();
  if (!(matrix.depthAt(point) * matrix.depthAt(front) > 0)) return std::nullopt;
  return matrix.apply(point);
}

/// Calls `take` with the text of each moved row, and gives the number of points that were lost.
size_t movePointRows(const LabelOptions& options, const PointTable& table, const std::string& name,
                     const LabelMove& own, LabelDrawings& drawings,
                     const std::function<void(const std::string&)>& take) {
  std::map<std::string, LabelMoves> known;
  size_t dropped = 0;
  const auto moveRow = [&](size_t row, const LabelMove& move) {
    const std::optional<Point> point = table.point(row);
    const std::optional<Point> moved = point ? landingOf(*point, move) : std::nullopt;
    dropped += point && !moved ? 1 : 0;
    if (moved) drawings.add(move, {.keypoints = {{moved}}}, "");
    if (moved || !move.cutsTile) take(table.rowText(row, moved, move.image));
  };
  if (own.problem.empty()) drawings.add(own);
  for (size_t row = 0; row < table.rows(); ++row) {
    const std::string image = table.file(row).value_or(name);
    if (own.problem.empty() && !table.file(row)) {
      moveRow(row, own);
      continue;
    }
    const LabelMoves& moves = known.try_emplace(image, options, image).first->second;
    if (!moves.all()[0].problem.empty() && !options.each.hasRowFor(image)) {
      if (table.file(row)) throw Error("line {}: --each has no record for {}", table.line(row), image);
      throw Error("--each has no record for {}; a table of several images needs a column named file", image);
    }
    if (own.copy) {
      moveRow(row, labelMoveOf(options, image, own.copy).checked());
      continue;
    }
    const std::optional<Point> point = table.point(row);
    for (const size_t place : moves.reaching(point ? BoundingBox::around({*point}) : BoundingBox()))
      moveRow(row, moves.all()[place].checked());
  }
  return dropped;
}

}  // namespace

PointFile::PointFile(const LabelOptions& options, const LabelMoves& moves, std::string_view text,
                     std::string name)
    : options_(options), moves_(moves), table_(text), name_(std::move(name)) {
  if (!moves.allCutTiles() || !isAboutOneImage()) return;
  candidates_.resize(moves.all().size());
  for (size_t row = 0; row < table_.rows(); ++row) {
    const std::optional<Point> point = table_.point(row);
    if (!point) continue;
    ++points_;
    for (const size_t place : moves.reaching(BoundingBox::around({*point})))
      candidates_[place].push_back(row);
  }
}

bool PointFile::isAboutOneImage() const {
  std::set<std::string> images;
  for (size_t row = 0; row < table_.rows(); ++row) images.insert(table_.file(row).value_or(name_));
  const LabelMove& first = moves_.all()[0];
  return std::ranges::all_of(images, [&](const std::string& image) {
    return labelMoveOf(options_, image, first.copy).row == first.row;
  });
}

MovedLabels PointFile::moved(size_t place, LabelDrawings& drawings) const {
  const LabelMove& move = moves_.all()[place];
  MovedLabels result{table_.headerText()};
  const auto take = [&](const std::string& row) {
    result.text += row;
    ++result.labels;
  };
  if (candidates_.empty()) {
    result.dropped = movePointRows(options_, table_, name_, move, drawings, take);
    return result;
  }
  drawings.add(move);
  for (const size_t row : candidates_[place]) {
    const std::optional<Point> moved = landingOf(table_.point(row).value(), move);
    if (!moved) continue;
    drawings.add(move, {.keypoints = {{moved}}}, "");
    take(table_.rowText(row, moved, move.image));
  }
  result.dropped = points_ - result.labels;
  return result;
}

MovedLabels joinPoints(const LabelOptions& options, const std::vector<TileLabels>& tiles,
                       LabelDrawings& drawings) {
  MovedLabels result;
  std::optional<std::string> header;
  std::map<std::string, const TileLabels*> firstSeen;
  size_t merged = 0;
  for (const TileLabels& tile : tiles) {
    if (trimmed(tile.text).empty()) continue;
    withErrorPrefix(tile.name + ": ", [&] {
      const PointTable table(tile.text);
      if (!header) header = result.text = table.headerText();
      if (header != table.headerText()) throw Error("its columns are not those of the tiles before it");
      const LabelMove move = labelMoveOf(options, tile.name, std::nullopt);
      result.dropped += movePointRows(options, table, tile.name, move, drawings, [&](const std::string& row) {
        const bool isNew = firstSeen.try_emplace(row, &tile).first->second == &tile;
        if (isNew) result.text += row;
        ++(isNew ? result.labels : merged);
      });
    });
  }
  result.merged = merged;
  return result;
}

}  // namespace warpix
