#include "commands/commands.hpp"
#include "core/error.hpp"
#include "kernels/common/instruction_sets.hpp"

namespace warpix {
namespace {

struct SystemInfo {
  std::string instructionSet = instructionSets().front();
  int threads = 0;
  std::vector<GpuInfo> gpus;
  std::string gpuProblem;
  std::vector<CodecDescription> codecs = describeCodecs();
};

std::string infoAsText(const SystemInfo& info) {
  std::string text = fmt::format("warpix {}\n\ndevices\n  cpu     {}, instruction set {}\n", WARPIX_VERSION,
                                 counted(info.threads, "thread"), info.instructionSet);
  for (size_t i = 0; i < info.gpus.size(); ++i) {
    const GpuInfo& gpu = info.gpus[i];
    text +=
        fmt::format("  cuda:{:<2} {}, sm_{}, {} MiB\n", i, gpu.name, gpu.architecture, gpu.memoryBytes >> 20);
  }
  if (!info.gpuProblem.empty()) text += fmt::format("  cuda    {}\n", info.gpuProblem);
  text += "\ncodecs\n";
  for (const CodecDescription& codec : info.codecs) {
    text += fmt::format("  {:<7} {:<12} {}\n", codec.name, codec.writable ? "read, write" : "read",
                        codec.library);
  }
  return text;
}

std::string infoAsJson(const SystemInfo& info) {
  std::string gpus;
  for (const GpuInfo& gpu : info.gpus) {
    gpus += fmt::format(R"({}{{"name":{},"architecture":{},"memory":{}}})", gpus.empty() ? "" : ",",
                        jsonString(gpu.name), gpu.architecture, gpu.memoryBytes);
  }
  std::string codecs;
  for (const CodecDescription& codec : info.codecs) {
    codecs += fmt::format(R"({}{{"name":{},"writes":{},"library":{}}})", codecs.empty() ? "" : ",",
                          jsonString(codec.name), codec.writable, jsonString(codec.library));
  }
  return fmt::format(R"({{"version":"{}","threads":{},"instruction_set":"{}","gpus":[{}],"codecs":[{}]}})"
                     "\n",
                     WARPIX_VERSION, info.threads, info.instructionSet, gpus, codecs);
}

struct InfoStep : Step {
  std::string answer(const RunSettings& settings) const override {
    if (!inputs.empty()) throw UsageError("info describes this machine and takes no inputs");
    SystemInfo info{.threads = settings.threads};
    try {
      info.gpus = listGpus();
      // Only a start shows whether this build can run on the card.
      if (!settings.json && settings.device.kind != DeviceRequest::Kind::Cpu)
        openGpuQueue(settings.device.index);
    } catch (const DeviceError& error) {
      if (settings.device.kind == DeviceRequest::Kind::Cuda) throw;
      info.gpuProblem = error.what();
    }
    return settings.json ? infoAsJson(info) : infoAsText(info);
  }
};

}  // namespace

Command infoCommand() {
  return {
      .name = "info",
      .summary = "List the devices, the instruction set and the codecs",
      .usage = "[--json]",
      .examples = {"warpix info"},
      .makeStep = stepOf<InfoStep>,
  };
}

}  // namespace warpix
