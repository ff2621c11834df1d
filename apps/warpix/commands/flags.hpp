// A command's options as data, and the values that a command line gave them.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/matrix3.hpp"

namespace warpix {

struct Option {
  /// Such as "--angle": also the key in Arguments.
  std::string name;
  /// What the help calls its value, such as "DEGREES"; choices are written "a|b|c". Empty for a switch.
  std::string value;
  std::string help;
  /// The value when the option is absent.
  std::string fallback;
  /// Such as "-a".
  std::string shortName;
  bool repeatable = false;
  /// The value may name a file that the run reads, which no output may then replace.
  bool readsFile = false;
  /// It is about the run or its output, so it may stand in any step of a chain.
  bool wholeChain = false;
};

using Options = std::vector<Option>;

Options operator+(Options first, const Options& second);
/// The one that has `word` as its long or short name, or null.
const Option* findOption(const Options& options, std::string_view word);
/// The same options with `wholeChain` set.
Options forWholeChain(Options options);

/// A value that does not parse, or a missing one without a fallback, is a UsageError that names the option.
class Arguments {
 public:
  using Values = std::map<std::string, std::vector<std::string>, std::less<>>;

  /// A switch that was given has an entry in `given`.
  Arguments(Options declared, Values given, std::vector<std::string> inputs);

  /// The words that are not options.
  const std::vector<std::string>& inputs() const { return inputs_; }

  /// Takes the inputs and the `wholeChain` options of an earlier step, for the last one, which is `command`.
  void adopt(Arguments& earlier, std::string_view command);
  /// As if the command line gave this switch.
  void switchOn(const std::string& name) { given_[name] = {"true"}; }

  bool declares(std::string_view name) const { return findOption(declared_, name) != nullptr; }
  /// Whether the command line gave it.
  bool has(std::string_view name) const { return given_.contains(name); }
  /// Every value of a repeatable option.
  std::vector<std::string> all(std::string_view name) const;
  /// The values of the options that read files, in earlier steps too.
  std::vector<std::string> filesRead() const;

  std::optional<std::string> optionalText(std::string_view name) const;
  std::string text(std::string_view name) const;
  /// Finite, and from `low` to `high`.
  double number(std::string_view name, double low = -kAnyNumber, double high = kAnyNumber) const;
  int64_t integer(std::string_view name, int64_t low, int64_t high) const;
  /// From `fewest` to `most` finite numbers with commas between.
  std::vector<double> numbers(std::string_view name, size_t fewest, size_t most) const;
  /// WxH.
  Size size(std::string_view name) const;

  /// The value's place among the option's declared choices, as an enumeration in the same order.
  template <class Enum = size_t>
  Enum choice(std::string_view name) const {
    return Enum(choiceIndex(name));
  }

  /// Refuses a command line that gives both.
  void exclude(std::string_view first, std::string_view second) const;
  /// Refuses a command line that gives none of them, or several.
  void requireOneOf(const std::vector<std::string_view>& names) const;
  /// Says that the option's value is not what was `expected`, such as "a positive number".
  [[noreturn]] void reject(std::string_view name, std::string_view expected) const;

 private:
  static constexpr double kAnyNumber = std::numeric_limits<double>::max();

  const Option& declaration(std::string_view name) const;
  size_t choiceIndex(std::string_view name) const;

  Options declared_;
  Values given_;
  std::vector<std::string> inputs_;
  std::vector<std::string> filesOfEarlierSteps_;
};

/// Numbers with commas between, which may be NaN or infinite; nothing if any part is not a number.
std::optional<std::vector<double>> parseNumberList(std::string_view text);

}  // namespace warpix
