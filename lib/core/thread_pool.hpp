// One set of threads for both the files of a folder and the tiles of an image.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/core_semaphore.hpp"
#include "kernels/common/image_view.hpp"

namespace warpix {

/// Loops may nest. A thread with nothing of its own to do joins a loop that another thread has started,
/// so a folder runs one image per thread and a lone image runs on all of them.
class ThreadPool {
 public:
  /// `size` counts the calling thread.
  explicit ThreadPool(int size);
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// The cores that this process may use, given its affinity and its cgroup's quota.
  static int usableCores();

  int size() const { return int(threads_.size()) + 1; }

  /// Calls `body(0)` to `body(count - 1)` in any order, and waits. Rethrows the first exception.
  void forEach(size_t count, const std::function<void(size_t)>& body);

  /// Calls `work` on up to `count` threads, and waits. Unlike a loop's body it may block, so only idle
  /// threads take it: a thread that waits inside one job must not start another while it holds the first's
  /// memory.
  void runWorkers(size_t count, const std::function<void()>& work);

  /// For callers that add threads of their own.
  CoreSemaphore& cores() { return cores_; }

  /// Calls `body(begin, end)` for bands of rows that cover an image. The bands depend on its shape alone.
  void forRowBands(const ImageShape& shape, const std::function<void(int, int)>& body);

  /// Joins loops until `ready()`. That is called under the pool's lock, and again after each wake().
  void helpUntil(const std::function<bool()>& ready);
  void wake();

 private:
  struct Loop;

  void run(Loop&& loop);
  void helpUntil(std::unique_lock<std::mutex>& lock, const std::function<bool()>& ready, bool idle = false);

  CoreSemaphore cores_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Loop*> loops_;
  std::vector<std::thread> threads_;
  bool closing_ = false;
};

}  // namespace warpix
