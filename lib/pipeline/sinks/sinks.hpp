// The sinks that one command each uses. Images and reports have headers of their own.
#pragma once

#include "pipeline/compare/criteria.hpp"
#include "pipeline/pipeline.hpp"
#include "pipeline/sinks/image_targets.hpp"
#include "vision/filters/derivative_operations.hpp"
#include "vision/filters/operations.hpp"
#include "vision/filters/stacking.hpp"
#include "vision/geometry/warp_operation.hpp"

namespace warpix {

/// The derivative of a volume, as one image file. Three pages are held at a time, whatever its depth.
std::unique_ptr<Sink> volumeSink(const ImageOutput& output, const Derivative& derivative);

/// One image from all inputs. They are decoded on many threads, and join the stack one at a time in their
/// order.
std::unique_ptr<Sink> stackSink(const StackOptions& options, const ImageOutput& output,
                                const Conversion& conversion);

struct Alignment;

struct AlignOptions {
  WarpOptions warp;
  Conversion conversion;
  /// Trims all results to the area that they share, which takes a pass over all inputs first.
  bool crop = false;
};

/// Each input warped onto a reference, or along its sequence. Its map is known only from its pixels, so the
/// sink plans the warp itself.
std::unique_ptr<Sink> alignSink(const ImageOutput& output, const Alignment& alignment,
                                const AlignOptions& options);

/// Each page turned so that its lines are level. As for align, the sink plans the warp itself.
std::unique_ptr<Sink> levelSink(const ImageOutput& output, const WarpOptions& warp,
                                const Conversion& conversion);

struct CompareOptions {
  Criteria criteria;
  /// Where pictures of the differences go. Stdout means nowhere.
  Destination diffs{std::nullopt};
  /// Empty for no report.
  std::string htmlPath;
  std::string junitPath;
  bool update = false;
};

/// Verdicts on pairs of files, as lines, records, pictures and reports.
std::unique_ptr<Sink> compareSink(const CompareOptions& options);

}  // namespace warpix
