// Whether this build has code that a GPU can run.
#pragma once

#include <cuda_runtime_api.h>

namespace warpix {

/// Loads an empty kernel on the current device. It fails as the first launch of any other would.
cudaError_t loadProbeKernel();

}  // namespace warpix
