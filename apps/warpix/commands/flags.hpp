// Flags as typed members of a command. One declaration gives the value, the help, the manual and the
// completions.
#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "kernels/common/matrix3.hpp"

namespace warpix {

/// Where in a chain a flag may stand, and what it then holds for.
enum class Scope {
  Step,
  /// It is about the run or its output: any step may give it, and the last reads it.
  Chain,
  /// Any step may give it, and all must have it.
  EveryStep,
};

/// What is said of a flag.
struct Option {
  /// Such as "--angle".
  std::string name;
  /// What the help calls its value, such as "DEGREES"; choices are written "a|b|c". Empty for a switch.
  std::string value;
  std::string help;
  /// The value when the flag is absent.
  std::string fallback;
  /// Such as "-a".
  std::string shortName;
  Scope scope = Scope::Step;
  bool repeatable = false;
  /// The value may name a file that the run reads, which no output may then replace.
  bool readsFile = false;
  /// If not, --resume keeps outputs that were made with another value.
  bool changesResults = true;
};
using Options = std::vector<Option>;

/// The one that has `word` as its long or short name, or null.
const Option* findOption(const Options& options, std::string_view word);

class FlagBase;

/// The extensions of the files that a run will write. Stdout adds none, and frames for a folder the empty
/// one.
using OutputExtensions = std::set<std::string>;

/// What has to hold for a flag to have any effect.
struct Condition {
  /// Follows "has no effect", as in "without --border constant".
  std::string otherwise;
  std::function<bool(const OutputExtensions&)> holds;
};

/// What the functions of Flags give, to initialise a Flag with.
template <class Parse>
struct Declared {
  std::vector<FlagBase*>& list;
  Option option;
  Parse parse;
};

class FlagBase {
 public:
  FlagBase(std::vector<FlagBase*>& list, Option declared) : option(std::move(declared)) {
    list.push_back(this);
  }
  FlagBase(const FlagBase&) = delete;
  FlagBase& operator=(const FlagBase&) = delete;

  bool given() const { return !words.empty(); }
  /// The value as it was typed, or the fallback. Having neither is a UsageError.
  const std::string& text() const;
  /// Says that the value is not what was `expected`, such as "a positive number".
  [[noreturn]] void reject(std::string_view expected) const;
  /// Of the value, among the words of a choice.
  size_t placeAmongChoices() const;
  /// For build(): if the flag is given and this does not hold, the run warns that it has no effect.
  void needs(bool holds, std::string otherwise) const {
    needsOutputs([holds](const OutputExtensions&) { return holds; }, std::move(otherwise));
  }
  void needsOutputs(std::function<bool(const OutputExtensions&)> holds, std::string otherwise) const {
    conditions.push_back({std::move(otherwise), std::move(holds)});
  }

  const Option option;
  mutable std::vector<Condition> conditions;
  /// What the command line gave it.
  std::vector<std::string> words;
};

/// Reading it parses its text, and a value that does not parse is a UsageError.
template <class T>
class Flag : public FlagBase {
 public:
  using Parser = std::function<T(const FlagBase&)>;

  template <class Parse>
  Flag(Declared<Parse> declared)
      : FlagBase(declared.list, std::move(declared.option)), parse_(std::move(declared.parse)) {}

  T operator*() const { return parse_(*this); }
  /// Nothing unless the command line gave it.
  std::optional<T> get() const { return given() ? std::make_optional<T>(**this) : std::nullopt; }

 private:
  Parser parse_;
};

/// Declares the flags of one step, in the order of its help. A `usage` is such as "-a --angle DEGREES".
class Flags {
 public:
  template <class T>
  using Words = std::vector<std::pair<std::string_view, T>>;

  explicit Flags(std::vector<FlagBase*>& list) : list_(list) {}

  Flags in(Scope scope) const {
    Flags flags = *this;
    flags.scope_ = scope;
    return flags;
  }
  /// For flags that say how a run is carried out, and change no result.
  Flags keepingResults() const {
    Flags flags = *this;
    flags.changesResults_ = false;
    return flags;
  }

  template <class Parse = Flag<std::string>::Parser>
  Declared<Parse> value(std::string_view usage, std::string_view help, Parse parse = &FlagBase::text,
                        std::string_view fallback = "") const {
    return {list_, optionOf(usage, help, fallback), std::move(parse)};
  }

  auto toggle(std::string_view usage, std::string_view help) const {
    return value(usage, help, &FlagBase::given);
  }

  /// Its value may name a file that the run reads.
  template <class Parse = Flag<std::string>::Parser>
  auto file(std::string_view usage, std::string_view help, Parse parse = &FlagBase::text) const {
    Declared<Parse> declared = value(usage, help, std::move(parse));
    declared.option.readsFile = true;
    return declared;
  }

  /// One of some words, each of which is written beside its value. The first is the default, if there is one.
  template <class T>
  auto choice(std::string usage, std::string_view help, const Words<T>& words, bool hasDefault = true) const {
    for (const auto& word : words) usage.append(&word == words.data() ? " " : "|").append(word.first);
    const auto parse = [words](const FlagBase& flag) { return words[flag.placeAmongChoices()].second; };
    return value(usage, help, parse, hasDefault ? words[0].first : "");
  }

 private:
  Option optionOf(std::string_view usage, std::string_view help, std::string_view fallback) const;

  std::vector<FlagBase*>& list_;
  Scope scope_ = Scope::Step;
  bool changesResults_ = true;
};

// Parsers.
constexpr double kAnyNumber = std::numeric_limits<double>::max();
/// Finite, and from `low` to `high`.
Flag<double>::Parser number(double low = -kAnyNumber, double high = kAnyNumber);
/// Above 0 and at most `high`. `expected` says so in the flag's own terms.
Flag<double>::Parser positiveNumber(double high, std::string expected);
Flag<int64_t>::Parser wholeNumber(int64_t low, int64_t high);
/// From `fewest` to `most` finite numbers with commas between.
std::vector<double> parseNumbers(const FlagBase& flag, size_t fewest, size_t most);
/// WxH.
Size parseSize(const FlagBase& flag);

/// Numbers with commas between, which may be NaN or infinite; nothing if any part is not a number.
std::optional<std::vector<double>> parseNumberList(std::string_view text);

/// Refuses a command line that gives both.
void exclude(const FlagBase& first, const FlagBase& second);
/// Refuses a command line that gives none of them, or several.
void requireOneOf(std::initializer_list<const FlagBase*> flags);

}  // namespace warpix
