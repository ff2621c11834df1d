// Driving the real executable from a shell.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/image.hpp"

namespace warpix::test {

struct ShellResult {
  int status;
  std::string out;
  std::string err;

  /// Each line of stdout, parsed.
  std::vector<nlohmann::json> records() const;
};

/// A test with an empty folder of its own. Paths are relative to it.
class ShellTest : public testing::Test {
 protected:
  ShellTest();
  ~ShellTest() override;

  /// Runs bash there with `warpix` on the PATH, an empty stdin and `pipefail`. $DATA is the project's data/,
  /// and $PUBLIC the public data set.
  ShellResult shell(const std::string& script) const;
  /// Like shell(), and fails the test unless the status is 0.
  ShellResult succeed(const std::string& script) const;
  /// Fails the test unless the script ends with this status and `cause` is part of its stderr.
  void expectFailure(const std::string& script, int status, const std::string& cause) const;

  std::string pathOf(const std::string& name) const;
  bool exists(const std::string& name) const;
  std::string readText(const std::string& name) const;
  /// Folders are created.
  void writeText(const std::string& name, const std::string& contents) const;
  Image load(const std::string& name) const;
  /// In the format of the extension.
  void save(const std::string& name, const Image& image) const;
  /// The sorted names of all files below a folder, dot-files too.
  std::vector<std::string> filesIn(const std::string& folder) const;

 private:
  std::string root_;
};

}  // namespace warpix::test
