// Reading the file that an option names, before a run starts.
#pragma once

#include <functional>

#include "commands/flags.hpp"
#include "io/byte_source.hpp"

namespace warpix {

/// A path that is not a file is a UsageError. Errors of `read` get the path in front.
void readNamedFile(const Arguments& arguments, std::string_view option,
                   const std::function<void(ByteSource)>& read);

}  // namespace warpix
