// The sinks that gather many inputs into one file.
#pragma once

#include "formats/image/tensor.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/image_targets.hpp"

namespace warpix {

/// Tiles put together where their records say, under the name of the image that they came from. `each` is
/// the path of the records, and `shard` chooses among those images.
std::unique_ptr<Sink> untileSink(const ImageOutput& output, const std::string& each, Shard shard);

/// All pages as one NPY array, in the order of the inputs. An input that fails takes no place in it.
std::unique_ptr<Sink> packSink(const Destination& destination, const TensorOptions& options);

}  // namespace warpix
