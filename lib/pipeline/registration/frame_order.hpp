// The order of a sequence's files.
#pragma once

#include <vector>

#include "pipeline/inputs.hpp"

namespace warpix {

/// Where inputs are in alphabetical order, as a folder or a shell's * gives them, it puts them in the order
/// of the numbers in their paths: frame2 before frame10. Any other order is taken for the user's, and kept.
void orderFrames(std::vector<Input>& inputs);

/// Whether the members of each archive are in the order of their names or numbers.
bool archivesAreInOrder(const std::vector<Input>& inputs);

}  // namespace warpix
