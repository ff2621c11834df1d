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

const Option* findOption(const Options& options, std::string_view word) {
  const auto found = std::ranges::find_if(options, [&](const Option& option) {
    return !word.empty() && (word == option.name || word == option.shortName);
  });
  return found == options.end() ? nullptr : &*found;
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

const std::string& FlagBase::text() const {
  if (given()) return words.back();
  if (!option.fallback.empty()) return option.fallback;
  throw UsageError("{}{} {} is required", option.shortName.empty() ? "" : option.shortName + " or ",
                   option.name, option.value);
}

void FlagBase::reject(std::string_view expected) const {
  throw UsageError("{}: expected {}, not '{}'", option.name, expected, text());
}

size_t FlagBase::placeAmongChoices() const {
  const std::vector<std::string_view> choices = split(option.value, '|');
  const std::string word = lowerCase(text());
  const auto found = std::ranges::find(choices, word == "gray" ? "grey" : word);
  if (found != choices.end()) return found - choices.begin();
  throw UsageError("{}: expected one of {}, not '{}'{}", option.name, option.value, text(),
                   didYouMean(text(), choices));
}

Option Flags::optionOf(std::string_view usage, std::string_view help, std::string_view fallback) const {
  Option option{.help = std::string(help),
                .fallback = std::string(fallback),
                .scope = scope_,
                .changesResults = changesResults_};
  for (const std::string_view word : split(usage, ' '))
    (word.starts_with("--") ? option.name : word.starts_with('-') ? option.shortName : option.value) = word;
  return option;
}

Flag<double>::Parser number(double low, double high) {
  return [=](const FlagBase& flag) {
    const std::optional<double> value = parseNumber(flag.text());
    if (value && *value >= low && *value <= high) return *value;
    if (high != kAnyNumber) flag.reject(fmt::format("a number from {} to {}", low, high));
    flag.reject(low == -kAnyNumber ? "a finite number" : fmt::format("a number of at least {}", low));
  };
}

Flag<double>::Parser positiveNumber(double high, std::string expected) {
  return [high, expected = std::move(expected)](const FlagBase& flag) {
    const double value = number()(flag);
    if (value <= 0 || value > high) flag.reject(expected);
    return value;
  };
}

Flag<int64_t>::Parser wholeNumber(int64_t low, int64_t high) {
  return [=](const FlagBase& flag) {
    const std::optional<int64_t> value = parseInteger(flag.text());
    if (value && *value >= low && *value <= high) return *value;
    flag.reject(fmt::format("a whole number from {} to {}", low, high));
  };
}

std::vector<double> parseNumbers(const FlagBase& flag, size_t fewest, size_t most) {
  const std::optional<std::vector<double>> values = parseNumberList(flag.text());
  const auto finite = [](double value) { return std::isfinite(value); };
  if (values && values->size() >= fewest && values->size() <= most && std::ranges::all_of(*values, finite))
    return *values;
  flag.reject(fmt::format("{} in finite numbers", flag.option.value));
}

Size parseSize(const FlagBase& flag) {
  const std::string value = lowerCase(flag.text());
  const std::vector<std::string_view> sides = split(value, 'x');
  const int64_t width = parseInteger(sides.front()).value_or(0);
  const int64_t height = parseInteger(sides.back()).value_or(0);
  if (sides.size() != 2 || std::min(width, height) < 1 || std::max(width, height) > kMaxSide)
    flag.reject(fmt::format("a size such as 640x480, from 1 to {} a side", kMaxSide));
  return {int(width), int(height)};
}

void exclude(const FlagBase& first, const FlagBase& second) {
  if (first.given() && second.given())
    throw UsageError("{} and {} cannot be used together", first.option.name, second.option.name);
}

void requireOneOf(std::initializer_list<const FlagBase*> flags) {
  if (std::ranges::count_if(flags, &FlagBase::given) == 1) return;
  std::string names;
  for (const FlagBase* flag : flags) names += (names.empty() ? "" : ", ") + flag->option.name;
  throw UsageError("give exactly one of {}", names);
}

}  // namespace warpix
