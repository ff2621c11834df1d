#include "commands/common/region.hpp"

#include "commands/common/named_file.hpp"
#include "formats/image/image_file.hpp"
#include "vision/features/region_mask.hpp"

namespace warpix {

Option regionOption() {
  return {.name = "--region",
          .value = "MASK_IMAGE",
          .help = "Look only where this image is neither black nor transparent",
          .readsFile = true};
}

Region::Region(const Invocation& call) {
  if (!call.arguments.has("--region")) return;
  readNamedFile(call.arguments, "--region", [&](ByteSource source) {
    mask_ = paintedPixels(readImage(std::move(source), call.settings().read));
  });
}

const Image* Region::on(Stream& stream) const {
  if (!mask_) return nullptr;
  if (!stream.onGpu()) return &*mask_;
  return &onDevice_.get(stream, [&] { return stream.copyToDevice(*mask_); });
}

}  // namespace warpix
