#include "core/error.hpp"

#include <cerrno>
#include <system_error>

namespace warpix {

std::string systemMessage() { return std::generic_category().message(errno); }

}  // namespace warpix
