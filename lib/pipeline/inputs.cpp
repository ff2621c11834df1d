#include "pipeline/inputs.hpp"

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/byte_source.hpp"
#include "io/file_status.hpp"
#include "kernels/common/hash.hpp"

namespace warpix {
namespace {

std::string joinedPath(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + '/' + name;
}

class InputFinder {
 public:
  explicit InputFinder(const InputSearch& search) : search_(search) {
    for (const std::string& folder : search.outputFolders) {
      if (const auto status = statusOf(folder)) excluded_.push_back(status->identity);
    }
  }

  /// `ownName` is the name of a file or the prefix of a folder's names; empty for the default.
  void add(const std::string& path, const std::string& ownName) {
    const std::optional<FileStatus> status = statusOf(path);
    if (!status && (errno == ENOENT || errno == ENOTDIR))
      throw UsageError("{}: no such file or folder", path);
    if (!status || !status->isFolder) {
      inputs_.push_back({path, ownName.empty() ? path.substr(path.find_last_of('/') + 1) : ownName});
      inputs_.back().isPipe = status && !status->isRegular;
      return;
    }
    const auto first = ptrdiff_t(inputs_.size());
    const size_t excluded = excluded_.size();
    excludeFoldersAbove(path);
    walk(path, ownName, status->identity);
    excluded_.resize(excluded);
    std::sort(inputs_.begin() + first, inputs_.end(),
              [](const Input& a, const Input& b) { return a.name < b.name; });
  }

  void addStdin() { inputs_.push_back({"-", "-"}); }

  std::vector<Input> take() { return std::move(inputs_); }

 private:
  /// A link to any of them is a loop.
  void excludeFoldersAbove(std::string folder) {
    std::optional<FileStatus> status;
    for (FileIdentity below; (status = statusOf(folder += "/..")) && status->identity != below;
         below = status->identity) {
      excluded_.push_back(status->identity);
    }
  }

  void walk(const std::string& folder, const std::string& prefix, FileIdentity identity) {
    excluded_.push_back(identity);
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string leaf = entry->path().filename();
      if (leaf.starts_with('.')) continue;
      // The folder says which entries are plain files, so most need no system call.
      if (std::error_code ignored; !entry->is_regular_file(ignored)) {
        visit(joinedPath(folder, leaf), joinedPath(prefix, leaf));
      } else if (search_.reads(extensionOf(leaf))) {
        inputs_.push_back({joinedPath(folder, leaf), joinedPath(prefix, leaf)});
      }
    }
    if (error)
      inputs_.push_back(
          {folder, prefix.empty() ? folder : prefix, "cannot list the folder: " + error.message()});
    excluded_.pop_back();
  }

  void visit(const std::string& path, const std::string& name) {
    const std::optional<FileStatus> status = statusOf(path);
    if (!status && errno == EACCES) {
      inputs_.push_back({path, name, "cannot read: " + systemMessage()});  // It may be a folder of images.
    } else if (status && status->isFolder) {
      if (std::count(excluded_.begin(), excluded_.end(), status->identity) == 0)
        walk(path, name, status->identity);
    } else if (search_.reads(extensionOf(name))) {
      inputs_.push_back({path, name, status && !status->isRegular ? "not a regular file" : ""});
    }
  }

  const InputSearch& search_;
  std::vector<FileIdentity> excluded_;
  std::vector<Input> inputs_;
};

std::vector<std::string> readPathList(const std::string& list) {
  try {
    ByteSource source = list == "-" ? ByteSource::standardInput() : ByteSource::open(list);
    std::string_view text = asText(source.rest());
    const bool byNul = text.find('\0') != std::string_view::npos;
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::vector<std::string> paths;
    for (std::string_view path : split(text, byNul ? '\0' : '\n')) {
      if (!byNul && path.ends_with('\r')) path.remove_suffix(1);
      if (!path.empty()) paths.emplace_back(path == "-" ? "./-" : path);
    }
    return paths;
  } catch (const Error& error) {
    throw UsageError("{}: {}", list, error.what());
  }
}

/// A relative path that stays below the working folder is its own name.
std::string nameOfListed(const std::string& path) {
  if (path.starts_with('/')) return "";
  std::string name;
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return "";
    if (!part.empty() && part != ".") name = joinedPath(name, std::string(part));
  }
  return name;
}

}  // namespace

std::vector<Input> findInputs(const InputSearch& search) {
  InputFinder finder(search);
  for (const std::string& argument : search.arguments) {
    if (argument == "-") {
      finder.addStdin();
    } else {
      finder.add(argument, "");
    }
  }
  if (search.list) {
    for (const std::string& path : readPathList(*search.list)) finder.add(path, nameOfListed(path));
  }
  return finder.take();
}

std::string nameOfListedPath(const std::string& path) {
  const std::string name = nameOfListed(path);
  return name.empty() ? path.substr(path.find_last_of('/') + 1) : name;
}

bool Shard::holds(std::string_view name) const {
  uint64_t hash = 0;
  for (const char byte : withoutExtension(name)) hash = hashOf(hash, uint8_t(byte));
  return hash % count == index;
}

}  // namespace warpix
