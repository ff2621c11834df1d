#include "core/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>
#include <system_error>

#include "core/cpu_quota.hpp"

namespace warpix {
namespace {

/// Counts the loops that have started or ended, in any pool. It is only a hint to look again.
alignas(64) std::atomic<unsigned> loopEvents = 0;

void relaxCore() {
#ifdef __x86_64__
  for (int i = 0; i < 4; ++i) __builtin_ia32_pause();
#endif
}

/// The pool's lock is held so briefly that trying again costs less than sleeping for it.
void lockAwake(std::unique_lock<std::mutex>& lock) {
  constexpr int kTries = 100;
  for (int i = 0; i < kTries; ++i, relaxCore()) {
    if (lock.try_lock()) return;
  }
  lock.lock();
}

/// Waking threads costs as much as a short loop, so after a loop they watch for the next a little while.
/// False if nothing happened.
bool watchForLoops(std::unique_lock<std::mutex>& lock) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point until = Clock::now() + std::chrono::microseconds(100);
  const unsigned seen = loopEvents;
  lock.unlock();
  while (loopEvents == seen && Clock::now() < until) relaxCore();
  lockAwake(lock);
  return loopEvents != seen;
}

}  // namespace

struct ThreadPool::Loop {
  const std::function<void(size_t)>& body;
  size_t count;
  bool ofWorkers;
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  int helpers = 0;

  void work() {
    try {
      for (size_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
  }
};

ThreadPool::ThreadPool(int size) : cores_(size) {
  const auto serve = [this] {
    std::unique_lock lock(mutex_);
    helpUntil(
        lock, [this] { return closing_; }, true);
  };
  try {
    for (int i = 1; i < size; ++i) threads_.emplace_back(serve);
  } catch (const std::system_error&) {
    // The system grants no more threads. Results do not depend on their number, so go on with fewer.
  }
}

ThreadPool::~ThreadPool() {
  {
    const std::lock_guard lock(mutex_);
    closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

int ThreadPool::usableCores() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : int(std::thread::hardware_concurrency());
  return std::max(std::min(cores, cpuQuota().value_or(cores)), 1);
}

void ThreadPool::forEach(size_t count, const std::function<void(size_t)>& body) { run({body, count, false}); }

void ThreadPool::runWorkers(size_t count, const std::function<void()>& work) {
  run({[&](size_t /*worker*/) { work(); }, count, true});
}

void ThreadPool::run(Loop&& loop) {
  if (loop.count <= 1 || threads_.empty()) {
    loop.work();
  } else {
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    lock.unlock();
    ++loopEvents;
    changed_.notify_all();
    loop.work();
    lockAwake(lock);
    std::erase(loops_, &loop);
    helpUntil(lock, [&] { return loop.helpers == 0; });
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::forRowBands(const ImageShape& shape, const std::function<void(int, int)>& body) {
  constexpr int kBandPixels = 1 << 16;
  const int rows = std::max(1, kBandPixels / std::max(1, shape.width));
  const int64_t bands = divideRoundingUp(shape.height, rows), shares = std::min<int64_t>(bands, size());
  // Each core starts on a share of its own, whose rows may still be in its cache from the last loop.
  struct alignas(64) Share {
    std::atomic<int> taken = 0;
  };
  std::vector<Share> progress(shares);
  forEach(shares, [&](size_t /*thread*/) {
    const int64_t own = std::max(sched_getcpu(), 0);
    for (int64_t turn = own; turn < own + shares; ++turn) {
      const int64_t share = turn % shares, first = share * bands / shares, end = (share + 1) * bands / shares;
      std::atomic<int>& taken = progress[share].taken;
      while (first + taken < end) {
        const int64_t band = first + taken++;
        if (band < end) body(int(band) * rows, int(std::min<int64_t>((band + 1) * rows, shape.height)));
      }
    }
  });
}

void ThreadPool::helpUntil(const std::function<bool()>& ready) {
  std::unique_lock lock(mutex_);
  helpUntil(lock, ready);
}

void ThreadPool::wake() {
  const std::lock_guard lock(mutex_);
  changed_.notify_all();
}

void ThreadPool::helpUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready,
                           bool idle) {
  for (bool alert = !idle; !ready();) {
    const auto open = std::find_if(loops_.begin(), loops_.end(), [&](const Loop* loop) {
      return (idle || !loop->ofWorkers) && loop->next < loop->count;
    });
    if (open == loops_.end()) {
      if (alert) {
        alert = watchForLoops(lock);
      } else {
        changed_.wait(lock);
      }
      continue;
    }
    Loop& loop = **open;
    ++loop.helpers;
    lock.unlock();
    loop.work();
    alert = true;
    lockAwake(lock);
    if (--loop.helpers != 0) continue;
    ++loopEvents;
    changed_.notify_all();
  }
}

}  // namespace warpix
