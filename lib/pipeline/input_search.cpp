#include "pipeline/input_search.hpp"

#include <algorithm>
#include <deque>
#include <filesystem>
#include <set>
#include <unordered_set>

#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/image/image_format.hpp"
#include "io/file_status.hpp"
#include "io/path_list.hpp"
#include "io/tar.hpp"

namespace warpix {
namespace {

std::string joinedPath(const std::string& folder, const std::string& name) {
  return folder.empty() || folder.ends_with('/') ? folder + name : folder + '/' + name;
}

std::string sampleOf(const std::string& name, const std::unordered_set<std::string>& stems) {
  const std::string_view own = withoutExtension(name);
  for (size_t dot = name.find('.', name.find_last_of('/') + 2); dot < own.size();
       dot = name.find('.', dot + 1)) {
    if (stems.contains(name.substr(0, dot))) return name.substr(0, dot);
  }
  return std::string(own);
}

class InputFinder {
 public:
  InputFinder(const InputSearch& search, PassedOver& passedOver) : search_(search), passedOver_(passedOver) {}

  /// `ownName` is the name of a file or the prefix of a folder's names; empty for the default.
  void add(const std::string& path, const std::string& ownName) {
    const std::optional<FileStatus> status = statusOf(path);
    if (!status && (errno == ENOENT || errno == ENOTDIR))
      throw UsageError("{}: no such file or folder", path);
    if (status && status->isFolder) return addFolder({path, ownName, status->identity});
    Input file{path, ownName.empty() ? path.substr(path.find_last_of('/') + 1) : ownName};
    file.isPipe = status && !status->isRegular;
    if (isArchivePath(path)) return addArchive(std::move(file));
    for (const char* ending : {".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".tar.zst"}) {
      if (path.ends_with(ending)) file.problem = "a compressed archive; decompress it to a .tar first";
    }
    inputs_.push_back(std::move(file));
  }

  void addStdin() { inputs_.push_back({"-", "-"}); }

  std::vector<Input> take() { return std::move(inputs_); }

 private:
  struct Folder {
    std::string path;
    std::string prefix;
    FileIdentity identity;
  };

  bool takes(std::string_view name) {
    const std::string extension = extensionOf(name);
    if (search_.reads(extension)) return true;
    const std::string_view kind = unreadImageKind(extension);
    if (!kind.empty() && search_.reads("png")) ++passedOver_.unreadable[kind];
    return false;
  }

  /// The real tree is walked first, so that its folders keep their own names. Each link in it that leads
  /// outside is followed, and beyond that link each folder is entered once, so that links cannot multiply.
  void addFolder(const Folder& root) {
    const auto first = ptrdiff_t(inputs_.size());
    excludeFoldersAround(root.path);
    walked_.clear();
    walk(root);
    excluded_.insert(walked_.begin(), walked_.end());
    const std::deque<Folder> direct = std::exchange(links_, {});
    std::set<FileIdentity> targets;
    for (const Folder& link : direct) targets.insert(link.identity);
    for (const Folder& start : direct) {
      walked_.clear();
      for (links_ = {start}; !links_.empty(); links_.pop_front()) {
        const Folder& link = links_.front();
        const bool seen =
            !walked_.empty() && (walked_.contains(link.identity) || targets.contains(link.identity));
        if (seen || excluded_.contains(link.identity)) {
          ++passedOver_.links;
        } else {
          walk(link);
        }
      }
    }
    std::sort(inputs_.begin() + first, inputs_.end(),
              [](const Input& a, const Input& b) { return a.name < b.name; });
  }

  /// The output folders, and those above the root, to which a link is a loop.
  void excludeFoldersAround(std::string folder) {
    excluded_.clear();
    std::optional<FileStatus> status;
    for (const std::string& output : search_.outputFolders) {
      if ((status = statusOf(output))) excluded_.insert(status->identity);
    }
    for (FileIdentity below; (status = statusOf(folder += "/..")) && status->identity != below;
         below = status->identity) {
      excluded_.insert(status->identity);
    }
  }

  void walk(const Folder& folder) {
    walked_.insert(folder.identity);
    // In order, so that it does not depend on the file system which of two links is followed.
    std::map<std::string, bool> isLink;
    std::error_code error;
    for (std::filesystem::directory_iterator entry(folder.path, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string leaf = entry->path().filename();
      if (leaf.starts_with('.')) continue;
      // The folder says which entries are plain files, so most need no system call.
      if (std::error_code ignored; !entry->is_regular_file(ignored)) {
        isLink[leaf] = entry->is_symlink(ignored);
      } else if (takes(leaf)) {
        inputs_.push_back({joinedPath(folder.path, leaf), joinedPath(folder.prefix, leaf)});
      }
    }
    if (error)
      inputs_.push_back({folder.path, folder.prefix.empty() ? folder.path : folder.prefix,
                         "cannot list the folder: " + error.message()});
    for (const auto& [leaf, link] : isLink)
      visit(joinedPath(folder.path, leaf), joinedPath(folder.prefix, leaf), link);
  }

  void visit(const std::string& path, const std::string& name, bool isLink) {
    const std::optional<FileStatus> status = statusOf(path);
    if (!status && errno == EACCES) {
      inputs_.push_back({path, name, "cannot read: " + systemMessage()});  // It may be a folder of images.
    } else if (status && status->isFolder) {
      if (isLink) {
        links_.push_back({path, name, status->identity});
      } else if (!excluded_.contains(status->identity)) {
        walk({path, name, status->identity});
      }
    } else if (takes(name)) {
      inputs_.push_back({path, name, status && !status->isRegular ? "not a regular file" : ""});
    }
  }

  void addArchive(Input file) {
    try {
      if (file.isPipe) throw Error("an archive is read in place, so it cannot come from a pipe");
      const auto archive = std::make_shared<const ByteSource>(file.open());
      const TarIndex index = listTar(*archive);
      std::unordered_set<std::string> stems;
      for (const TarMember& member : index.members)
        stems.emplace(withoutExtension(confinedName(member.name)));
      for (const TarMember& member : index.members) addMember(file.path, archive, member, stems);
      file.problem = index.damage;
    } catch (const Error& error) {
      file.problem = error.what();
    }
    if (!file.problem.empty()) inputs_.push_back(std::move(file));
  }

  void addMember(const std::string& path, const std::shared_ptr<const ByteSource>& archive,
                 const TarMember& member, const std::unordered_set<std::string>& stems) {
    std::string name = confinedName(member.name);
    std::string problem = member.problem;
    if (member.size > archive->size().value() - member.offset)
      problem = "the archive ends inside this member";
    if (name.empty()) {
      problem = fmt::format("the name '{}' leaves the output folder", member.name);
      std::ranges::replace_copy(member.name, std::back_inserter(name), '/', '\\');
    }
    const bool hidden = name.starts_with('.') || name.find("/.") != std::string::npos;
    const bool isInput = !problem.empty() || (!hidden && takes(name));
    (isInput ? inputs_ : passedOver_.members)
        .push_back({.path = path + '/' + name,
                    .name = name,
                    .problem = problem,
                    .member = ArchiveMember{archive, member.offset, member.size, members_++,
                                            sampleOf(name, stems)}});
  }

  const InputSearch& search_;
  PassedOver& passedOver_;
  std::vector<Input> inputs_;
  size_t members_ = 0;
  // Of the folder that is being added.
  std::set<FileIdentity> excluded_;
  std::set<FileIdentity> walked_;
  std::deque<Folder> links_;
};

}  // namespace

std::string PassedOver::remark() const {
  std::string kinds;
  size_t images = 0;
  for (const auto& [kind, count] : unreadable) {
    kinds += fmt::format("{}{}: {}", kinds.empty() ? "" : ", ", kind, count);
    images += count;
  }
  std::string text;
  if (images != 0)
    text = fmt::format("passed over {} that warpix cannot read ({})", counted(images, "image"), kinds);
  if (links != 0)
    text += fmt::format("{}passed over {} to folders that are read under another name",
                        text.empty() ? "" : "; ", counted(links, "link"));
  return text;
}

std::vector<Input> findInputs(const InputSearch& search, PassedOver& passedOver) {
  InputFinder finder(search, passedOver);
  for (const std::string& argument : search.arguments) {
    if (argument == "-") {
      finder.addStdin();
    } else {
      finder.add(argument, "");
    }
  }
  if (const std::optional<std::string>& list = search.list) {
    const auto paths =
        withErrorPrefix<UsageError>(*list + ": ", [&] { return readPathList(Input{*list}.open()); });
    for (const std::string& path : paths) finder.add(path == "-" ? "./-" : path, confinedName(path));
  }
  return finder.take();
}

}  // namespace warpix
