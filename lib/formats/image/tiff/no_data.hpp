// GDAL_NODATA: the value of samples that are gaps, as text.
#pragma once

#include <optional>
#include <string>

#include "core/image.hpp"
#include "io/numbers.hpp"

namespace warpix {

/// Nothing if the text is no number, or one that such samples cannot be.
std::optional<double> parseNoData(std::string_view text, NumberType::Kind kind, int bits);

/// The nearest f32 that is as finite as the value.
float noDataSample(double value);

/// Files mark gaps with the largest float or double, and often cut its digits in the tag. If the page's
/// no-data is such a value, every sample as extreme becomes it.
void unifyExtremeNoData(Image& page);

/// `asRead` is preferred if it is the same value in more digits.
std::string formatNoData(const ImageShape& shape, const std::string& asRead);

}  // namespace warpix
