#include "pipeline/outputs.hpp"

#include <algorithm>
#include <filesystem>
#include <tuple>

#include "core/error.hpp"
#include "io/atomic_file.hpp"
#include "io/file_status.hpp"
#include "pipeline/input_search.hpp"

namespace warpix {

Destination::Destination(const std::optional<std::string>& argument) {
  if (!argument || *argument == "-") return;
  if (argument->empty()) throw UsageError("the output path is empty");
  path_ = *argument;
  const std::optional<FileStatus> status = statusOf(path_);
  const bool folder = status ? status->isFolder : path_.ends_with('/') || extensionOf(path_).empty();
  kind_ = folder ? Kind::Folder : isArchivePath(path_) ? Kind::Archive : Kind::File;
  if (isFolder() && !path_.ends_with('/')) path_ += '/';
}

std::string Destination::pathFor(const std::string& name) const { return isFolder() ? path_ + name : path_; }

OutputPlan::OutputPlan(const std::vector<Input>& inputs, const std::vector<std::string>& otherInputs)
    : inputs_(&inputs), otherInputs_(&otherInputs) {
  if (std::ranges::any_of(inputs, &Input::isStdin)) identifyInputs();
}

void OutputPlan::identifyInputs() {
  if (inputs_ == nullptr) return;
  const auto protect = [&](const std::string& path) {
    const std::optional<FileStatus> status = statusOf(path == "-" ? "/dev/stdin" : path);
    if (status && status->isRegular) identities_.push_back(status->identity);
  };
  std::string last;
  for (const Input& input : *std::exchange(inputs_, nullptr)) {
    if (std::string file = input.file(); file != last) protect(last = std::move(file));
  }
  for (const std::string& path : *otherInputs_) protect(path);
  std::ranges::sort(identities_);
}

bool OutputPlan::isInput(const std::string& path) const {
  std::optional<FileStatus> status = statusOf(path);
  // In `new/../a.png` the folder does not exist yet, but writing would create it.
  if (!status && path.find("..") != std::string::npos)
    status = statusOf(std::filesystem::path(path).lexically_normal());
  return status && std::ranges::binary_search(identities_, status->identity);
}

void OutputPlan::add(const std::string& path, std::string_view owner) {
  if (path.empty()) return;
  const size_t leaf = path.find_last_of('/') + 1;
  const Folder* folder = realFolder(path.substr(0, leaf));
  if (folder->holdsFiles && (inputs_ == nullptr || path.find("..") != std::string::npos || statusOf(path))) {
    identifyInputs();
    if (isInput(path)) throw UsageError("{}: this output is also an input; write somewhere else", path);
  }
  extensions_.insert(extensionOf(path));
  outputs_.push_back({folder, path.substr(leaf), owner});
}

const OutputPlan::Folder* OutputPlan::realFolder(const std::string& folder) {
  const auto [entry, isNew] = spellings_.try_emplace(folder);
  if (isNew) {
    std::error_code error;
    const std::filesystem::path real =
        std::filesystem::weakly_canonical(std::filesystem::absolute(folder + "."), error);
    const std::string key = error ? folder : (real / "").string();
    const bool empty = (!error && std::filesystem::is_empty(real, error)) ||
                       error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory;
    entry->second = &folders_.try_emplace(key, Folder{folder, !empty}).first->second;
  }
  return entry->second;
}

void OutputPlan::settle(bool resuming) {
  std::vector<Output> outputs = std::exchange(outputs_, {});
  const auto place = [](const Output& output) { return std::tie(output.folder->spelling, output.leaf); };
  // The outputs of one folder of inputs mostly come sorted.
  if (!std::ranges::is_sorted(outputs, {}, place)) std::ranges::stable_sort(outputs, {}, place);
  const auto clash = std::adjacent_find(
      outputs.begin(), outputs.end(), [&](const Output& a, const Output& b) { return place(a) == place(b); });
  if (clash != outputs.end()) {
    throw UsageError("{}{}: both {} and {} would be written here", clash->folder->spelling, clash->leaf,
                     clash->owner, std::next(clash)->owner);
  }
  if (!resuming) return;
  for (const auto& [real, folder] : folders_) removeStaleTemporaries(real);
}

}  // namespace warpix
