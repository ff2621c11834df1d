// Telling when a device has fallen behind, so that a core is better used for the work itself.
#pragma once

#include <list>
#include <mutex>

#include "core/profile.hpp"

namespace warpix {

/// The jobs that are on their way through a device. Any thread may use it.
class Backlog {
 public:
  /// One job, while it lives.
  class Entry {
   public:
    explicit Entry(Backlog& backlog) : backlog_(backlog) {
      const std::lock_guard lock(backlog.mutex_);
      age_ = backlog.ages_.emplace(backlog.ages_.end());
    }
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry() {
      const std::lock_guard lock(backlog_.mutex_);
      backlog_.ages_.erase(age_);
    }

   private:
    Backlog& backlog_;
    std::list<Stopwatch>::iterator age_;
  };

  /// Whether there are this many jobs, or one that has taken longer than `seconds`.
  bool reaches(size_t jobs, double seconds) const {
    const std::lock_guard lock(mutex_);
    return ages_.size() >= jobs || (!ages_.empty() && ages_.front().seconds() > seconds);
  }

 private:
  mutable std::mutex mutex_;
  /// Oldest first.
  std::list<Stopwatch> ages_;
};

}  // namespace warpix
