// The text in TIFF tags: OME's and GDAL's XML, and ImageJ's and tifffile's descriptions.
#include "formats/image/tiff/planes.hpp"
#include "formats/image/tiff/stack.hpp"
#include "formats/image/tiff/xml.hpp"
#include "tests/fuzz/fuzz.hpp"

void warpix::fuzz::parse(ByteSpan input) {
  const std::string text(asText(input));
  require(editXml(text, "Pixels", [](XmlElement& /*element*/) { return true; }) == text);
  isHyperstack(text, 6);
  for (const StackPlane& plane : planesOf(text, 6).value_or(std::vector<StackPlane>()))
    require(plane.channel < 6 && plane.slice < 6 && plane.time < 6);
  for (const int pages : {1, 6}) {
    Warnings warnings;
    updatedTiffTags(
        {.gdalMetadata = text, .stack = {.description = text, .pages = 6}},
        {.from = {4, 2}, .to = {2, 4, 3}, .matrix = Matrix3::rotation(90), .pagesFrom = 6, .pagesTo = pages},
        warnings);
  }
}
