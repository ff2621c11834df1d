#include "pipeline/labels/coco_images.hpp"

#include <set>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

/// How much of a file name is folders that the records do not have, as in images/a.jpg for a.jpg.
std::optional<size_t> unrecordedFolders(const EachRecords& each, const std::string& name) {
  for (size_t start = 0; start < name.size();) {
    if (each.hasRowFor(name.substr(start))) return start;
    start = std::min(name.find('/', start), name.size()) + 1;
  }
  return std::nullopt;
}

}  // namespace

CocoImages::CocoImages(const LabelOptions& options, const CocoFile& file) : file_(file) {
  findMoves(options);
  std::map<std::string, size_t> joined;
  size_t results = 0;
  for (size_t place = 0; place < entries_.size(); ++place) {
    Entry& entry = entries_[place];
    const LabelMove& move = entry.moves.all()[0];
    copies_ = copies_ || move.copy.has_value();
    joins_ = joins_ || move.joinsTile;
    if (!move.cutsTile) mostCopies_ = std::max(mostCopies_, entry.moves.all().size());
    entry.firstResult = results;
    if (move.joinsTile) {
      const auto [group, isNew] = joined.emplace(move.image, tilesOfResults_.size());
      if (isNew) tilesOfResults_.emplace_back();
      std::vector<size_t>& tiles = tilesOfResults_[group->second];
      tiles.push_back(place);
      entry.firstResult = entries_[tiles[0]].firstResult;
      entry.isWritten = isNew;
    }
    if (entry.isWritten) results += entry.moves.all().size();
  }
  assignIds();
}

void CocoImages::findMoves(const LabelOptions& options) {
  const std::vector<CocoFile::ImageEntry>& images = file_.images();
  std::vector<const std::string*> unrecorded;
  std::map<const EachRow*, const std::string*> users;
  entries_.reserve(images.size());
  for (const CocoFile::ImageEntry& image : images) {
    std::string name = image.fileName;
    if (!options.each.hasRowFor(name)) std::replace(name.begin(), name.end(), '\\', '/');
    const std::optional<size_t> start = unrecordedFolders(options.each, name);
    if (!start) {
      unrecorded.push_back(&image.fileName);
      continue;
    }
    entries_.push_back({name.substr(0, *start), LabelMoves(options, name.substr(*start))});
    withErrorPrefix(fmt::format("image {}: ", image.fileName), [&] {
      const LabelMoves& moves = entries_.back().moves;
      for (const LabelMove& move : moves.all()) move.objectMover();
      const std::string& user = *users.emplace(moves.all()[0].row, &image.fileName).first->second;
      if (user != image.fileName) EachRecords::reject(*moves.all()[0].row, "would also be that of " + user);
      const Size size = moves.source(), stated = image.size.value_or(size);
      if (stated == size) return;
      const bool turned = stated == Size{size.height, size.width};
      EachRecords::reject(
          *moves.all()[0].row,
          fmt::format("is for an image of {}x{}, and its entry says {}x{}{}", size.width, size.height,
                      stated.width, stated.height,
                      turned ? "; if EXIF turned it, move the images with --ignore-orientation" : ""));
    });
  }
  if (unrecorded.size() == 1) throw Error("--each has no record for the image {}", *unrecorded[0]);
  if (!unrecorded.empty()) {
    throw Error("--each has no record for the image {}, nor for {} more of the {}", *unrecorded[0],
                unrecorded.size() - 1, images.size());
  }
}

void CocoImages::assignIds() {
  std::set<std::string> distinct;
  for (size_t place = 0; place < entries_.size(); ++place) {
    if (!entries_[place].isWritten) continue;
    const CocoFile::ImageEntry& image = file_.images()[place];
    const std::string_view id =
        joins_ ? JsonObject(image.json).find("original_id").value_or(image.id) : image.id;
    ids_.insert(ids_.end(), entries_[place].moves.all().size(), std::string(id));
    if (joins_) distinct.emplace(id);
  }
  if (!copies_ && (!joins_ || distinct.size() == ids_.size())) return;
  for (size_t result = 0; result < ids_.size(); ++result) ids_[result] = std::to_string(result + 1);
}

void CocoImages::forEachResult(const std::function<void(const LabelMove&)>& visit) const {
  for (const Entry& entry : entries_) std::ranges::for_each(entry.moves.all(), visit);
}

void CocoImages::write(const CocoFile::EntryWriter& writeEntry) const {
  for (size_t place = 0; place < entries_.size(); ++place) {
    const Entry& entry = entries_[place];
    const CocoFile::ImageEntry& image = file_.images()[place];
    for (size_t copy = 0; entry.isWritten && copy < entry.moves.all().size(); ++copy) {
      const LabelMove& move = entry.moves.all()[copy];
      JsonObject json(image.json);
      const Size size = move.objectMover().canvasSize();
      json.set("width", std::to_string(size.width));
      json.set("height", std::to_string(size.height));
      if (const std::string name = entry.folder + move.image; name != image.fileName)
        json.set("file_name", jsonString(name));
      json.set("id", idOf(place, copy));
      if (renumbers()) json.set("original_id", copies_ ? std::string(image.id) : "");
      writeEntry(json.text());
    }
  }
}

}  // namespace warpix
