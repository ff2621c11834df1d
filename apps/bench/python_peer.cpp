#include "apps/bench/python_peer.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <climits>
#include <cstdio>
#include <memory>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix::bench {
namespace {

struct ScratchFileCloser {
  void operator()(FILE* file) const { std::fclose(file); }
};
using ScratchFile = std::unique_ptr<FILE, ScratchFileCloser>;

ScratchFile openScratchFile() {
  ScratchFile file(std::tmpfile());
  if (!file) throw Error("cannot make a temporary file: {}", systemMessage());
  return file;
}

/// The build and the bundle both put the scripts beside the program.
std::string peerScriptPath(const std::string& script) {
  std::string path(PATH_MAX, '\0');
  path.resize(maxOf<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
  return path.substr(0, path.rfind('/') + 1) + "peers/" + script;
}

/// Whether the program ran and succeeded.
bool runWithFiles(std::vector<std::string> words, FILE* input, FILE* output) {
  std::vector<char*> pointers(words.size() + 1);
  for (size_t i = 0; i < words.size(); ++i) pointers[i] = words[i].data();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

}  // namespace

std::optional<PeerTime> timeInPython(const std::string& script, const std::vector<std::string>& arguments,
                                     const std::vector<const Image*>& images) {
  const ScratchFile input = openScratchFile();
  const ScratchFile output = openScratchFile();
  for (const Image* image : images) {
    const ImageShape& shape = image->shape();
    fmt::print(input.get(), "{} {} {} {}\n", shape.height, shape.width, shape.channels,
               bytesPerSample(shape.type));
    for (int y = 0; y < shape.height; ++y) std::fwrite(image->row(y), 1, shape.rowBytes(), input.get());
  }
  std::fseek(input.get(), 0, SEEK_SET);

  std::vector<std::string> words = {"python3", "-B", peerScriptPath(script)};
  words.insert(words.end(), arguments.begin(), arguments.end());
  if (runWithFiles(words, input.get(), output.get())) {
    std::fseek(output.get(), 0, SEEK_SET);
    std::string line(256, '\0');
    line.resize(std::fread(line.data(), 1, line.size(), output.get()));
    const std::vector<std::string_view> fields = split(trimmed(line), '\t');
    if (const auto seconds = parseNumber(fields.back()); seconds && fields.size() == 2) {
      return PeerTime{std::string(fields[0]), *seconds};
    }
  }
  fmt::print(stderr, "python3 {} gave no time\n", script);
  return std::nullopt;
}

}  // namespace warpix::bench
