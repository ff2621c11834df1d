#include "formats/image/tiff/geo.hpp"

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/image/tiff/change.hpp"
#include "formats/image/tiff/xml.hpp"

namespace warpix {
namespace {

/// Column, row and value of a raster point, and then x, y and z of its place.
constexpr size_t kTiePointNumbers = 6;
constexpr size_t kModelMatrixNumbers = 16;

/// Whether raster coordinates count from the centre of the first pixel, and not from its corner.
bool pixelIsPoint(const std::vector<uint16_t>& keys) {
  constexpr uint16_t kRasterTypeKey = 1025;
  constexpr uint16_t kRasterPixelIsPoint = 2;
  for (size_t i = 4; i + 4 <= keys.size(); i += 4) {
    if (keys[i] == kRasterTypeKey && keys[i + 1] == 0) return keys[i + 3] == kRasterPixelIsPoint;
  }
  return false;
}

/// From raster to model space, 4x4 and row-major. Empty if there are only control points. As in GDAL, a scale
/// comes before a transformation, and means that north is up whatever its sign.
std::vector<double> modelMatrix(const GeoTags& geo) {
  const std::vector<double>& scale = geo.pixelScale;
  const std::vector<double>& tie = geo.tiePoints;
  if (scale.size() < 2 || scale[0] == 0 || scale[1] == 0 || tie.size() < kTiePointNumbers)
    return geo.transformation.size() == kModelMatrixNumbers ? geo.transformation : std::vector<double>();
  const double steps[] = {scale[0], -std::abs(scale[1]), scale.size() > 2 ? scale[2] : 0};
  std::vector<double> matrix(kModelMatrixNumbers);
  for (size_t axis = 0; axis < 3; ++axis) {
    matrix[5 * axis] = steps[axis];
    matrix[4 * axis + 3] = tie[3 + axis] - tie[axis] * steps[axis];
  }
  matrix.back() = 1;
  return matrix;
}

/// As a scale and a tie point, which more programs read, if north is up.
void setModelMatrix(GeoTags& geo, const std::vector<double>& m) {
  geo.pixelScale = geo.tiePoints = geo.transformation = {};
  const auto isZero = [&](int i) { return m[i] == 0; };
  if (m[0] > 0 && m[5] < 0 && std::ranges::all_of(std::array{1, 2, 4, 6, 8, 9}, isZero)) {
    geo.pixelScale = {m[0], -m[5], m[10]};
    geo.tiePoints = {0, 0, 0, m[3], m[7], m[11]};
  } else {
    geo.transformation = m;
  }
}

/// These tell how the pixels were stored, or where each one lies.
bool isStaleGdalDomain(std::string_view domain) {
  return domain == "image_structure" || domain == "rpc" || domain == "geolocation" ||
         domain == "tiling_scheme";
}

}  // namespace

bool placesOnMap(const GeoTags& geo) {
  return !geo.tiePoints.empty() || !geo.transformation.empty() || !geo.rpc.empty();
}

GeoTags movedGeoTags(GeoTags geo, const Matrix3& matrix, Warnings& warnings) {
  if (matrix.normalized() == Matrix3()) return geo;
  const double centre = pixelIsPoint(geo.keys) ? 0 : 0.5;
  const Matrix3 forth =
      Matrix3::shift(centre, centre) * matrix.normalized() * Matrix3::shift(-centre, -centre);
  const std::optional<Matrix3> back = forth.inverse();
  if (!matrix.isAffine() || !back) {
    if (placesOnMap(geo))
      warnings.add("its place on the map was dropped, as GeoTIFF follows only affine maps");
    return {};
  }
  if (!geo.rpc.empty()) warnings.add("its RPC sensor model was dropped, as the pixels moved");
  geo.rpc.clear();
  if (std::vector<double> model = modelMatrix(geo); !model.empty()) {
    for (size_t row = 0; row < kModelMatrixNumbers; row += 4) {
      const double x = model[row];
      const double y = model[row + 1];
      model[row] = x * (*back)[0] + y * (*back)[3];
      model[row + 1] = x * (*back)[1] + y * (*back)[4];
      model[row + 3] += x * (*back)[2] + y * (*back)[5];
    }
    setModelMatrix(geo, model);
    return geo;
  }
  geo.pixelScale = geo.transformation = {};
  for (size_t i = 0; i + kTiePointNumbers <= geo.tiePoints.size(); i += kTiePointNumbers) {
    const Point moved = forth.apply({geo.tiePoints[i], geo.tiePoints[i + 1]});
    geo.tiePoints[i] = moved.x;
    geo.tiePoints[i + 1] = moved.y;
  }
  return geo;
}

std::string updatedGdalMetadata(std::string_view xml, const ImageChange& change, bool fits,
                                Warnings& warnings) {
  bool losesScale = false;
  bool keepsAny = false;
  const std::string updated = editXml(xml, "Item", [&](XmlElement& item) {
    const std::string role = lowerCase(item.get("role"));
    bool keeps = fits && (item.get("sample").empty() || keepsChannels(change));
    if (role == "scale" || role == "offset" || role == "unittype") {
      keeps = keeps && keepsUnits(change);
      losesScale |= !keeps && role != "unittype" && parseNumber(item.content) != (role == "scale" ? 1 : 0);
    } else if (role.empty()) {
      // Items of no role are free text, which may well name the place.
      keeps = keeps && change.strip != Strip::Gps && !item.get("name").starts_with("STATISTICS_") &&
              !isStaleGdalDomain(lowerCase(item.get("domain")));
    }
    keepsAny |= keeps;
    return keeps;
  });
  if (losesScale) {
    warnings.add("the scale and offset of its samples were dropped, as {}",
                 fits ? "the samples changed their meaning" : "only tif holds them");
  }
  return keepsAny ? updated : "";
}

}  // namespace warpix
