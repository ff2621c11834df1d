// A list of paths, as find, ls and editors write it.
#pragma once

#include "io/byte_source.hpp"

namespace warpix {

/// Paths between NULs are taken as they are. Otherwise the file is text with a path on each line that is not
/// blank. More than kMaxTextBytes is an Error.
std::vector<std::string> readPathList(ByteSource source);

}  // namespace warpix
