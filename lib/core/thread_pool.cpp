#include "core/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <fstream>
#include <system_error>
#include <utility>

namespace warpix {
namespace {

/// How many loop bodies this thread is inside. It joins no loop of a lower depth: that could make it start
/// a second file while it holds the first one's memory.
thread_local int loopDepth = 0;

}  // namespace

struct ThreadPool::Loop {
  const std::function<void(size_t)>& body;
  size_t count;
  int depth;
  std::atomic<size_t> next = 0;
  std::atomic_flag failed;
  std::exception_ptr failure;
  int helpers = 0;

  void work() {
    const int outerDepth = std::exchange(loopDepth, depth + 1);
    try {
      for (size_t index = next++; index < count; index = next++) body(index);
    } catch (...) {
      next = count;
      if (!failed.test_and_set()) failure = std::current_exception();
    }
    loopDepth = outerDepth;
  }
};

ThreadPool::ThreadPool(int size) {
  try {
    for (int i = 1; i < size; ++i) threads_.emplace_back([this] { helpUntil([this] { return closing_; }); });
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
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                  : int(std::thread::hardware_concurrency());
  int64_t quota = 0;
  int64_t period = 0;
  if (std::ifstream("/sys/fs/cgroup/cpu.max") >> quota >> period && period > 0) {
    cores = int(std::min<int64_t>(cores, divideRoundingUp(quota, period)));
  }
  return std::max(cores, 1);
}

void ThreadPool::forEach(size_t count, const std::function<void(size_t)>& body) {
  Loop loop{body, count, loopDepth};
  if (count <= 1 || threads_.empty()) {
    loop.work();
  } else {
    std::unique_lock lock(mutex_);
    loops_.push_back(&loop);
    lock.unlock();
    changed_.notify_all();
    loop.work();
    lock.lock();
    std::erase(loops_, &loop);
    helpUntil(lock, [&] { return loop.helpers == 0; });
  }
  if (loop.failure) std::rethrow_exception(loop.failure);
}

void ThreadPool::forRowBands(const ImageShape& shape, const std::function<void(int, int)>& body) {
  constexpr int kBandPixels = 1 << 16;
  const int rows = std::max(1, kBandPixels / std::max(1, shape.width));
  forEach(divideRoundingUp(shape.height, rows), [&](size_t band) {
    const int begin = int(band) * rows;
    body(begin, std::min(begin + rows, shape.height));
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

void ThreadPool::helpUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready) {
  while (!ready()) {
    const auto open = std::find_if(loops_.begin(), loops_.end(), [](const Loop* loop) {
      return loop->depth >= loopDepth && loop->next < loop->count;
    });
    if (open == loops_.end()) {
      changed_.wait(lock);
      continue;
    }
    Loop& loop = **open;
    ++loop.helpers;
    lock.unlock();
    loop.work();
    lock.lock();
    if (--loop.helpers == 0) changed_.notify_all();
  }
}

}  // namespace warpix
