#include "pipeline/labels/coco_moving.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/data/coco_annotation.hpp"
#include "pipeline/labels/coco_images.hpp"
#include "vision/labels/tile_merge.hpp"

namespace warpix {
namespace {

/// About this many moved annotations are held at a time, and each thread takes so many inputs at once.
constexpr size_t kCocoBatch = 4096;
constexpr size_t kCocoBlock = 16;

/// What an annotation's `area` is taken to measure.
double cocoAreaOf(const ObjectShape& shape) {
  double area = shape.mask ? double(shape.mask->area()) : 0;
  for (const Polygon& outline : shape.outlines) area += areaOf(outline);
  return area == 0 && shape.box ? shape.box->area() : area;
}

class CocoMover {
 public:
  CocoMover(const LabelOptions& options, const CocoFile& file, const Task& task)
      : options_(options),
        file_(file),
        images_(options, file),
        threads_(task.threads()),
        maxPixels_(task.settings().read.maxPixels) {}

  MovedLabels write(ByteSink& sink, LabelDrawings& drawings) {
    if (images_.joins()) mergeTiles();
    images_.forEachResult([&](const LabelMove& move) { drawings.add(move); });
    file_.write(
        sink, [&](const CocoFile::EntryWriter& entry) { images_.write(entry); },
        [&](const CocoFile::EntryWriter& entry) { writeAnnotations(entry, drawings); });
    return std::move(result_);
  }

 private:
  struct Moved {
    /// The place of its move among those of its image.
    size_t place;
    ObjectShape shape;
    JsonObject json;
  };
  using Taker = std::function<void(size_t, std::vector<Moved>&)>;

  void checkMaskSize(Size size) const { checkPixelLimit("the mask", size.width, size.height, maxPixels_); }

  /// An annotation after each move that keeps it.
  std::vector<Moved> move(size_t index) const {
    const CocoFile::Annotation& annotation = file_.annotations()[index];
    const LabelMoves& moves = images_.movesOf(annotation.image);
    const JsonObject json(annotation.json);
    const ObjectShape shape = readCocoShape(json, moves.all()[0].objectMover().source());
    if (shape.mask) checkMaskSize(shape.mask->size);
    const std::unique_ptr<MaskIndex> mask = shape.mask ? std::make_unique<MaskIndex>(*shape.mask) : nullptr;
    const double wholeArea = cocoAreaOf(shape);
    std::vector<Moved> results;
    for (const size_t place : moves.reaching(shape.bounds())) {
      const ObjectMover& mover = moves.all()[place].objectMover();
      if (shape.mask) checkMaskSize(mover.canvasSize());
      std::optional<ObjectShape> moved = mover.move(shape, options_.rules, mask.get());
      if (!moved) continue;
      if (!sightings_.empty() && sightings_[index].isPlainBox) moved->box = sightings_[index].box;
      JsonObject changed = json;
      writeCocoShape(changed, *moved, mover.canvasSize());
      if (const auto area = json.find("area"); area && wholeArea != 0) {
        // The area of an outline is often that of its pixels, so it is scaled rather than replaced.
        const double before = withErrorPrefix("area: ", [&] { return jsonNumber(*area); });
        const double scale = before > 0 && !shape.mask ? before / wholeArea : 1;
        changed.set("area", cocoNumber(scale * cocoAreaOf(*moved)));
      }
      if (images_.renumbers()) changed.set("image_id", images_.idOf(annotation.image, place));
      results.push_back({place, std::move(*moved), std::move(changed)});
    }
    return results;
  }

  /// Calls `take` for each annotation in order. Of several Errors the first is thrown, whatever the threads.
  void forEachMoved(const Taker& take) const {
    const size_t batch = std::max(kCocoBlock * threads_.size(), kCocoBatch / images_.mostCopies());
    for (size_t first = 0; first < file_.annotations().size(); first += batch) {
      std::vector<std::vector<Moved>> moved(std::min(batch, file_.annotations().size() - first));
      std::vector<std::string> problems(moved.size());
      threads_.forEach((moved.size() + kCocoBlock - 1) / kCocoBlock, [&](size_t block) {
        for (size_t i = block * kCocoBlock; i < std::min(moved.size(), (block + 1) * kCocoBlock); ++i) {
          try {
            moved[i] = move(first + i);
          } catch (const Error& error) {
            problems[i] = error.what();
          }
        }
      });
      for (size_t i = 0; i < moved.size(); ++i) {
        if (!problems[i].empty()) throw Error("{}: {}", file_.describeAnnotation(first + i), problems[i]);
        take(first + i, moved[i]);
      }
    }
  }

  /// A first pass over the annotations, which fills `sightings_`.
  void mergeTiles() {
    std::vector<Sighting> all(file_.annotations().size());
    std::vector<std::vector<size_t>> ofEntry(file_.images().size());
    forEachMoved([&](size_t index, std::vector<Moved>& moved) {
      if (moved.empty()) return;
      const JsonObject& json = moved[0].json;
      const double score = parseNumber(json.find("score").value_or("")).value_or(0);
      all[index] = {0, std::string(json.find("category_id").value_or("")), std::isfinite(score) ? score : 0,
                    moved[0].shape.bounds(), moved[0].shape.isPlainBox()};
      ofEntry[file_.annotations()[index].image].push_back(index);
    });
    for (const std::vector<size_t>& entries : images_.tilesOfResults()) {
      std::vector<BoundingBox> tiles;
      std::vector<Sighting> sightings;
      for (const size_t entry : entries) {
        for (const size_t index : ofEntry[entry]) sightings.emplace_back(all[index]).tile = tiles.size();
        tiles.push_back(images_.movesOf(entry).all()[0].objectMover().footprint());
      }
      mergeSightings(sightings, tiles);
      auto next = sightings.begin();
      for (const size_t entry : entries) {
        for (const size_t index : ofEntry[entry]) all[index] = *next++;
      }
    }
    sightings_ = std::move(all);
    result_.merged = sightings_.size() - std::ranges::count(sightings_, true, &Sighting::kept);
  }

  void writeAnnotations(const CocoFile::EntryWriter& entry, LabelDrawings& drawings) {
    forEachMoved([&](size_t index, std::vector<Moved>& moved) {
      if (!sightings_.empty() && !sightings_[index].kept) return;
      const std::vector<LabelMove>& moves = images_.movesOf(file_.annotations()[index].image).all();
      // An object is not lost by being on other tiles.
      result_.dropped += moves[0].cutsTile ? size_t(moved.empty()) : moves.size() - moved.size();
      for (auto& [place, shape, json] : moved) {
        ++result_.labels;
        if (images_.copies()) json.set("id", std::to_string(result_.labels));
        entry(json.text());
        drawings.add(moves[place], shape, std::string(json.find("category_id").value_or("")));
        if (result_.warnings.empty() &&
            leavesKeypointsUnswapped(shape, moves[place].objectMover(), options_.rules))
          result_.warnings.push_back(unswappedKeypointsWarning());
      }
    });
  }

  const LabelOptions& options_;
  const CocoFile& file_;
  const CocoImages images_;
  ThreadPool& threads_;
  const uint64_t maxPixels_;
  /// If tiles are joined, one for each annotation.
  std::vector<Sighting> sightings_;
  MovedLabels result_;
};

}  // namespace

MovedLabels moveCoco(const LabelOptions& options, const CocoFile& file, ByteSink& sink,
                     LabelDrawings& drawings, const Task& task) {
  return CocoMover(options, file, task).write(sink, drawings);
}

}  // namespace warpix
