#pragma once

#include <atomic>
#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "core/array.h"

namespace randlearn {

/// Threads for one call into the library. They start on first need and end with the pool, so none
/// exists at a `fork` between calls, and concurrent fits share nothing.
class ThreadPool {
 public:
  /// `threads` counts the caller.
  explicit ThreadPool(int threads) : threads_(threads) {}
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  [[nodiscard]] int threads() const { return threads_; }

  /// Calls `task(index, worker)` for each index below `count`; `worker` is below `threads()` and
  /// selects scratch memory. The caller is worker 0, and takes index 0.
  /// If tasks throw, the exception of the lowest index is rethrown.
  void run(Index count, const std::function<void(Index, int)>& task);

  /// Calls `task(first, length, worker)` for consecutive ranges of at most `grain` that cover
  /// `count`.
  void run_ranges(Index count, Index grain, const std::function<void(Index, Index, int)>& task);

 private:
  void start_workers(Index wanted);
  void steer_workers();
  void serve(int worker);
  void drain(Index first, int worker);

  int threads_;
  std::vector<std::thread> workers_;
  int avoided_core_ = -1;
  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  const std::function<void(Index, int)>* task_ = nullptr;  // set while workers may join in
  Index count_ = 0;
  std::atomic<Index> next_ = 0;
  std::atomic<Index> generation_ = 0;
  std::atomic<int> busy_ = 0;
  bool stopping_ = false;
  std::exception_ptr error_;
  Index error_index_ = 0;
};

/// Copies bytes between strided host matrices of one shape.
void copy_on_host(ThreadPool& pool, View<const char> from, View<char> to);

}  // namespace randlearn
