#include "pipeline/compare/pairs.hpp"

#include <algorithm>
#include <map>

#include "core/error.hpp"
#include "formats/image/codec.hpp"
#include "io/atomic_file.hpp"
#include "io/file_status.hpp"
#include "io/text_file.hpp"
#include "io/zip.hpp"
#include "pipeline/input_search.hpp"

namespace warpix {
namespace {

constexpr size_t kPairChunkBytes = size_t(128) << 10;

bool isSameFile(const std::string& first, const std::string& second) {
  const std::optional<FileStatus> a = statusOf(first);
  const std::optional<FileStatus> b = statusOf(second);
  return a && b && a->identity == b->identity;
}

/// Nothing for stdin, and for a path that may be new and is.
std::optional<FileStatus> statusOfSide(const std::string& path, bool mayBeNew) {
  if (path == "-") return std::nullopt;
  const std::optional<FileStatus> status = statusOf(path);
  if (status || (mayBeNew && errno == ENOENT && !path.empty())) return status;
  if (errno == ENOENT || errno == ENOTDIR) throw UsageError("{}: no such file or folder", path);
  throw Error("{}: cannot read: {}", path, systemMessage());
}

std::shared_ptr<const ByteSpan> drainPipe(const std::string& path, uint64_t memoryBytes) {
  struct Drained {
    ByteSource source;
    ByteSpan bytes;
  };
  const auto pipe = std::make_shared<Drained>(Drained{openFileOrStdin(path)});
  const ByteSpan start = pipe->source.peek(kSignatureBytes);
  const bool known = recogniseImageFormat(start) != nullptr || isZip(start);
  pipe->bytes = readAtMost(pipe->source, std::max<uint64_t>(kMaxTextBytes, known ? memoryBytes : 0));
  return {pipe, &pipe->bytes};
}

ComparedFile loneFile(const std::string& path, const std::optional<FileStatus>& status,
                      uint64_t memoryBytes) {
  if (path != "-" && (!status || status->isRegular)) return {path, status.has_value()};
  const std::string name = path == "-" ? "/dev/stdin" : path;
  return {name, true, withErrorPrefix(name + ": ", [&] { return drainPipe(path, memoryBytes); })};
}

FilePair pairOfFiles(ComparedFile golden, ComparedFile actual) {
  const std::string& path = actual.piped ? golden.path : actual.path;
  std::string name = path.substr(path.find_last_of('/') + 1);
  return {std::move(name), std::move(golden), std::move(actual)};
}

std::vector<FilePair> pairsOfFolders(const PairSearch& search, bool goldenExists) {
  std::map<std::string, FilePair> byName;
  const auto inFolder = [](const std::string& folder, const std::string& name) {
    return folder + (folder.ends_with('/') ? "" : "/") + name;
  };
  const auto collect = [&](const std::string& folder, ComparedFile FilePair::*side) {
    const InputSearch files = {.arguments = {folder},
                               .reads = [](std::string_view) { return true; },
                               .outputFolders = {search.diffs.path(), search.golden, search.actual}};
    PassedOver nothing;
    for (const Input& file : findInputs(files, nothing)) {
      FilePair& pair = byName
                           .try_emplace(file.name, FilePair{file.name,
                                                            {inFolder(search.golden, file.name)},
                                                            {inFolder(search.actual, file.name)}})
                           .first->second;
      pair.*side = {file.path, true, nullptr, file.member};
      if (!file.problem.empty())
        pair.problem = side == &FilePair::golden ? "golden: " + file.problem : file.problem;
    }
  };
  if (goldenExists) collect(search.golden, &FilePair::golden);
  collect(search.actual, &FilePair::actual);

  std::vector<FilePair> pairs;
  for (auto& [name, pair] : byName) {
    const bool alone = pair.golden.exists != pair.actual.exists;
    const std::string extension = extensionOf(name);
    const auto isIt = [&, &pair = pair](const std::string& report) {
      return isSameFile(report, pair.input().path);
    };
    if (alone && (extension == "html" || extension == "xml") && std::ranges::any_of(search.reports, isIt))
      continue;
    pairs.push_back(std::move(pair));
  }
  if (pairs.empty())
    throw UsageError("no inputs: neither {} nor {} holds a file", search.golden, search.actual);
  return pairs;
}

/// a.jpg gives a.png, or a.jpg.png where that would clash.
void nameDiffs(std::vector<FilePair>& pairs, const Destination& diffs) {
  std::map<std::string, int> uses;
  for (const FilePair& pair : pairs) ++uses[withExtension(pair.name, "png")];
  for (FilePair& pair : pairs) {
    const std::string plain = withExtension(pair.name, "png");
    pair.diffPath = diffs.pathFor(uses[plain] == 1 || plain == pair.name ? plain : pair.name + ".png");
  }
}

}  // namespace

std::vector<FilePair> findPairs(const PairSearch& search) {
  if (search.golden == "-" && search.actual == "-") throw UsageError("stdin (-) can be read only once");
  const std::optional<FileStatus> golden = statusOfSide(search.golden, search.goldenMayBeNew);
  const std::optional<FileStatus> actual = statusOfSide(search.actual, false);
  const bool folders = actual && (actual->isFolder || isArchivePath(search.actual));
  const bool goldenIsNew = !golden && search.golden != "-";
  const bool goldenIsFolder = goldenIsNew ? folders || search.golden.ends_with('/')
                                          : golden && (golden->isFolder || isArchivePath(search.golden));
  if (goldenIsFolder != folders) {
    throw UsageError("compare takes two files or two folders, but of {} and {} only one is a folder",
                     search.golden, search.actual);
  }
  if (search.goldenMayBeNew && !goldenIsNew && !folders && !(golden && golden->isRegular))
    throw UsageError("--update cannot write to a golden that comes from a pipe");
  if (search.goldenMayBeNew && isArchivePath(search.golden) && !(golden && golden->isFolder))
    throw UsageError("--update cannot write into an archive; unpack the goldens first");
  if (folders && search.diffs.isFile()) throw UsageError("--diff: two folders need a folder, such as diffs/");
  if (isSameFile(search.diffs.path(), search.golden) || isSameFile(search.diffs.path(), search.actual))
    throw UsageError("{}: this output is also an input; write somewhere else", search.diffs.path());

  std::vector<FilePair> pairs =
      folders ? pairsOfFolders(search, !goldenIsNew)
              : std::vector{pairOfFiles(loneFile(search.golden, golden, search.memoryBytes),
                                        loneFile(search.actual, actual, search.memoryBytes))};
  if (!search.diffs.isStdout()) nameDiffs(pairs, search.diffs);
  return pairs;
}

bool haveEqualBytes(const FilePair& pair) {
  ByteSource golden = pair.golden.open();
  ByteSource actual = pair.actual.open();
  if (golden.size() != actual.size()) return false;
  Bytes expected(kPairChunkBytes);
  Bytes found(kPairChunkBytes);
  while (!expected.empty()) {
    expected.resize(golden.readUpTo(expected.data(), expected.size()));
    found.resize(actual.readUpTo(found.data(), found.size()));
    if (expected != found) return false;
  }
  return true;
}

void acceptActual(const FilePair& pair) {
  ByteSource actual = pair.actual.open();
  AtomicFile golden(pair.golden.path);
  Bytes chunk(kPairChunkBytes);
  while (const size_t count = actual.readUpTo(chunk.data(), chunk.size()))
    golden.write(ByteSpan(chunk).first(count));
  golden.commit();
}

}  // namespace warpix
