#include "commands/framework/image_storage.hpp"

#include "core/error.hpp"
#include "vision/filters/convert.hpp"

namespace warpix {

Options imageStorageOptions() {
  return forWholeChain({
             {"--format", "FORMAT",
              "png, jpg, tif, webp, pnm (or pbm, pgm, ppm, pam), pfm, npy, bmp, tga or hdr", "", "-f"},
             {"--quality", "1..100", "JPEG quality (default: 95); makes WebP lossy"},
             {"--subsampling", "420|444", "JPEG chroma", "420"},
             {"--compression", "fast|small", "PNG and TIFF effort", "fast"},
         }) +
         Options{
             {"--depth", "8|16|float", "Convert the result; white is 255, 65535 or 1"},
             {"--background", "V[,V,V]", "Flatten alpha over this colour"},
         };
}

ImageStorage storageOf(const Arguments& arguments) {
  arguments.exclude("--mask", "--depth");
  ImageStorage storage;
  if (arguments.has("--quality")) storage.write.quality = int(arguments.integer("--quality", 1, 100));
  storage.write.subsampleChroma = arguments.choice("--subsampling") == 0;
  storage.write.small = arguments.choice("--compression") == 1;
  storage.write.volume = arguments.has("--volume");
  if (arguments.has("--depth")) storage.depth = arguments.choice<SampleType>("--depth");
  if (arguments.has("--background")) storage.background = arguments.numbers("--background", 1, 3);
  if (storage.background.size() == 2) arguments.reject("--background", "one value or three");
  return storage;
}

std::array<float, 4> channelValues(const std::vector<double>& values, const ImageShape& shape,
                                   std::string_view flag) {
  const auto count = int(values.size());
  const float white = whiteOf(shape.type);
  // A colour whose three values are equal also suits a grey image.
  const bool grey =
      count >= 3 && values[0] == values[1] && values[1] == values[2] && shape.colourChannels() == 1;
  std::array<float, 4> result = {};
  for (int c = 0; c < shape.channels; ++c) {
    const bool isAlpha = c == shape.colourChannels();
    double value = values[0];
    if (count == shape.channels || count == shape.colourChannels() || grey) {
      if (count > 1) value = !isAlpha ? values[c] : count % 2 == 0 ? values.back() : white;
    } else if (count != 1) {
      throw Error("{} has {} values, which do not suit a {} image", flag, count, describe(shape));
    }
    const bool fits =
        shape.type == SampleType::F32 ? !std::isinf(float(value)) : value >= 0 && value <= white;
    if (!fits) throw Error("{} {} is outside the range of this {} image", flag, value, depthName(shape.type));
    result.at(c) = float(value);
  }
  return result;
}

ImageShape ImageStorage::converted(ImageShape shape) const {
  if (!background.empty()) shape.channels = shape.colourChannels();
  shape.type = depth.value_or(shape.type);
  return shape;
}

Image ImageStorage::converted(Stream& stream, Image page) const {
  if (std::optional<Image> flat = flattened(stream, page)) page = std::move(*flat);
  if (depth && *depth != page.type()) page = convertDepth(stream, page, *depth);
  return page;
}

std::optional<Image> ImageStorage::flattened(Stream& stream, const Image& page) const {
  const ImageShape flat{page.width(), page.height(), converted(page.shape()).channels, page.type()};
  if (flat == page.shape()) return std::nullopt;
  const std::array<float, 4> colour = channelValues(background, flat, "--background");
  return flattenAlpha(stream, page, {colour[0], colour[1], colour[2]});
}

}  // namespace warpix
