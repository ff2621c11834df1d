// --with: one image for all inputs, or a folder or an archive with one for each.
#pragma once

#include "pipeline/pipeline.hpp"
#include "vision/pixels/combine.hpp"

namespace warpix {

/// A file of a folder is the partner of the input of its name, or else of those whose names differ only in
/// their extension. One page serves all pages, and otherwise they pair in order. The files join those that no
/// output may replace. A path that cannot be used is a UsageError.
std::unique_ptr<const Partners> partnersAt(const std::string& path, Pipeline& pipeline);

}  // namespace warpix
