// The manual page and docs/commands.md, from the declared commands and options.
#include <fmt/format.h>

#include <algorithm>

#include "cli/help.hpp"
#include "cli/markup.hpp"
#include "cli/program.hpp"
#include "core/error.hpp"
#include "core/text.hpp"

namespace warpix {
namespace {

bool declares(const Options& options, const Option& option) {
  const Option* own = findOption(options, option.name);
  return own != nullptr && own->value == option.value && meaningOf(*own) == meaningOf(option);
}

/// The options that several commands declare alike, which the manual explains once. No two have one name.
Options sharedOptions() {
  Options shared;
  for (const Command& command : programCommands()) {
    for (const Option& option : command.options()) {
      const auto users = std::ranges::count_if(
          programCommands(), [&](const Command& other) { return declares(other.options(), option); });
      if (users >= 3 && findOption(shared, option.name) == nullptr) shared.push_back(option);
    }
  }
  return shared;
}

void describeOptions(Markup& page, const Options& options) {
  std::vector<Markup::Definition> definitions;
  for (const Option& option : options) {
    definitions.push_back({(option.shortName.empty() ? "" : option.shortName + ", ") + option.name +
                               (option.value.empty() ? "" : ' ' + option.value),
                           meaningOf(option)});
  }
  page.definitions("Flag", definitions);
}

void describeCommand(Markup& page, const Command& command, const Options& shared) {
  Options own;
  std::vector<std::string> borrowed;
  for (const Option& option : command.options()) {
    if (declares(shared, option)) {
      borrowed.push_back(option.name);
    } else {
      own.push_back(option);
    }
  }
  page.subsection(command.name);
  page.paragraph(fmt::format("`warpix {} {}`", command.name, command.usage));
  page.paragraph(trimmed(fmt::format("{}. {}", command.summary, placeInChain(command))));
  describeOptions(page, own);
  if (!borrowed.empty()) page.paragraph(fmt::format("Shared flags: `{}`.", fmt::join(borrowed, "`, `")));
  page.code(command.examples);
}

void describeProgram(Markup& page) {
  page.section("Synopsis");
  page.paragraph(fmt::format("`{}`", kProgramUsage));
  page.paragraph(fmt::format("`{}`", kChainUsage));
  page.section("Description");
  page.paragraph(
      "An INPUT is a file, a folder, which is read recursively, or `-` for stdin. An OUTPUT is a file, whose "
      "extension sets the format, or a folder that gets one file per input; without `-o` it is stdout. Flags "
      "and inputs come in any order.");
  page.paragraph(
      "x runs right and y down, and pixel centres are at integers. Angles are degrees, counter-clockwise as "
      "displayed. A matrix is row-major and maps input to output.");
  page.paragraph(
      "`then` joins commands into a chain, which decodes each input once and keeps it on the device between "
      "steps. "
      "A step's own flags follow its command; inputs and the flags of the run and its output may stand in "
      "any step.");
  page.code(kProgramExamples);

  const Options shared = sharedOptions();
  page.section("Commands");
  for (const Command& command : programCommands()) describeCommand(page, command, shared);
  page.section("Shared flags");
  describeOptions(page, shared);
  page.section("Flags of every command");
  describeOptions(page, commonOptions());

  page.section("Environment");
  page.definitions(
      "Variable",
      {{"WARPIX_DEVICE", "The default of `--device`"},
       {"WARPIX_JPEG_DECODER", "Where JPEGs are decoded beside a GPU: `auto`, or always on the `cpu`"},
       {"WARPIX_NO_CUDA_POOL",
        "If set, GPU memory comes from `cudaMalloc`, as on devices without memory pools"}});
  page.section("Exit status");
  page.definitions("Code",
                   {{"0", "All done"},
                    {"1", "A negative answer: images differ, or there is no model"},
                    {"2", "Wrong usage; nothing was done"},
                    {"3", "An input, an output or the device failed; the other inputs were processed"},
                    {"130", "Interrupted; no partial file is left"}});
}

std::string manualPage() {
  Markup page(Markup::Language::Roff,
              fmt::format(".TH WARPIX 1 \"\" \"warpix {}\"\n.nh\n.ad l\n.SH NAME\nwarpix \\- {}\n",
                          WARPIX_VERSION, kProgramSummary));
  describeProgram(page);
  page.section("See also");
  page.paragraph(
      "The full manual, with formats, recipes and the C++ library, is in `share/doc/warpix` below the "
      "prefix, such as /usr.");
  return page.text();
}

std::string markdownReference() {
  Markup page(
      Markup::Language::Markdown,
      "# Commands\n\nEvery command and flag; [Conventions](conventions.md) has the rules that they "
      "share.\nThis page is the output of `warpix manual --markdown`, and `man warpix` says the same.\n");
  describeProgram(page);
  return page.text();
}

struct ManualStep : Step {
  Flag<bool> markdown = flags.toggle("--markdown", "As Markdown rather than roff");

  std::string answer(const RunSettings& /*settings*/) const override {
    if (!inputs.empty())
      throw UsageError("manual takes no inputs; for one command, see 'warpix COMMAND --help'");
    return *markdown ? markdownReference() : manualPage();
  }
};

}  // namespace

Command manualCommand() {
  return {
      .name = "manual",
      .summary = "Print the manual page",
      .usage = "[--markdown]",
      .examples = {"warpix manual >warpix.1", "warpix manual --markdown >commands.md"},
      .makeStep = stepOf<ManualStep>,
  };
}

}  // namespace warpix
