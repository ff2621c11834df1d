// What a file was made from, kept in an extended attribute, so that its bytes and its folder stay as they
// are.
#pragma once

#include <string>

#include "core/fingerprint.hpp"

namespace warpix {

/// For a file that is complete. Where the file system has no such attributes, it stays unmarked.
void markFile(int descriptor, uint64_t size, Fingerprint madeFrom);

enum class Mark { None, Same, Other };

/// The mark stays when another program writes over a file, so one with another size counts as unmarked.
Mark compareMark(const std::string& path, uint64_t size, Fingerprint madeFrom);

}  // namespace warpix
