#include "kernels/common/instruction_sets.hpp"

#include <hwy/targets.h>

namespace warpix {
namespace {

const std::vector<int64_t>& usableTargets() {
  static const std::vector<int64_t> targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

std::string nameOf(int64_t target) { return target == HWY_AVX3 ? "AVX512" : hwy::TargetName(target); }

}  // namespace

std::vector<std::string> instructionSets() {
  std::vector<std::string> names;
  for (const int64_t target : usableTargets()) names.push_back(nameOf(target));
  return names;
}

void forceInstructionSet(const std::string& name) {
  int64_t forced = 0;
  for (const int64_t target : usableTargets()) {
    if (nameOf(target) == name) forced = target;
  }
  hwy::SetSupportedTargetsForTest(forced);
}

}  // namespace warpix
