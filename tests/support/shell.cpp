#include "tests/support/shell.hpp"

#include <sys/wait.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "formats/image/image_file.hpp"
#include "io/atomic_file.hpp"
#include "pipeline/inputs.hpp"
#include "tests/support/data.hpp"

namespace warpix::test {

std::vector<nlohmann::json> ShellResult::records() const {
  std::vector<nlohmann::json> parsed;
  std::istringstream lines(out);
  for (std::string line; std::getline(lines, line);) parsed.push_back(nlohmann::json::parse(line));
  return parsed;
}

ShellTest::ShellTest() : root_(std::filesystem::temp_directory_path() / "warpix-test-XXXXXX") {
  if (mkdtemp(root_.data()) == nullptr) throw std::runtime_error("cannot create " + root_);
  std::filesystem::create_directory(pathOf(""));
}

ShellTest::~ShellTest() {
  std::error_code ignored;
  std::filesystem::remove_all(root_, ignored);
}

ShellResult ShellTest::shell(const std::string& script) const {
  writeText("../script", "PATH='" + programFolder() + "':$PATH DATA='" + projectData("") + "' PUBLIC='" +
                             publicData("") + "'\nunset WARPIX_DEVICE\nset -o pipefail\n" + script + '\n');
  const int status =
      std::system(("cd '" + pathOf("") + "' && bash ../script </dev/null >../out 2>../err").c_str());
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), readText("../out"),
          readText("../err")};
}

ShellResult ShellTest::succeed(const std::string& script) const {
  ShellResult result = shell("set -e\n" + script);
  EXPECT_EQ(result.status, 0) << script << '\n' << result.out.substr(0, 2000) << result.err;
  return result;
}

void ShellTest::expectFailure(const std::string& script, int status, const std::string& cause) const {
  const ShellResult result = shell(script);
  EXPECT_EQ(result.status, status) << script << '\n' << result.err;
  EXPECT_NE(result.err.find(cause), std::string::npos)
      << script << "\nexpected: " << cause << "\ngot: " << result.err;
}

std::string ShellTest::pathOf(const std::string& name) const {
  return name.starts_with('/') ? name : root_ + "/in/" + name;
}

bool ShellTest::exists(const std::string& name) const { return std::filesystem::exists(pathOf(name)); }

std::string ShellTest::readText(const std::string& name) const {
  return std::string(asText(ByteSource::open(pathOf(name)).rest()));
}

void ShellTest::writeText(const std::string& name, const std::string& contents) const {
  writeFileAtomically(pathOf(name), contents);
}

Image ShellTest::load(const std::string& name) const {
  return ImageReader(ByteSource::open(pathOf(name)), {}).read();
}

void ShellTest::save(const std::string& name, const Image& image) const {
  ThreadPool threads(1);
  AtomicFile file(pathOf(name));
  ImageWriter writer(*findImageFormat(extensionOf(name)), file, {}, threads);
  writer.write(image);
  writer.finish();
  file.commit();
}

std::vector<std::string> ShellTest::filesIn(const std::string& folder) const {
  std::vector<std::string> names;
  if (!exists(folder)) return names;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(pathOf(folder))) {
    if (!entry.is_directory()) names.push_back(entry.path().lexically_relative(pathOf(folder)));
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace warpix::test
