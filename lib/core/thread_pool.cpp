#include "core/thread_pool.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <system_error>

#include "core/cpu_quota.hpp"

namespace warpix {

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

void ThreadPool::helpUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready,
                           bool idle) {
  while (!ready()) {
    const auto open = std::find_if(loops_.begin(), loops_.end(), [&](const Loop* loop) {
      return (idle || !loop->ofWorkers) && loop->next < loop->count;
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
