// Where the time goes, for --profile.
#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace warpix {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Sums times by name, from any thread.
class Profile {
 public:
  enum class Kind { Stage, Kernel };

  struct Entry {
    Kind kind;
    std::string name;
    size_t calls;
    double seconds;
  };

  void add(Kind kind, std::string_view name, double seconds);
  /// In the order of their first use.
  std::vector<Entry> entries() const;

 private:
  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
};

/// Adds its own lifetime to a profile, if there is one.
class ScopedTimer {
 public:
  ScopedTimer(Profile* profile, const char* name, Profile::Kind kind = Profile::Kind::Stage)
      : profile_(profile), name_(name), kind_(kind) {}
  ScopedTimer(const ScopedTimer&) = delete;
  ScopedTimer& operator=(const ScopedTimer&) = delete;
  ~ScopedTimer() {
    if (profile_ != nullptr) profile_->add(kind_, name_, stopwatch_.seconds());
  }

 private:
  Profile* profile_;
  const char* name_;
  Profile::Kind kind_;
  Stopwatch stopwatch_;
};

}  // namespace warpix
