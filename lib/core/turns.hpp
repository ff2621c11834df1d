// Keeping a set number of workers busy when some of them sleep.
#pragma once

#include <condition_variable>
#include <mutex>

namespace warpix {

/// A worker starts a piece of work only while fewer than `cores` are awake in theirs. One that wakes up goes
/// on at once, so nothing that a sleeper holds can be waited for in vain.
class Turns {
 public:
  explicit Turns(int cores) : free_(cores) {}

  /// One piece of work of the calling thread. The constructor waits for a core.
  class Turn {
   public:
    explicit Turn(Turns& turns);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn();

   private:
    Turns& turns_;
    Turns* outer_;
  };

  /// While it lives, the calling thread's core is free for another worker. Outside a turn, or within another
  /// Asleep, it does nothing.
  class Asleep {
   public:
    Asleep();
    Asleep(const Asleep&) = delete;
    Asleep& operator=(const Asleep&) = delete;
    ~Asleep();

   private:
    Turns* turns_;
  };

 private:
  void freeCore();

  std::mutex mutex_;
  std::condition_variable freed_;
  int free_;
};

}  // namespace warpix
