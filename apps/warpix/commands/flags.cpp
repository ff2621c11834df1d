#include "commands/flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "commands/suggestion.hpp"
#include "core/error.hpp"
#include "core/image.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return value;
  const std::optional<double> number = parseNumber(text);  // Such as 1e6.
  if (number && std::abs(*number) < 0x1p53 && *number == std::floor(*number)) return int64_t(*number);
  return std::nullopt;
}

}  // namespace

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

const Option* findOption(const Options& options, std::string_view word) {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return !word.empty() && (word == option.name || word == option.shortName);
  });
  return found == options.end() ? nullptr : &*found;
}

Options forWholeChain(Options options) {
  for (Option& option : options) option.wholeChain = true;
  return options;
}

std::optional<std::vector<double>> parseNumberList(std::string_view text) {
  std::vector<double> values;
  for (const std::string_view part : split(text, ',')) {
    const std::optional<double> value = parseNumber(part);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  return values;
}

Arguments::Arguments(Options declared, Values given, std::vector<std::string> inputs)
    : declared_(std::move(declared)), given_(std::move(given)), inputs_(std::move(inputs)) {}

void Arguments::adopt(Arguments& earlier, std::string_view command) {
  for (const Option& option : earlier.declared_) {
    if (!option.wholeChain || !earlier.has(option.name)) continue;
    if (!declares(option.name) || !declaration(option.name).wholeChain)
      throw UsageError("{} is about the chain's output, and {} writes no image", option.name, command);
    if (has(option.name) && text(option.name) != earlier.text(option.name))
      throw UsageError("{} holds for the whole chain, and is given twice", option.name);
    given_.insert(earlier.given_.extract(option.name));
  }
  for (std::string& path : earlier.filesRead()) filesOfEarlierSteps_.push_back(std::move(path));
  inputs_.insert(inputs_.begin(), earlier.inputs_.begin(), earlier.inputs_.end());
}

const Option& Arguments::declaration(std::string_view name) const {
  if (const Option* option = findOption(declared_, name)) return *option;
  throw std::logic_error(fmt::format("the command does not declare {}", name));
}

std::vector<std::string> Arguments::all(std::string_view name) const {
  const auto found = given_.find(name);
  return found == given_.end() ? std::vector<std::string>() : found->second;
}

std::vector<std::string> Arguments::filesRead() const {
  std::vector<std::string> paths = filesOfEarlierSteps_;
  for (const Option& option : declared_) {
    if (option.readsFile && has(option.name)) paths.push_back(text(option.name));
  }
  return paths;
}

std::optional<std::string> Arguments::optionalText(std::string_view name) const {
  if (has(name)) return all(name).back();
  const std::string& fallback = declaration(name).fallback;
  return fallback.empty() ? std::nullopt : std::optional(fallback);
}

std::string Arguments::text(std::string_view name) const {
  if (std::optional<std::string> value = optionalText(name)) return std::move(*value);
  const Option& option = declaration(name);
  throw UsageError("{}{} {} is required", option.shortName.empty() ? "" : option.shortName + " or ", name,
                   option.value);
}

double Arguments::number(std::string_view name, double low, double high) const {
  const std::optional<double> value = parseNumber(text(name));
  if (value && *value >= low && *value <= high) return *value;
  if (high != kAnyNumber) reject(name, fmt::format("a number from {} to {}", low, high));
  reject(name, low == -kAnyNumber ? "a finite number" : fmt::format("a number of at least {}", low));
}

int64_t Arguments::integer(std::string_view name, int64_t low, int64_t high) const {
  const std::optional<int64_t> value = parseInteger(text(name));
  if (value && *value >= low && *value <= high) return *value;
  reject(name, fmt::format("a whole number from {} to {}", low, high));
}

std::vector<double> Arguments::numbers(std::string_view name, size_t fewest, size_t most) const {
  const std::optional<std::vector<double>> values = parseNumberList(text(name));
  const auto finite = [](double value) { return std::isfinite(value); };
  if (values && values->size() >= fewest && values->size() <= most &&
      std::all_of(values->begin(), values->end(), finite)) {
    return *values;
  }
  reject(name, fmt::format("{} in finite numbers", declaration(name).value));
}

Size Arguments::size(std::string_view name) const {
  const std::string value = lowerCase(text(name));
  const std::vector<std::string_view> sides = split(value, 'x');
  const int64_t width = parseInteger(sides.front()).value_or(0);
  const int64_t height = parseInteger(sides.back()).value_or(0);
  if (sides.size() != 2 || std::min(width, height) < 1 || std::max(width, height) > kMaxSide) {
    reject(name, fmt::format("a size such as 640x480, from 1 to {} a side", kMaxSide));
  }
  return {int(width), int(height)};
}

size_t Arguments::choiceIndex(std::string_view name) const {
  const std::string& declared = declaration(name).value;
  const std::vector<std::string_view> choices = split(declared, '|');
  const auto found = std::find(choices.begin(), choices.end(), lowerCase(text(name)));
  if (found == choices.end()) {
    throw UsageError("{}: expected one of {}, not '{}'{}", name, declared, text(name),
                     didYouMean(text(name), choices));
  }
  return found - choices.begin();
}

void Arguments::exclude(std::string_view first, std::string_view second) const {
  if (has(first) && has(second)) throw UsageError("{} and {} cannot be used together", first, second);
}

void Arguments::requireOneOf(const std::vector<std::string_view>& names) const {
  if (std::ranges::count_if(names, [&](std::string_view name) { return has(name); }) != 1)
    throw UsageError("give exactly one of {}", fmt::join(names, ", "));
}

void Arguments::reject(std::string_view name, std::string_view expected) const {
  throw UsageError("{}: expected {}, not '{}'", name, expected, text(name));
}

}  // namespace warpix
