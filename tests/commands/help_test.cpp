// What the program says about itself. tests/project/docs.sh runs the examples.
#include <gmock/gmock.h>

#include "commands/commands.hpp"
#include "tests/support/shell.hpp"

namespace warpix::test {
namespace {

using testing::HasSubstr;
using Help = ShellTest;

TEST_F(Help, EveryCommandShowsItsFlagsAndExamples) {
  const std::string manual = succeed("warpix manual | sed 's/\\\\-/-/g'").out;
  for (const Command& command : allCommands()) {
    const std::string help = succeed("warpix " + command.name + " --help").out;
    EXPECT_THAT(help.substr(help.find("\nExamples:\n")), HasSubstr("warpix " + command.name));
    EXPECT_THAT(manual, HasSubstr("\n.SS " + command.name + '\n'));
    for (const Option& option : command.allOptions()) {
      EXPECT_THAT(help, HasSubstr(option.name + ' ' + option.value));
      EXPECT_THAT(manual,
                  HasSubstr(option.name + (option.value.empty() ? "" : ' ' + option.value) + "\\fR\n"));
    }
  }
  EXPECT_THAT(succeed("warpix --help").out, HasSubstr("\nExamples:\n  warpix "));
}

TEST_F(Help, AMistypedWordGetsASuggestion) {
  for (const auto& [words, hint] : std::initializer_list<std::pair<std::string, std::string>>{
           {"rotat", "did you mean 'rotate'?"},
           {"help SOBLE", "did you mean 'sobel'?"},
           {"homo", "did you mean 'homography'?"},
           {"version", "did you mean '--version'?"},
           {"flip", "try transform"},
           {"--device cpu rotate", "flags go after the command"},
           {"xyzzy", "'xyzzy' is not a command; see 'warpix --help'"},
           {"''", "'' is not a command; see"},
           {"rotate --angel=3", "unknown flag --angel; did you mean '--angle'?"},
           {"rotate -angle 3", "unknown flag -angle; did you mean '--angle'?"},
           {"rotate -a 3 --interpolation cubic", "did you mean '--interp'?"},
           {"rotate -a 3 --scharr", "unknown flag --scharr, which belongs to sobel"},
           {"rotate -a 3 --interp bicubic", "did you mean 'cubic'?"},
           {"rotate -a 3 --border refelct", "did you mean 'reflect'?"},
           {"rotate -a 3 then soble", "did you mean 'sobel'?"},
           {"sobel --size 4", "expected one of 3|5|7, not '4'\n"},
           {"info --device gpu", "did you mean 'cuda'?"},
           {"completion bsah", "did you mean 'bash'?"},
       }) {
    expectFailure("warpix " + words, 2, hint);
  }
}

TEST_F(Help, CompletesCommandsFlagsChoicesAndPaths) {
  for (const auto& [words, answer] : std::initializer_list<std::pair<std::string, std::string>>{
           {"rot", "words rotate"},
           {"help sob", "words sobel"},
           {"rotate --an", "words --angle --antialias"},
           {"rotate -a 5 --an", "words --antialias"},
           {"rotate -a ''", "words"},
           {"rotate --canvas ''", "words fit same inner"},
           {"rotate --canvas=i", "words --canvas=inner"},
           {"rotate --device c", "words cpu cuda"},
           {"rotate -f w", "words webp"},
           {"sobel --range ''", "words auto"},
           {"rotate -o ''", "files"},
           {"align -r ''", "files"},
           {"rotate -q ''", "files"},
           {"rotate -- --an", "files"},
           {"rotate -a 5 th", "files then"},
           {"rotate -a 5 then cor", "words corners"},
           {"rotate -a 5 then comp", "words"},
           {"rotate -a 5 then sobel --sc", "words --scharr"},
           {"rotate -o then --canv", "words --canvas"},
           {"completion ''", "words bash zsh fish"},
           {"xyzzy ''", "words"},
       }) {
    EXPECT_EQ(succeed("warpix --complete " + words + " | cut -f1 | paste -sd ' '").out, answer + '\n')
        << words;
  }
}

TEST_F(Help, BashCompletes) {
  const std::string script = R"sh(
    source <(warpix completion bash)
    compopt() { echo -n 'files '; }
    press() { COMP_WORDS=(warpix "$@") COMP_CWORD=$#; _warpix warpix "${!#}"; echo "${COMPREPLY[*]}"; }
    press rot; press rotate --canvas = ; press rotate --canvas = s; press rotate -o '')sh";
  EXPECT_EQ(succeed(script).out, "rotate\nfit same inner\nsame\nfiles \n");
}

TEST_F(Help, ZshCompletes) {
  if (shell("command -v zsh").status != 0) GTEST_SKIP() << "zsh is not installed";
  const std::string script = R"sh(
    zsh -fc 'compdef() {}; compset() {}; _files() { echo files }; _describe() { print -l ${${(P)2}%%:*} }
      source <(warpix completion zsh)
      press() { words=(warpix "$@") CURRENT=$(($# + 1)) PREFIX=${@[-1]}; _warpix }
      press rot; press rotate --canvas s; press rotate -o a' | grep .)sh";
  EXPECT_EQ(succeed(script).out, "rotate\nsame\nfiles\n");
}

TEST_F(Help, FishCompletes) {
  if (shell("command -v fish").status != 0) GTEST_SKIP() << "fish is not installed";
  writeText("a photo.png", "");
  const std::string script = R"sh(
    HOME=$PWD/.home fish --no-config -c 'warpix completion fish | source
      for line in rot "rotate --canvas s" "rotate -a a" "rotate a"; complete -C "warpix $line"; end' | cut -f1)sh";
  EXPECT_EQ(succeed(script).out, "rotate\nsame\na photo.png\n");
}

}  // namespace
}  // namespace warpix::test
