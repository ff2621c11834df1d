#include "apps/bench/python_peer.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix::bench {
namespace {

/// The build and the bundle both put the scripts beside the program.
std::string peerScriptPath() {
  std::string path(PATH_MAX, '\0');
  path.resize(maxOf<ssize_t>(readlink("/proc/self/exe", path.data(), path.size()), 0));
  return path.substr(0, path.rfind('/') + 1) + "peers/kernels.py";
}

/// The other end of the exchange that kernels.py describes.
class PythonProcess {
 public:
  PythonProcess() {
    std::array<int, 2> input{};
    std::array<int, 2> output{};
    if (pipe2(input.data(), O_CLOEXEC) != 0 || pipe2(output.data(), O_CLOEXEC) != 0)
      throw Error("cannot make a pipe: {}", systemMessage());
    std::array<std::string, 3> words = {"python3", "-B", peerScriptPath()};
    const std::array<char*, 4> pointers = {words[0].data(), words[1].data(), words[2].data()};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
    // If this fails, the first reply is missing.
    posix_spawnp(&child_, pointers[0], &actions, nullptr, pointers.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    close(input[0]);
    close(output[1]);
    requests_ = fdopen(input[1], "w");
    replies_ = fdopen(output[0], "r");
  }
  PythonProcess(const PythonProcess&) = delete;
  PythonProcess& operator=(const PythonProcess&) = delete;
  ~PythonProcess() {
    std::fclose(requests_);
    std::fclose(replies_);
    if (child_ > 0) waitpid(child_, nullptr, 0);
  }

  PeerRun ask(const std::string& call, const std::vector<const Image*>& images) {
    std::fprintf(requests_, "%zu %s\n", images.size(), call.c_str());
    for (const Image* image : images) writeImage(*image);
    std::fflush(requests_);
    const std::string line = readLine();
    const std::vector<std::string_view> fields = split(line, '\t');
    if (fields.size() != 2) throw Error("the peer failed: {}", line);
    return {std::string(fields[0]), parseNumber(fields[1]).value_or(0), readImage()};
  }

 private:
  void writeImage(const Image& image) {
    const ImageShape& shape = image.shape();
    std::fprintf(requests_, "%d %d %d %d\n", shape.height, shape.width, shape.channels,
                 bytesPerSample(shape.type));
    for (int y = 0; y < shape.height; ++y) std::fwrite(image.row(y), 1, shape.rowBytes(), requests_);
  }

  std::string readLine() {
    std::array<char, 1024> line{};
    if (std::fgets(line.data(), int(line.size()), replies_) == nullptr)
      throw Error("python3 {} does not answer", peerScriptPath());
    return std::string(trimmed(line.data()));
  }

  Image readImage() {
    const std::string line = readLine();
    const std::vector<std::string_view> fields = split(line, ' ');
    const auto field = [&](size_t index) { return int(parseNumber(fields.at(index)).value_or(0)); };
    Image image({field(1), field(0), field(2), SampleType(field(3) / 2)});
    for (int y = 0; y < image.height(); ++y) {
      if (std::fread(image.row(y), image.shape().rowBytes(), 1, replies_) != 1)
        throw Error("the peer's result is cut short");
    }
    return image;
  }

  pid_t child_ = 0;
  FILE* requests_;
  FILE* replies_;
};

}  // namespace

PeerRun timeInPython(const std::string& call, const std::vector<const Image*>& images) {
  static PythonProcess python;
  return python.ask(call, images);
}

double meanDifference(const Image& ours, const Image& theirs) {
  constexpr int kSide = 256;
  if (ours.shape() != theirs.shape())
    throw Error("the peer gave {}, not {}", describe(theirs.shape()), describe(ours.shape()));
  const int first = (ours.width() - kSide) / 2 * ours.channels();
  const int count = kSide * ours.channels();
  double sum = 0;
  withSampleType(ours.type(), [&]<class T>(T) {
    for (int y = (ours.height() - kSide) / 2; y < (ours.height() + kSide) / 2; ++y) {
      for (int i = first; i < first + count; ++i)
        sum += std::abs(double(ours.row<T>(y)[i]) - theirs.row<T>(y)[i]);
    }
  });
  return sum / (count * kSide);
}

void checkSamePoints(std::span<const Point> ours, const Image& theirs, double share) {
  const auto shared = std::count_if(ours.begin(), ours.end(), [&](Point point) {
    for (int i = 0; i < theirs.height(); ++i) {
      const auto* other = theirs.row<float>(i);
      if (std::abs(other[0] - point.x) <= 2 && std::abs(other[1] - point.y) <= 2) return true;
    }
    return false;
  });
  if (shared == 0 || double(shared) < share * double(ours.size()))
    throw Error("the peer's {} points hold only {} of our {}", theirs.height(), shared, ours.size());
}

}  // namespace warpix::bench
