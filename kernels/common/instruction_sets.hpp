// The SIMD instruction sets that the CPU kernels can run on.
#pragma once

#include <string>
#include <vector>

namespace warpix {

/// Those that this build holds and this processor has, best first. The kernels use the best.
std::vector<std::string> instructionSets();

/// Makes the kernels use one of instructionSets(), or the best again if `name` is empty. No kernel may be
/// running.
void forceInstructionSet(const std::string& name);

}  // namespace warpix
