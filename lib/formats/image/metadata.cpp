#include "formats/image/metadata.hpp"

#include <algorithm>
#include <cmath>

#include "formats/image/colour_space.hpp"
#include "formats/image/exif.hpp"
#include "formats/image/icc.hpp"
#include "formats/image/image_format.hpp"
#include "formats/image/pixel_layout.hpp"
#include "formats/image/resolution.hpp"

namespace warpix {
namespace {

constexpr ExifTag kExifWidth{ExifTag::Photo, 0xA002};
constexpr ExifTag kExifHeight{ExifTag::Photo, 0xA003};
constexpr ExifTag kFocalPlaneResolutionX{ExifTag::Photo, 0xA20E};
constexpr ExifTag kFocalPlaneResolutionY{ExifTag::Photo, 0xA20F};
constexpr ExifTag kFocalLengthIn35mm{ExifTag::Photo, 0xA405};
constexpr ExifTag kSubjectArea{ExifTag::Photo, 0x9214};
constexpr ExifTag kSubjectLocation{ExifTag::Photo, 0xA214};

/// Under a perspective map, the centre's scale holds for the picture while no corner's differs by more.
constexpr double kMostScaleVariation = 0.05;

/// Not std::hypot, whose last bit depends on the library.
double lengthOf(double x, double y) { return std::sqrt(x * x + y * y); }

/// The steps in the input that a step of one pixel right, and one down, make in the result.
struct PixelSteps {
  Point right;
  Point down;

  /// From pixels to a unit along the input's axes to those along the result's.
  Point densityFrom(double x, double y) const {
    return {1 / lengthOf(right.x / x, right.y / y), 1 / lengthOf(down.x / x, down.y / y)};
  }
};

PixelSteps pixelStepsAt(const Matrix3& back, Point place) {
  const Point source = back.apply(place);
  const double depth = back.depthAt(place);
  const auto step = [&](int axis) {
    return Point{(back[axis] - source.x * back[6 + axis]) / depth,
                 (back[3 + axis] - source.y * back[6 + axis]) / depth};
  };
  return {step(0), step(1)};
}

/// Nothing if the scale varies over the result.
std::optional<PixelSteps> pixelStepsOf(const ImageChange& change) {
  const std::optional<Matrix3> back = change.matrix.inverse();
  if (!back) return std::nullopt;
  const Point centre = Size{change.to.width, change.to.height}.centre();
  const PixelSteps steps = pixelStepsAt(*back, centre);
  const Point central = steps.densityFrom(1, 1);
  for (const Point corner :
       {Point{0, 0}, {2 * centre.x, 0}, {0, 2 * centre.y}, {2 * centre.x, 2 * centre.y}}) {
    const Point local = pixelStepsAt(*back, corner).densityFrom(1, 1);
    for (const double ratio : {local.x / central.x, local.y / central.y}) {
      if (!(std::abs(ratio - 1) <= kMostScaleVariation)) return std::nullopt;
    }
  }
  return steps;
}

/// A program that resized the picture before may have left the camera's tags, which then count the camera's
/// pixels. This is the change from those.
ImageChange changeFromCamera(const ExifEditor& exif, ImageChange change) {
  const double width = exif.number(kExifWidth);
  const double height = exif.number(kExifHeight);
  if (width < 1 || height < 1) return change;
  const Point scale{change.from.width / width, change.from.height / height};
  if (std::abs(scale.x - scale.y) * std::min(width, height) >= 1) return change;  // It was cropped.
  change.matrix = change.matrix * Matrix3::shift(-0.5, -0.5) * Matrix3::scale(scale.x, scale.y) *
                  Matrix3::shift(0.5, 0.5);
  return change;
}

void moveDensity(ExifEditor& exif, ExifTag tagX, ExifTag tagY, const std::optional<PixelSteps>& steps) {
  const double x = exif.number(tagX);
  const double y = exif.number(tagY);
  if (!steps || (x == 0 && y == 0)) {
    exif.remove(tagX);
    return exif.remove(tagY);
  }
  const Point density = steps->densityFrom(x == 0 ? y : x, y == 0 ? x : y);
  exif.set(tagX, {density.x});
  exif.set(tagY, {density.y});
}

/// The equivalent focal length goes by the diagonal of the part of the sensor that the frame covers.
void moveFocalLength(ExifEditor& exif, const ImageChange& change, const std::optional<PixelSteps>& steps) {
  if (!steps) return exif.remove(kFocalLengthIn35mm);
  const Point scale = steps->densityFrom(1, 1);
  const double cropFactor = lengthOf(change.from.width, change.from.height) /
                            lengthOf(change.to.width / scale.x, change.to.height / scale.y);
  exif.set(kFocalLengthIn35mm, {exif.number(kFocalLengthIn35mm) * cropFactor});
}

/// A point, a circle (centre and diameter) or a rectangle (centre and size). Each becomes the part of its
/// bounding box that is inside the result, and is removed if its centre is not.
void moveSubject(ExifEditor& exif, ExifTag tag, const ImageChange& change) {
  const std::vector<double> area = exif.numbers(tag);
  if (area.size() < 2 || area.size() > 4) return exif.remove(tag);
  const Point last{change.to.width - 0.5, change.to.height - 0.5};
  const Point centre = change.matrix.apply({area[0], area[1]});
  if (!(centre.x > -0.5 && centre.y > -0.5 && centre.x < last.x && centre.y < last.y))
    return exif.remove(tag);
  std::vector moved = {std::max(centre.x, 0.0), std::max(centre.y, 0.0)};
  if (area.size() == 3) {
    const Point rim = change.matrix.apply({area[0] + area[2] / 2, area[1]});
    moved.push_back(2 * lengthOf(rim.x - centre.x, rim.y - centre.y));
  } else if (area.size() == 4) {
    Point low = centre;
    Point high = centre;
    for (const Point side : {Point{-0.5, -0.5}, {0.5, -0.5}, {-0.5, 0.5}, {0.5, 0.5}}) {
      const Point corner = change.matrix.apply({area[0] + side.x * area[2], area[1] + side.y * area[3]});
      low = {std::clamp(corner.x, -0.5, low.x), std::clamp(corner.y, -0.5, low.y)};
      high = {std::clamp(corner.x, high.x, last.x), std::clamp(corner.y, high.y, last.y)};
    }
    moved = {std::max((low.x + high.x) / 2, 0.0), std::max((low.y + high.y) / 2, 0.0), high.x - low.x,
             high.y - low.y};
  }
  exif.set(tag, moved);
}

void moveExif(ExifEditor& exif, const ImageChange& change, const std::optional<PixelSteps>& steps) {
  exif.removePreviews();
  moveDensity(exif, kExifResolutionX, kExifResolutionY, steps);
  moveFocalLength(exif, change, steps);
  const ImageChange fromCamera = changeFromCamera(exif, change);
  moveDensity(exif, kFocalPlaneResolutionX, kFocalPlaneResolutionY, pixelStepsOf(fromCamera));
  moveSubject(exif, kSubjectArea, fromCamera);
  moveSubject(exif, kSubjectLocation, fromCamera);
  // Each height's tag follows that of its width.
  for (const ExifTag width : {kExifWidth, {ExifTag::Image, 256}, {ExifTag::Interoperability, 0x1001}}) {
    exif.set(width, {double(change.to.width)});
    exif.set({width.directory, uint16_t(width.number + 1)}, {double(change.to.height)});
  }
}

void moveMetadata(Metadata& metadata, const ImageChange& change) {
  if (metadata.exif.empty() && !metadata.resolution) return;
  const std::optional<PixelSteps> steps = pixelStepsOf(change);
  if (const std::optional<Resolution> old = std::exchange(metadata.resolution, {}); old && steps) {
    const Point density = steps->densityFrom(old->x, old->y);
    metadata.resolution = {density.x, density.y, old->unit};
  }
  ExifEditor exif(metadata.exif);
  moveExif(exif, change, steps);
  metadata.exif = exif.bytes();
}

void warnOfLosses(const Metadata& metadata, const ImageChange& change, Warnings& warnings) {
  const std::string_view format = nameOf(*change.format);
  // Floats are taken as linear light or as measurements, whatever the file said.
  const std::string_view lost = lostColourSpace(metadata, *change.format);
  if (!lost.empty() && change.to.type != SampleType::F32 && change.to.kind == ChannelKind::Colour) {
    warnings.add("{} has no room for the image's {}, so it will look different; write png", format, lost);
  }
  if (format == "jpg" && metadata.exif.size() > kMaxJpegExifBytes)
    warnings.add("jpg has no room for {} bytes of EXIF data; write png", metadata.exif.size());
}

}  // namespace

Metadata updatedMetadata(const Metadata& metadata, const ImageChange& change, Warnings& warnings) {
  Metadata updated = change.strip == Strip::All ? Metadata{.palette = metadata.palette} : metadata;
  updated.tiff = updatedTiffTags(metadata.tiff, change, warnings);
  if (change.changesPixels || change.matrix != Matrix3()) moveMetadata(updated, change);
  if (change.strip == Strip::Gps) {
    ExifEditor exif(updated.exif);
    exif.removeLocation();
    updated.exif = exif.bytes();
  }
  if (!change.keepsColourSpace || !iccDescribes(updated.icc, change.to)) updated.icc.clear();
  if (!change.keepsColourSpace || change.to.kind == ChannelKind::Numbers) updated.colour = {};
  if (change.format != nullptr) warnOfLosses(updated, change, warnings);
  return updated;
}

void turnMetadata(Metadata& metadata, const ImageShape& stored, int orientation) {
  if (orientation == kUpright) return;
  moveMetadata(metadata, {stored, uprightShape(stored, orientation), uprightMatrix(stored, orientation)});
}

}  // namespace warpix
