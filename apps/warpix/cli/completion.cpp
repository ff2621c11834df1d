#include "cli/completion.hpp"

#include <algorithm>

#include "cli/command_line.hpp"
#include "cli/program.hpp"
#include "commands/suggestion.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "formats/image/image_format.hpp"

namespace warpix {
namespace {

constexpr std::string_view kBashScript = R"sh(# Completion of warpix for bash.
_warpix() {
  local word words=() answer
  # Bash splits --flag=value into three words.
  for word in "${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || words+=("")
  mapfile -t answer <<<"$("${1/#\~/$HOME}" --complete "${words[@]}" 2>/dev/null)"
  COMPREPLY=("${answer[@]:1}")
  COMPREPLY=("${COMPREPLY[@]%%$'\t'*}")
  [[ ${answer[0]-} == files ]] || return 0
  compopt -o filenames -o default
  # Bash offers files by itself only where there is nothing else.
  if [[ ${#COMPREPLY[@]} != 0 ]] && word=$(compgen -f -- "$2"); then
    mapfile -t -O ${#COMPREPLY[@]} COMPREPLY <<<"$word"
  fi
}
complete -F _warpix warpix
)sh";

constexpr std::string_view kZshScript = R"sh(#compdef warpix
_warpix() {
  local -a answer candidates
  local result=1
  answer=("${(@f)$(${~words[1]} --complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  candidates=(${${${answer[@]:1}%$'\t'}/$'\t'/:})
  _describe warpix candidates && result=0
  if [[ $answer[1] == files ]]; then
    compset -P 1 '--*='
    _files && result=0
  fi
  return result
}
if [[ $funcstack[1] == _warpix ]]; then _warpix; else compdef _warpix warpix; fi
)sh";

constexpr std::string_view kFishScript = R"sh(# Completion of warpix for fish.
function __warpix_answer
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    $words[1] --complete $words[2..] "$current" 2>/dev/null
end
complete -c warpix -f -a '(__warpix_answer)[2..]'
complete -c warpix -F -n 'test (__warpix_answer)[1] = files'
)sh";

/// The literal words in the description of a value: "auto" of "LO:HI|auto", and nothing of "FILE|dir/".
std::vector<std::string_view> choicesIn(std::string_view value) {
  if (value.find('|') == std::string_view::npos) return {};
  std::vector<std::string_view> choices = split(value, '|');
  for (std::string_view& choice : choices) choice = choice.substr(0, choice.find('['));
  std::erase_if(choices, [](std::string_view choice) {
    return choice.empty() || choice == "-" ||
           choice.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos;
  });
  return choices;
}

/// The candidates that begin with what has been typed.
class Completions {
 public:
  explicit Completions(std::string_view typed) : typed_(typed) {}

  void add(std::string_view candidate, std::string_view description = "") {
    if (candidate.starts_with(typed_)) lines_ += fmt::format("{}\t{}\n", candidate, description);
  }
  void addFiles() { files_ = true; }

  void addCommands(bool inChain) {
    for (const Command& command : programCommands()) {
      if (!inChain || command.chaining != Chaining::Alone) add(command.name, command.summary);
    }
  }

  /// `prefix` is the "--flag=" of a value that shares a word with its flag.
  void addValues(const Option& option, const std::string& prefix = "") {
    for (const std::string_view choice : choicesIn(option.value)) add(prefix + std::string(choice));
    if (option.value == "FORMAT") {
      for (const CodecDescription& codec : describeCodecs()) {
        if (codec.writable) add(prefix + codec.name);
      }
    }
    if (option.readsFile || option.value.find("FILE") != std::string::npos) addFiles();
  }

  std::string answer() const { return (files_ ? "files\n" : "words\n") + lines_; }

 private:
  std::string_view typed_;
  std::string lines_;
  bool files_ = false;
};

/// `before` are the words between the command's name and the one that is being typed.
void completeArgument(Completions& found, const Command& command, std::span<const std::string> before,
                      const std::string& typed) {
  const Options options = command.allOptions();
  const auto given = [&](std::string_view word) {
    return !word.empty() && std::ranges::count(before, word) != 0;
  };
  const Option* previous = before.empty() ? nullptr : findOption(options, before.back());
  if (given("--")) return found.addFiles();
  if (previous != nullptr && !previous->value.empty()) return found.addValues(*previous);
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    const Option* option = findOption(options, typed.substr(0, equals));
    if (option != nullptr) found.addValues(*option, typed.substr(0, equals + 1));
  } else if (typed.starts_with('-')) {
    for (const Option& option : options) {
      if (option.repeatable || !(given(option.name) || given(option.shortName)))
        found.add(option.name, option.help);
    }
    found.add("--help", "Flags and examples");
  } else if (command.usage.find_first_of(" [") == std::string::npos) {
    for (const std::string_view choice : choicesIn(command.usage)) found.add(choice);
  } else {
    found.addFiles();
    if (command.chaining == Chaining::Anywhere && !typed.empty())
      found.add("then", "Go on with another command");
  }
}

/// `before` starts with the name of a command, and may hold later steps of a chain.
void completeStep(Completions& found, std::span<const std::string> before, const std::string& typed) {
  const Command* command = findCommand(before[0]);
  if (command == nullptr) return;
  const std::span rest = before.subspan(1);
  const size_t length = stepLength(*command, rest);
  if (length == rest.size()) return completeArgument(found, *command, rest, typed);
  if (length + 1 == rest.size()) return found.addCommands(true);
  completeStep(found, rest.subspan(length + 1), typed);
}

struct CompletionStep : Step {
  std::string answer(const RunSettings& /*settings*/) const override {
    const std::string shell = inputs.size() == 1 ? inputs[0] : "";
    const std::string_view script = shell == "bash"   ? kBashScript
                                    : shell == "zsh"  ? kZshScript
                                    : shell == "fish" ? kFishScript
                                                      : "";
    if (script.empty())
      throw UsageError("name one shell: bash, zsh or fish{}", didYouMean(shell, {"bash", "zsh", "fish"}));
    return std::string(script);
  }
};

}  // namespace

Command completionCommand() {
  return {
      .name = "completion",
      .summary = "Print the script that lets a shell complete commands, flags and choices",
      .usage = "bash|zsh|fish",
      .examples = {"source <(warpix completion bash)", "warpix completion zsh >_warpix",
                   "warpix completion fish >warpix.fish"},
      .makeStep = stepOf<CompletionStep>,
  };
}

std::string completeWords(std::span<const std::string> words) {
  const std::string typed = words.empty() ? "" : words.back();
  const std::span before = words.first(words.empty() ? 0 : words.size() - 1);
  Completions found(typed);
  if (before.empty() && typed.starts_with('-')) {
    found.add("--help", "The commands");
    found.add("--version", "The version");
  } else if (before.empty() || (before.size() == 1 && before[0] == "help")) {
    found.addCommands(false);
  } else {
    completeStep(found, before, typed);
  }
  return found.answer();
}

}  // namespace warpix
