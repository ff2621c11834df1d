// Matching one set of descriptors with many others, in a few launches and three waits for a GPU.
#pragma once

#include <span>

#include "vision/features/matching.hpp"

namespace warpix {

/// The device memory that matchWithEach takes for each of the input's descriptors and each reference, at
/// most.
constexpr size_t kBatchBytesPerQuery = 56;

/// How many references to give at once for an input of this many descriptors.
size_t referencesPerBatch(const Stream& stream, size_t descriptors);

/// What matchDescriptors gives for each reference, and with its Errors.
std::vector<std::vector<Match>> matchWithEach(Stream& stream, const DeviceDescriptors& input,
                                              std::span<const DeviceDescriptors* const> references,
                                              const MatchOptions& options);

}  // namespace warpix
