// Calibration files of OpenCV and ROS.
#pragma once

#include "core/camera.hpp"
#include "core/warning.hpp"
#include "io/byte_source.hpp"

namespace warpix {

/// XML, YAML or JSON. Another lens model, or any doubt about which entries are meant, is an Error.
Camera parseCameraFile(ByteSpan bytes, Warnings& warnings);

}  // namespace warpix
