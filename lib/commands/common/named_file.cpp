#include "commands/common/named_file.hpp"

#include <sys/stat.h>

#include "core/error.hpp"

namespace warpix {

void readNamedFile(const Arguments& arguments, std::string_view option,
                   const std::function<void(ByteSource)>& read) {
  const std::string path = arguments.text(option);
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0) throw UsageError("{} {}: {}", option, path, systemMessage());
  if (S_ISDIR(status.st_mode)) arguments.reject(option, "one file, not a folder");
  try {
    read(ByteSource::open(path));
  } catch (const DeviceError&) {
    throw;
  } catch (const Error& error) {
    throw Error("{}: {}", path, error.what());
  }
}

}  // namespace warpix
