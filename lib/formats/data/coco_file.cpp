#include "formats/data/coco_file.hpp"

#include <cmath>
#include <unordered_map>
#include <utility>

#include "core/error.hpp"
#include "core/image.hpp"
#include "io/text_file.hpp"

namespace warpix {
namespace {

std::string_view requiredMember(const JsonObject& object, std::string_view name) {
  const std::optional<std::string_view> value = object.find(name);
  if (!value) throw Error("it has no \"{}\"", name);
  return *value;
}

/// Ids that went through a table of floats come back as 7.0, which Python takes for 7.
std::string_view cocoIdKey(std::string_view id) {
  return id.substr(0, id.size() - (id.ends_with(".0") ? 2 : 0));
}

int cocoSide(std::string_view json) {
  const double side = jsonNumber(json);
  if (side < 0 || side > kMaxSide || side != std::floor(side))
    throw Error("{} is not a width or a height", excerpt(json));
  return int(side);
}

CocoFile::ImageEntry readImageEntry(std::string_view json) {
  const JsonObject object(json);
  CocoFile::ImageEntry entry{json, requiredMember(object, "id"),
                             jsonText(requiredMember(object, "file_name"))};
  const auto width = object.find("width"), height = object.find("height");
  if (width && height) entry.size = Size{cocoSide(*width), cocoSide(*height)};
  return entry;
}

}  // namespace

CocoFile::CocoFile(JsonObject root) : root_(std::move(root)) {
  const auto read = [&](std::string_view list, const auto& entries, const EntryWriter& readEntry) {
    try {
      forEachJsonElement(root_.find(list).value_or("[]"), readEntry);
    } catch (const Error& error) {
      throw Error("{}[{}]: {}", list, entries.size(), error.what());
    }
  };
  std::unordered_map<std::string_view, size_t> places;
  read("images", images_, [&](std::string_view json) {
    ImageEntry entry = readImageEntry(json);
    const auto [known, isNew] = places.emplace(cocoIdKey(entry.id), images_.size());
    if (!isNew) throw Error("its id {} is also that of images[{}]", excerpt(entry.id), known->second);
    images_.push_back(std::move(entry));
  });
  read("annotations", annotations_, [&](std::string_view json) {
    const std::string_view id = requiredMember(JsonObject(json), "image_id");
    const auto image = places.find(cocoIdKey(id));
    if (image == places.end()) throw Error("no image has its image_id, {}", excerpt(id));
    annotations_.push_back({json, image->second});
  });
}

std::string CocoFile::describeAnnotation(size_t index) const {
  const std::optional<std::string_view> id = JsonObject(annotations_[index].json).find("id");
  return fmt::format("annotations[{}]{}", index, id ? fmt::format(" (id {:.40})", *id) : "");
}

void CocoFile::write(ByteSink& sink, const ListWriter& images, const ListWriter& annotations) const {
  constexpr size_t kPieceBytes = 1 << 20;
  const char* const imageList = root_.find("images").value_or("").data();
  const char* const annotationList = root_.find("annotations").value_or("").data();
  std::string text;
  const char* before = "{\n";
  for (const JsonObject::Member& member : root_.members()) {
    text.append(std::exchange(before, ",\n")).append(member.key).append(":");
    if (member.value.data() != imageList && member.value.data() != annotationList) {
      text += member.value;
      continue;
    }
    text += '[';
    const char* separator = "\n";
    (member.value.data() == imageList ? images : annotations)([&](std::string_view entry) {
      text.append(std::exchange(separator, ",\n")).append(entry);
      if (text.size() < kPieceBytes) return;
      sink.write(text);
      text.clear();
    });
    text += "\n]";
  }
  sink.write(text + "\n}\n");
}

}  // namespace warpix
