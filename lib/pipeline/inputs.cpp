#include "pipeline/inputs.hpp"

#include "core/text.hpp"
#include "kernels/common/hash.hpp"

namespace warpix {

ByteSource Input::open() const {
  if (member) return member->archive->part(member->offset, member->size);
  return isStdin() ? ByteSource::standardInput() : ByteSource::open(path);
}

std::string nameOfListedPath(const std::string& path) {
  const std::string name = confinedName(path);
  return name.empty() ? path.substr(path.find_last_of('/') + 1) : name;
}

std::string confinedName(const std::string& path) {
  if (path.starts_with('/')) return "";
  std::string name;
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return "";
    if (!part.empty() && part != ".") name.append(name.empty() ? "" : "/").append(part);
  }
  return name;
}

bool Shard::holds(std::string_view name) const {
  uint64_t hash = 0;
  for (const char byte : withoutExtension(name)) hash = hashOf(hash, uint8_t(byte));
  return hash % count == index;
}

}  // namespace warpix
