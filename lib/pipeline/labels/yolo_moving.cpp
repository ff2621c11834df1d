#include "pipeline/labels/yolo_moving.hpp"

#include <deque>

#include "core/error.hpp"
#include "io/text_file.hpp"
#include "vision/labels/tile_merge.hpp"

namespace warpix {
namespace {

/// The place in YoloCensus::lines.
size_t censusPlaceOf(YoloKind kind) { return kind == YoloKind::Boxes ? 0 : kind == YoloKind::Pose ? 2 : 1; }

/// Nothing unless the column is a number from 0 to 1.
std::optional<double> shareInColumn(const std::string& column) {
  const double value = parseTypedNumber(column).value_or(-1);
  return value >= 0 && value <= 1 ? std::optional(value) : std::nullopt;
}

/// A file has only the first of each kind in its record.
void addDoubts(const YoloLabel& label, const YoloCensus& folder, Warnings& warnings) {
  const auto add = [&](const Warning& warning) {
    if (std::ranges::find(warnings, warning.kind, &Warning::kind) == warnings.end())
      warnings.push_back(warning);
  };
  if (label.mayBeTracked && label.shape.outlines[0].size() == 3) {
    add(Warning(
        "line {} was read as a triangle, but may be a box with a confidence and a track id; give --kind",
        label.line));
  } else if (label.mayBeTracked) {
    add(
        Warning("line {}: its last number was read as a coordinate, but may be a track id; write 0.0 or 1.0 "
                "for a coordinate",
                label.line));
  } else if (label.mayBePose && 2 * folder.mayBePoses >= folder.lines[1]) {
    add(Warning("line {} was read as a polygon, but may be a pose; give --kind", label.line));
  }
  constexpr std::array kOne = {"a box", "a polygon or an oriented box", "a pose"};
  constexpr std::array kMany = {"boxes", "polygons or oriented boxes", "poses"};
  const auto usual = size_t(std::ranges::max_element(folder.lines) - folder.lines.begin());
  if (const size_t own = censusPlaceOf(label.kind); own != usual && folder.lines.at(usual) != 0) {
    add(Warning("line {} was read as {}, but its folder also has {}; give --kind if all are of one kind",
                label.line, kOne.at(own), kMany.at(usual)));
  }
  const auto isFraction = [](const std::string& column) {
    return std::fmod(shareInColumn(column).value_or(0), 1) != 0;
  };
  // After a pose come at most a confidence and a track id.
  const bool mayHoldKeypoint =
      label.kind == YoloKind::Pose &&
      (label.columns.size() > 2 || (label.columns.size() == 2 && isFraction(label.columns[1])));
  if (mayHoldKeypoint || std::ranges::count_if(label.columns, isFraction) >= 4) {
    add(Warning(
        "line {}: its last {} columns were copied, but look like coordinates; check --kind and --keypoints",
        label.line, label.columns.size()));
  }
}

}  // namespace

void YoloCensus::add(const std::vector<YoloLabel>& labels) {
  for (const YoloLabel& label : labels) {
    ++lines.at(censusPlaceOf(label.kind));
    mayBePoses += label.mayBePose ? 1 : 0;
  }
}

YoloFile::YoloFile(const LabelOptions& options, const LabelMoves& moves, std::string_view text,
                   const YoloCensus& folder)
    : options_(options),
      moves_(moves),
      labels_(parseYoloLabels(text, moves.source(), options.layout)),
      candidates_(moves.all().size()) {
  for (const YoloLabel& label : labels_) {
    addDoubts(label, folder, warnings_);
    for (const size_t place : moves.reaching(label.shape.bounds())) candidates_[place].push_back(&label);
  }
}

std::vector<YoloFile::Object> YoloFile::objectsAfter(size_t place, MovedLabels& result) const {
  const ObjectMover& mover = moves_.all()[place].objectMover();
  std::vector<Object> objects;
  std::optional<size_t> cutOriented;
  bool unswapped = false;
  for (const YoloLabel* label : candidates_[place]) {
    std::optional<ObjectShape> shape = withErrorPrefix(
        fmt::format("line {}: ", label->line), [&] { return mover.move(label->shape, options_.rules); });
    if (!shape) continue;
    unswapped = unswapped || leavesKeypointsUnswapped(*shape, mover, options_.rules);
    if (shape->oriented && options_.layout.kind == YoloKind::Auto && !cutOriented) {
      const std::optional<ObjectShape> asPolygon =
          mover.move(ObjectShape{.outlines = label->shape.outlines}, {});
      if (asPolygon.value().outlines[0].size() != 4) cutOriented = label->line;
    }
    objects.push_back({label, std::move(*shape)});
  }
  result.warnings = warnings_;
  if (unswapped) result.warnings.push_back(unswappedKeypointsWarning());
  if (cutOriented) {
    result.warnings.add(
        "line {} was clipped as an oriented box, to four corners, but may be a polygon; give --kind",
        *cutOriented);
  }
  result.labels = objects.size();
  result.dropped = labels_.size() - objects.size();
  return objects;
}

MovedLabels YoloFile::moved(size_t place, LabelDrawings& drawings) const {
  const LabelMove& move = moves_.all()[place];
  MovedLabels result;
  for (const auto& [label, shape] : objectsAfter(place, result)) {
    result.text += formatYoloLabel(*label, shape, move.objectMover().canvasSize());
    drawings.add(move, shape, label->name);
  }
  drawings.add(move);
  return result;
}

MovedLabels YoloFile::joined(const LabelOptions& options, const std::vector<TileLabels>& tiles,
                             const YoloCensus& folder, LabelDrawings& drawings) {
  std::deque<LabelMoves> moves;
  std::deque<YoloFile> files;
  std::vector<BoundingBox> footprints;
  std::vector<Object> objects;
  std::vector<Sighting> sightings;
  MovedLabels result;
  for (const TileLabels& tile : tiles) {
    MovedLabels own;
    withErrorPrefix(tile.name + ": ", [&] {
      const YoloFile& file =
          files.emplace_back(options, moves.emplace_back(options, tile.name), tile.text, folder);
      for (Object& object : file.objectsAfter(0, own)) {
        const std::vector<std::string>& columns = object.label->columns;
        const double score = columns.empty() ? 0 : shareInColumn(columns[0]).value_or(0);
        sightings.push_back(
            {footprints.size(), object.label->name, score, object.shape.bounds(), object.shape.isPlainBox()});
        objects.push_back(std::move(object));
      }
      const LabelMove& move = moves.back().all()[0];
      if (move.recorded.to != moves[0].all()[0].recorded.to)
        EachRecords::reject(*move.row, "gives the image another size than that of its first tile");
      footprints.push_back(move.objectMover().footprint());
    });
    result.dropped += own.dropped;
    for (Warning& warning : own.warnings) {
      warning.text.insert(0, tile.name + ": ");
      result.warnings.push_back(std::move(warning));
    }
  }
  mergeSightings(sightings, footprints);
  const LabelMove& move = moves[0].all()[0];
  for (size_t i = 0; i < objects.size(); ++i) {
    auto& [label, shape] = objects[i];
    if (!sightings[i].kept) continue;
    if (sightings[i].isPlainBox) shape.box = sightings[i].box;
    result.text += formatYoloLabel(*label, shape, move.objectMover().canvasSize());
    drawings.add(move, shape, label->name);
    ++result.labels;
  }
  drawings.add(move);
  result.merged = objects.size() - result.labels;
  return result;
}

}  // namespace warpix
