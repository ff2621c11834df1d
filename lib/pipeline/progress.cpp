#include "pipeline/progress.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "pipeline/process.hpp"

namespace warpix {
namespace {

constexpr size_t kPrintedWarningsOfAKind = 5;

std::string clockTime(double seconds) {
  const auto whole = int64_t(std::ceil(std::min(seconds, 1e9)));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

int terminalColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

}  // namespace

std::string progressLine(size_t done, std::optional<size_t> total, double perSecond, int columns) {
  if (!total) return fmt::format("{}  {:.1f}/s", done, perSecond).substr(0, columns);
  const std::string left = perSecond > 0 ? clockTime(double(*total - done) / perSecond) : "?";
  const std::string figures = fmt::format("{}/{}  {:.1f}/s  {} left", done, *total, perSecond, left);
  const size_t cells = std::clamp(columns - int(figures.size()) - 3, 0, 30);
  const std::string filled(cells * done / *total, '#');
  return (cells < 5 ? figures : fmt::format("[{:<{}}] {}", filled, cells, figures)).substr(0, columns);
}

Progress::Progress(std::optional<size_t> total, bool quiet)
    : total_(total), quiet_(quiet), drawsBar_(!quiet && isatty(STDERR_FILENO) != 0) {}

void Progress::count(Status status) {
  ++done_;
  ++counts_.at(size_t(status));
  const double now = stopwatch_.seconds();
  if (!drawsBar_ || (barShown_ && now - lastDrawn_ < 0.1)) return;
  // Skipped inputs cost nothing, and would promise too early an end.
  const double perSecond = double(done_ - counts_[size_t(Status::Skipped)]) / now;
  std::fputs(("\r" + progressLine(done_, total_, perSecond, terminalColumns() - 1) + "\x1b[K").c_str(),
             stderr);
  barShown_ = true;
  lastDrawn_ = now;
}

void Progress::warn(std::string_view file, const Warning& warning) {
  WarningCount& seen = warnings_[warning.kind];
  if ((warning.once && seen.count != 0) || ++seen.count > kPrintedWarningsOfAKind) return;
  seen.lastPrinted = warning.text;
  hideBar();
  printProblem(warning.once ? "warning: " + warning.text
                            : fmt::format("{}: warning: {}", file, warning.text));
}

void Progress::hideBar() {
  if (std::exchange(barShown_, false)) std::fputs("\r\x1b[K", stderr);
}

void Progress::printSummary(const std::string& device, double seconds, std::string_view remark) {
  hideBar();
  for (const auto& [kind, seen] : warnings_) {
    if (seen.count > kPrintedWarningsOfAKind)
      printProblem(fmt::format("warning: {} more like this: {}", seen.count - kPrintedWarningsOfAKind,
                               seen.lastPrinted));
  }
  if (quiet_ && !remark.empty()) printProblem(remark);
  if (quiet_) return;
  constexpr std::array kWords = {"ok", "skipped", "differing", "without a model", "failed"};
  std::string summary = fmt::format("{} ok", counts_[0]);
  for (size_t i = 1; i < counts_.size(); ++i) {
    if (counts_[i] != 0) summary += fmt::format(", {} {}", counts_[i], kWords[i]);
  }
  if (total_ && *total_ > done_) summary += fmt::format(", {} not tried", *total_ - done_);
  std::fputs(fmt::format("{} in {:.2f} s ({:.1f}/s, {}){}{}\n", summary, seconds, double(done_) / seconds,
                         device, remark.empty() ? "" : "; ", remark)
                 .c_str(),
             stderr);
}

int Progress::exitCode() const {
  if (counts_[size_t(Status::Error)] != 0) return kExitFailure;
  return counts_[size_t(Status::Differs)] + counts_[size_t(Status::NoModel)] != 0 ? kExitNegative : kExitOk;
}

void printProfile(const Profile& profile, const std::string& device) {
  std::string text = fmt::format("device: {}\n{:<32} {:>8} {:>12} {:>12}\n", device, "summed over threads",
                                 "calls", "total ms", "each ms");
  for (const Profile::Kind kind : {Profile::Kind::Stage, Profile::Kind::Kernel}) {
    for (const Profile::Entry& entry : profile.entries()) {
      if (entry.kind != kind) continue;
      text += fmt::format("{:<7}{:<25} {:>8} {:>12.3f} {:>12.3f}\n",
                          kind == Profile::Kind::Stage ? "stage" : "kernel", entry.name, entry.calls,
                          entry.seconds * 1e3, entry.seconds * 1e3 / double(entry.calls));
    }
  }
  std::fputs(text.c_str(), stderr);
}

}  // namespace warpix
