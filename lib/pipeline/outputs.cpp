#include "pipeline/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "core/error.hpp"
#include "io/atomic_file.hpp"
#include "io/file_status.hpp"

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
  const size_t leaf = path.find_last_of('/') + 1;
  outputs_.push_back({realFolder(path.substr(0, leaf)), path.substr(leaf), owner});
}

const std::string* OutputPlan::realFolder(const std::string& folder) {
  const auto [entry, isNew] = spellings_.try_emplace(folder);
  if (isNew) {
    std::error_code error;
    const std::filesystem::path real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(folder + "."), error);
    entry->second = &folders_.try_emplace(error ? folder : (real / "").string(), folder).first->second;
  }
  return entry->second;
}

void OutputPlan::settle(bool resuming) {
  std::vector<Output> outputs = std::exchange(outputs_, {});
  const auto place = [](const Output& output) { return std::tie(*output.folder, output.leaf); };
  std::stable_sort(outputs.begin(), outputs.end(),
                   [&](const Output& a, const Output& b) { return place(a) < place(b); });
  const auto clash = std::adjacent_find(
      outputs.begin(), outputs.end(), [&](const Output& a, const Output& b) { return place(a) == place(b); });
  if (clash != outputs.end()) {
    throw UsageError("{}{}: both {} and {} would be written here", *clash->folder, clash->leaf, clash->owner,
                     std::next(clash)->owner);
  }
  if (!resuming) return;
  for (const auto& [real, spelling] : folders_) removeStaleTemporaries(real);
}

bool isUpToDate(const std::string& output, const Input& input) {
  const std::optional<FileStatus> written = statusOf(output);
  if (!written || !written->isRegular) return false;
  if (input.isStdin()) return true;  // A frame has no age.
  const std::optional<FileStatus> source = statusOf(input.path);
  return source && written->modified >= source->modified;
}

}  // namespace warpix
