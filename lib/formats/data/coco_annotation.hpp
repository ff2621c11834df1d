// The geometry in one annotation of a COCO file. All its coordinates count from the image's top left corner.
#pragma once

#include "core/object_shape.hpp"
#include "formats/data/json_text.hpp"

namespace warpix {

/// From `bbox`, `segmentation` and `keypoints`. One of the wrong form is an Error that names it, as is a
/// mask that is not of the image's size.
ObjectShape readCocoShape(const JsonObject& annotation, Size image);

/// Sets those of the three fields that the annotation has, and `num_keypoints`. A mask's counts stay
/// compressed or plain.
void writeCocoShape(JsonObject& annotation, const ObjectShape& shape, Size image);

/// To six decimals, without trailing zeros.
std::string cocoNumber(double value);

}  // namespace warpix
