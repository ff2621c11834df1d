#include "formats/image/tiff/planes.hpp"

#include <algorithm>
#include <string>

#include "core/text.hpp"
#include "formats/image/tiff/stack.hpp"
#include "formats/image/tiff/xml.hpp"

namespace warpix {
namespace {

struct StackAxis {
  char name;
  double length;
};

bool isIndexBelow(double value, double end) { return value >= 0 && value < end && value == int(value); }

/// The first axis changes from page to page.
std::optional<std::vector<StackPlane>> planesAlong(const std::vector<StackAxis>& axes, int pages) {
  std::vector<StackPlane> planes(pages);
  std::string seen;
  int stride = 1;
  for (const auto& [name, length] : axes) {
    if (length == 1) continue;
    const bool known = (name == 'C' || name == 'Z' || name == 'T') && seen.find(name) == std::string::npos;
    if (!known || !isIndexBelow(length - 1, pages) || length * stride > pages) return std::nullopt;
    seen += name;
    const auto index = name == 'C'   ? &StackPlane::channel
                       : name == 'Z' ? &StackPlane::slice
                                     : &StackPlane::time;
    for (int page = 0; page < pages; ++page) planes[page].*index = page / stride % int(length);
    stride *= int(length);
  }
  if (stride != pages) return std::nullopt;
  return planes;
}

/// Each TiffData element puts a run of planes on a run of pages.
std::optional<std::vector<StackPlane>> omePlanesOf(const XmlElement& pixels, int pages) {
  double samples = 1;
  editXml(pixels.content, "Channel", [&](XmlElement& channel) {
    samples = std::max(channel.number("SamplesPerPixel").value_or(1), 1.0);
    return false;
  });
  std::vector<StackAxis> axes;
  for (const char name : pixels.get("DimensionOrder")) {
    const double length = pixels.number(std::string("Size") + name).value_or(1);
    if (name != 'X' && name != 'Y') axes.push_back({name, name == 'C' ? length / samples : length});
  }
  const std::optional<std::vector<StackPlane>> inOrder = planesAlong(axes, pages);
  if (!inOrder) return std::nullopt;
  std::vector<StackPlane> planes = *inOrder;
  double placed = 0;
  bool valid = true;
  editXml(pixels.content, "TiffData", [&](XmlElement& data) {
    double first = 0;
    double step = 1;
    for (const auto& axis : axes) {
      first += step * data.number(std::string("First") + axis.name).value_or(0);
      step *= axis.length;
    }
    const double page = data.number("IFD").value_or(0);
    const double count = data.number("PlaneCount").value_or(data.number("IFD") ? 1 : pages);
    placed += count;
    valid = valid && placed <= pages && isIndexBelow(count, pages + 1) &&
            isIndexBelow(page, pages - count + 1) && isIndexBelow(first, pages - count + 1);
    if (valid) std::copy_n(inOrder.value().begin() + int(first), int(count), planes.begin() + int(page));
    return false;
  });
  if (!valid) return std::nullopt;
  return planes;
}

}  // namespace

std::optional<std::vector<StackPlane>> planesOf(std::string_view description, int pages) {
  if (pages == 1) return std::vector<StackPlane>(1);
  std::vector<XmlElement> images;
  editXml(description, "Pixels", [&](XmlElement& pixels) {
    if (images.size() < 2) images.push_back(pixels);
    return false;
  });
  if (images.size() == 1) return omePlanesOf(images[0], pages);

  const auto length = [&](std::string_view key) {
    return parseNumber(imageJValue(description, key).value_or("")).value_or(1);
  };
  std::vector<StackAxis> axes = {{'C', length("channels")}, {'Z', length("slices")}, {'T', length("frames")}};
  const auto [shape, names] = tifffileAxes(description, pages);
  for (size_t i = names.size(); i-- > 0;) axes.push_back({names[i], double(shape[i])});
  if (std::optional<std::vector<StackPlane>> planes = planesAlong(axes, pages)) return planes;
  if (isHyperstack(description, pages)) return std::nullopt;
  return planesAlong({{'T', double(pages)}}, pages);
}

}  // namespace warpix
