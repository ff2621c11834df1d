// Tables that show values as colours.
#pragma once

#include "vision/pixels/adjust.hpp"

namespace warpix {

enum class ColourMap { Viridis, Magma, Inferno, Plasma, Cividis, Turbo, Coolwarm };

LookUpTable tableOf(ColourMap map);

}  // namespace warpix
