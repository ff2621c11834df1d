// Files of keypoints and descriptors. docs/features.md gives the layouts. Failures are Errors.
#pragma once

#include "core/features.hpp"
#include "io/byte_sink.hpp"

namespace warpix {

/// Raise it when the layout changes, or when descriptors stop matching those of earlier releases.
constexpr int kFeatureFileVersion = 1;

// The writers take features that have keypoints.

void writeFeatureNpz(ByteSink& sink, const Features& features);
/// For `colmap feature_importer`. SIFT only.
void writeColmapFeatures(ByteSink& sink, const Features& features);
/// For OpenCV's FileStorage.
void writeOpenCvFeatures(ByteSink& sink, const Features& features);

/// Whether the content is an NPZ archive or an NPY array of up to two axes. It takes nothing from the source.
bool holdsFeatures(ByteSource& source);

/// From a source that holdsFeatures. An NPY array gives bare descriptors.
Features readFeatures(ByteSource& source);

}  // namespace warpix
