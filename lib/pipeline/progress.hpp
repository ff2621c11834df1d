// What a run tells its user on stderr.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include "core/profile.hpp"
#include "formats/data/record.hpp"

namespace warpix {

/// One thread at a time.
class Progress {
 public:
  /// `total` is unknown for a stream of frames.
  Progress(std::optional<size_t> total, bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { hideBar(); }

  /// Counts one input, and redraws the bar on a terminal.
  void count(Status status);
  /// Prints the first few of a kind. The summary counts the rest.
  void warn(std::string_view file, const Warning& warning);
  /// Call it before anything else is printed.
  void hideBar();
  /// `seconds` are those of the whole run, which may have had passes before this one.
  void printSummary(const std::string& device, double seconds, std::string_view remark);

  size_t done() const { return done_; }
  int exitCode() const;

 private:
  std::optional<size_t> total_;
  bool quiet_;
  bool drawsBar_;
  bool barShown_ = false;
  Stopwatch stopwatch_;
  double lastDrawn_ = 0;
  size_t done_ = 0;
  std::array<size_t, 5> counts_ = {};
  struct WarningCount {
    size_t count = 0;
    std::string lastPrinted;
  };
  std::map<std::string_view, WarningCount> warnings_;
};

/// Such as "[####      ] 120/300  45.1/s  0:04 left", in at most `columns` characters.
std::string progressLine(size_t done, std::optional<size_t> total, double perSecond, int columns);

void printProfile(const Profile& profile, const std::string& device);

}  // namespace warpix
