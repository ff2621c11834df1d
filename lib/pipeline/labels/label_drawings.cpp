#include "pipeline/labels/label_drawings.hpp"

#include "core/error.hpp"
#include "visualize/drawing.hpp"

namespace warpix {

std::string LabelDrawings::pathOf(const LabelOptions& options, const LabelMove& move) {
  return options.drawings.pathFor(withExtension(nameOfListedPath(move.labelFile), "png"));
}

void LabelDrawings::add(const LabelMove& move) {
  if (options_.drawings.isStdout()) return;
  pictures_.try_emplace(pathOf(options_, move), Picture{options_.images + move.image, move.recorded.to});
}

void LabelDrawings::add(const LabelMove& move, const ObjectShape& shape, std::string category) {
  if (options_.drawings.isStdout()) return;
  add(move);
  pictures_.at(pathOf(options_, move)).objects.emplace_back(shape, std::move(category));
}

void LabelDrawings::write(Task& task) const {
  if (task.settings().dryRun) return;
  for (const auto& entry : pictures_) {
    const Picture& picture = entry.second;
    Drawing drawing = withErrorPrefix(fmt::format("--images: {}: ", picture.image), [&] {
      ImageReader reader(ByteSource::open(picture.image), task.settings().read);
      const ImageShape shape = reader.shape();
      if (const Size size = picture.size.value_or(Size{shape.width, shape.height});
          size != Size{shape.width, shape.height}) {
        throw Error("it is {}x{}, and the moved labels are for an image of {}x{}", shape.width, shape.height,
                    size.width, size.height);
      }
      // The image, and the picture both as pixels and as its file.
      task.reserve(shape.storageBytes() + 6 * uint64_t(shape.pixels()));
      return Drawing(reader.read());
    });
    for (const auto& [shape, category] : picture.objects) drawing.markObject(shape, category);
    task.write(entry.first,
               encodeImage(std::move(drawing).finish(), *findImageFormat("png"), task.threads()));
  }
}

}  // namespace warpix
