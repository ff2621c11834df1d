// The sink of `labels`.
#pragma once

#include "pipeline/labels/label_moves.hpp"
#include "pipeline/sink.hpp"

namespace warpix {

/// Label files, moved as the records of a run say that their images moved.
std::unique_ptr<Sink> labelSink(LabelOptions options);

}  // namespace warpix
