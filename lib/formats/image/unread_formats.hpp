// Image formats that warpix knows but cannot read. Each function throws an Error that names the format.
#pragma once

#include "io/byte_source.hpp"

namespace warpix {

/// By the first bytes, which it leaves in the source.
void refuseUnreadFormat(ByteSource& source);

/// Many cameras' raw files are TIFFs whose first page is only a preview. The source can seek, and is left at
/// its position.
void refuseRawTiff(ByteSource& source);

}  // namespace warpix
