// The types of number that TIFF and NPY store, and the samples that they are read as.
#pragma once

#include "formats/image/image_file.hpp"
#include "io/numbers.hpp"

namespace warpix {

/// Unsigned integers of 8 and 16 bits are samples, other integers are kept if they are labels, and the rest
/// becomes f32. Refuses an empty image and one over a limit.
ImageShape shapeOfStored(uint64_t width, uint64_t height, uint64_t bands, NumberType type,
                         const ReadOptions& options);

/// An image's bytes are, for each pixel, this many numbers of this type.
int storedBands(const ImageShape& shape);
NumberType storedType(const ImageShape& shape);

/// Whether f32 cannot hold one of `count` integers, other than `noData`. False for floats.
bool roundsIntegers(const uint8_t* numbers, NumberType type, size_t count, std::optional<double> noData = {});
Warning roundedIntegersWarning();

/// One for each page of a TIFF file, and none for any other file. It reads headers only.
std::vector<NumberType> tiffNumberTypes(ByteSource& source);

}  // namespace warpix
