#include "tests/support/data.hpp"

#include <cstdlib>
#include <filesystem>

namespace warpix::test {

std::string programFolder() { return std::filesystem::read_symlink("/proc/self/exe").parent_path(); }

std::string projectData(const std::string& relativePath) {
  // A build folder links to data/; a bundle has it beside bin/.
  const std::string linked = programFolder() + "/data/";
  return (std::filesystem::exists(linked) ? linked : programFolder() + "/../data/") + relativePath;
}

std::string publicData(const std::string& relativePath) {
  const char* root = std::getenv("WARPIX_TEST_DATA");
  return root == nullptr || *root == 0 ? "" : (std::filesystem::absolute(root) / relativePath).string();
}

bool hasPublicData(const std::string& relativePath) {
  return std::filesystem::exists(publicData(relativePath));
}

}  // namespace warpix::test
