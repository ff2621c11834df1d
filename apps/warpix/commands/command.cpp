#include "commands/command.hpp"

#include <algorithm>

namespace warpix {
namespace {

Options optionsOf(const Step& step) {
  Options options;
  for (const FlagBase* flag : step.declared) options.push_back(flag->option);
  return options;
}

}  // namespace

Options Command::allOptions() const {
  Options all = optionsOf(*makeStep());
  std::rotate(all.begin(), all.begin() + std::ssize(commonOptions()), all.end());
  return all;
}

Options Command::options() const {
  Options own = allOptions();
  own.resize(own.size() - commonOptions().size());
  return own;
}

const Options& commonOptions() {
  static const Options options = optionsOf(Step());
  return options;
}

}  // namespace warpix
