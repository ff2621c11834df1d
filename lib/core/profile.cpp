#include "core/profile.hpp"

namespace warpix {

void Profile::add(Kind kind, std::string_view name, double seconds) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    if (entry.kind != kind || entry.name != name) continue;
    ++entry.calls;
    entry.seconds += seconds;
    return;
  }
  entries_.push_back({kind, std::string(name), 1, seconds});
}

std::vector<Profile::Entry> Profile::entries() const {
  const std::lock_guard lock(mutex_);
  return entries_;
}

}  // namespace warpix
