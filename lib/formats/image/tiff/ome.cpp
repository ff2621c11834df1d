// Keeps the XML of an OME-TIFF true (OME schema 2016-06).
#include "formats/image/stored_numbers.hpp"
#include "formats/image/tiff/change.hpp"
#include "formats/image/tiff/stack.hpp"
#include "formats/image/tiff/xml.hpp"

namespace warpix {
namespace {

std::string omePixelType(NumberType type) {
  if (type.kind == NumberType::Kind::Float) return "float";
  return fmt::format("{}int{}", type.kind == NumberType::Kind::Unsigned ? "u" : "", 8 * type.bytes);
}

/// Whether the result shows the whole input, the same way up.
bool onlyRescales(const ImageChange& change) {
  const auto lands = [&](Point from, Point to) {
    const Point found = change.matrix.apply(from);
    return std::abs(found.x - to.x) + std::abs(found.y - to.y) < 1e-6;
  };
  return change.matrix.isAffine() && !mixesAxes(change) && lands({-0.5, -0.5}, {-0.5, -0.5}) &&
         lands({change.from.width - 0.5, change.from.height - 0.5},
               {change.to.width - 0.5, change.to.height - 0.5});
}

void dropStagePositions(std::string& xml, Warnings& warnings) {
  bool found = false;
  xml = editXml(xml, "Plane", [&](XmlElement& plane) {
    found |= plane.number("PositionX") || plane.number("PositionY");
    for (const char* name : {"PositionX", "PositionXUnit", "PositionY", "PositionYUnit"}) plane.erase(name);
    return true;
  });
  if (found) warnings.add("its OME stage positions were dropped, as the picture moved");
}

void dropOmeRegions(std::string& xml, Warnings& warnings) {
  if (eraseXmlElements(xml, "ROI") == 0) return;
  eraseXmlElements(xml, "ROIRef");
  warnings.add("its OME regions of interest were dropped, as they do not follow the pixels");
}

class OmeUpdate {
 public:
  explicit OmeUpdate(const ImageChange& change)
      : change_(change), collapses_(change.pagesTo != change.pagesFrom) {}

  void updatePixels(XmlElement& pixels) {
    const int bands = storedBands(change_.to);
    const double channels = updateChannels(pixels, bands);
    ++images_;
    planes_ += channels * pixels.number("SizeZ").value_or(0) * pixels.number("SizeT").value_or(0);
    const std::string type = omePixelType(storedType(change_.to));
    if (change_.changesPixels || type != pixels.get("Type")) pixels.erase("SignificantBits");
    pixels.replace("Type", type);
    pixels.replace("SizeX", std::to_string(change_.to.width));
    pixels.replace("SizeY", std::to_string(change_.to.height));
    pixels.replace("SizeC", fmt::format("{}", (collapses_ ? 1 : channels) * bands));
    pixels.replace("BigEndian", "false");
    pixels.replace("Interleaved", bands > 1 ? "true" : "false");
    updatePixelSize(pixels);
    updatePlanes(pixels);
    if (!collapses_) return;
    for (const char* axis : {"SizeZ", "SizeT"}) pixels.replace(axis, "1");
    for (const char* step : {"PhysicalSizeZ", "PhysicalSizeZUnit", "TimeIncrement", "TimeIncrementUnit"})
      pixels.erase(step);
  }

  /// False if planes lie in other files, or in directories that were not pages.
  bool describesFile() const {
    return planes_ == change_.pagesFrom && !reachesBeyond_ && (images_ == 1 || !collapses_);
  }

  void warn(Warnings& warnings) const {
    if (losesPixelSize_) warnings.add("its OME pixel size was dropped, as the result's pixels have none");
  }

 private:
  /// Returns how many there were. SizeC counts their samples.
  double updateChannels(XmlElement& pixels, int bands) const {
    double samples = 1;
    int seen = 0;
    pixels.content = editXml(pixels.content, "Channel", [&](XmlElement& channel) {
      samples = channel.number("SamplesPerPixel").value_or(1);
      channel.set("SamplesPerPixel", std::to_string(bands));
      return ++seen == 1 || !collapses_;
    });
    const double channels = pixels.number("SizeC").value_or(0) / samples;
    if (collapses_ && channels > 1) {
      pixels.content = editXml(pixels.content, "Channel", [&](XmlElement& mixed) {
        mixed.content.clear();
        for (const char* name : {"Name", "Color", "Fluor", "EmissionWavelength", "ExcitationWavelength"})
          mixed.erase(name);
        return true;
      });
    }
    return channels;
  }

  void updatePixelSize(XmlElement& pixels) {
    const std::optional<double> x = pixels.number("PhysicalSizeX");
    const std::optional<double> y = pixels.number("PhysicalSizeY");
    if ((!x && !y) || !movesPixels(change_)) return;
    const bool comparable = x && y && pixels.get("PhysicalSizeXUnit") == pixels.get("PhysicalSizeYUnit");
    const std::optional<Point> sides = pixelSidesAfter(change_, {x.value_or(1), y.value_or(1)});
    if (sides && (comparable || !mixesAxes(change_))) {
      pixels.replace("PhysicalSizeX", fmt::format("{:.14g}", sides->x));
      pixels.replace("PhysicalSizeY", fmt::format("{:.14g}", sides->y));
      return;
    }
    losesPixelSize_ = true;
    for (const char* name : {"PhysicalSizeX", "PhysicalSizeXUnit", "PhysicalSizeY", "PhysicalSizeYUnit"})
      pixels.erase(name);
  }

  void updatePlanes(XmlElement& pixels) {
    // Without the name and identity of a file, a plane lies in this one.
    eraseXmlElements(pixels.content, "UUID");
    int seen = 0;
    pixels.content = editXml(pixels.content, "TiffData", [&](XmlElement& data) {
      reachesBeyond_ |=
          data.number("IFD").value_or(0) + data.number("PlaneCount").value_or(1) > change_.pagesFrom;
      if (!collapses_) return true;
      for (const char* name : {"IFD", "FirstC", "FirstT", "FirstZ", "PlaneCount", "NumPlanes"})
        data.erase(name);
      return ++seen == 1;
    });
    pixels.content = editXml(pixels.content, "Plane", [&](XmlElement& plane) {
      eraseXmlElements(plane.content, "HashSHA1");
      return !collapses_;
    });
  }

  const ImageChange& change_;
  bool collapses_;
  int images_ = 0;
  double planes_ = 0;
  bool reachesBeyond_ = false;
  bool losesPixelSize_ = false;
};

}  // namespace

void updateOme(StackTags& stack, const ImageChange& change, Warnings& warnings) {
  std::string& xml = stack.description;
  OmeUpdate update(change);
  xml = editXml(xml, "OME", [&](XmlElement& root) {
    root.erase("UUID");
    root.content = editXml(root.content, "Pixels", [&](XmlElement& pixels) {
      update.updatePixels(pixels);
      return true;
    });
    return true;
  });
  if (!update.describesFile()) return xml.clear();
  update.warn(warnings);
  if (!onlyRescales(change)) dropStagePositions(xml, warnings);
  if (movesPixels(change) || change.pagesTo != change.pagesFrom) dropOmeRegions(xml, warnings);
}

void dropOmePlaces(StackTags& stack, Warnings& warnings) {
  dropStagePositions(stack.description, warnings);
  dropOmeRegions(stack.description, warnings);
}

}  // namespace warpix
