#include "pipeline/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/error.hpp"
#include "pipeline/file_status.hpp"

namespace warpix {

Destination::Destination(const std::optional<std::string>& argument) {
  if (!argument || *argument == "-") return;
  if (argument->empty()) throw UsageError("the output path is empty");
  path_ = *argument;
  const std::optional<FileStatus> status = statusOf(path_);
  const bool folder = status ? status->isFolder : path_.ends_with('/') || extensionOf(path_).empty();
  kind_ = folder ? Kind::Folder : Kind::File;
  if (folder && !path_.ends_with('/')) path_ += '/';
}

std::string Destination::pathFor(const std::string& name) const { return isFolder() ? path_ + name : path_; }

OutputPlan::OutputPlan(const std::vector<Input>& inputs, const std::vector<std::string>& otherInputs) {
  const auto protect = [&](const std::string& path) {
    const std::optional<FileStatus> status = statusOf(path == "-" ? "/dev/stdin" : path);
    if (status && status->isRegular) inputs_.push_back(status->identity);
  };
  for (const Input& input : inputs) protect(input.path);
  for (const std::string& path : otherInputs) protect(path);
  std::sort(inputs_.begin(), inputs_.end());
}

bool OutputPlan::isInput(const std::string& path) const {
  std::optional<FileStatus> status = statusOf(path);
  // In `new/../a.png` the folder does not exist yet, but writing would create it.
  if (!status && path.find("..") != std::string::npos)
    status = statusOf(std::filesystem::path(path).lexically_normal());
  return status && std::binary_search(inputs_.begin(), inputs_.end(), status->identity);
}

void OutputPlan::add(const std::string& path, std::string_view owner) {
  if (path.empty()) return;
  if (isInput(path)) throw UsageError("{}: this output is also an input; write somewhere else", path);
  outputs_.emplace_back(std::filesystem::path(path).lexically_normal(), owner);
}

std::vector<std::string> OutputPlan::check() {
  auto outputs = std::exchange(outputs_, {});
  std::sort(outputs.begin(), outputs.end());
  const auto samePath = [](const auto& a, const auto& b) { return a.first == b.first; };
  const auto clash = std::adjacent_find(outputs.begin(), outputs.end(), samePath);
  if (clash != outputs.end()) {
    throw UsageError("{}: both {} and {} would be written here", clash->first, clash->second,
                     std::next(clash)->second);
  }
  std::set<std::string> folders;
  for (const auto& [path, owner] : outputs) {
    const size_t slash = path.find_last_of('/');
    folders.insert(slash == std::string::npos ? "." : path.substr(0, slash + 1));
  }
  return {folders.begin(), folders.end()};
}

bool isUpToDate(const std::string& output, const Input& input) {
  const std::optional<FileStatus> written = statusOf(output);
  if (!written || !written->isRegular) return false;
  if (input.isStdin()) return true;  // A frame has no age.
  const std::optional<FileStatus> source = statusOf(input.path);
  return source && written->modified >= source->modified;
}

}  // namespace warpix
