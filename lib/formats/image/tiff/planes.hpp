// Which channel, slice and time point each page of a stack is.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace warpix {

/// Each counts from 0.
struct StackPlane {
  int channel = 0;
  int slice = 0;
  int time = 0;
};

/// From ImageJ's, OME's or tifffile's description; without one, the pages are time points. Nothing if they
/// run along several axes that are not known, or are not the whole of one image.
std::optional<std::vector<StackPlane>> planesOf(std::string_view description, int pages);

}  // namespace warpix
