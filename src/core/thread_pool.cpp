#include "core/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <system_error>
#include <utility>

namespace randlearn {
namespace {

// Steps follow each other within microseconds, and waking a sleeping core takes tens of them. So
// a thread polls briefly before it sleeps, yielding in case the core has other work.
template <class Condition>
void poll_briefly(Condition ready) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(200);
  while (!ready() && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
}

}  // namespace

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    ++generation_;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void ThreadPool::run(Index count, const std::function<void(Index, int)>& task) {
  if (count <= 1 || threads_ == 1) {
    for (Index i = 0; i < count; ++i) task(i, 0);
    return;
  }
  start_workers(std::min<Index>(threads_, count) - 1);
  steer_workers();
  {
    const std::scoped_lock lock(mutex_);
    task_ = &task;
    count_ = count;
    next_ = 1;
    ++generation_;
  }
  posted_.notify_all();
  drain(0, 0);

  const auto idle = [this] { return busy_ == 0; };
  poll_briefly(idle);
  std::unique_lock lock(mutex_);
  finished_.wait(lock, idle);
  task_ = nullptr;
  if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
}

void ThreadPool::run_ranges(Index count, Index grain,
                            const std::function<void(Index, Index, int)>& task) {
  run(ceil_div(count, grain), [&](Index range, int worker) {
    task(range * grain, std::min(grain, count - range * grain), worker);
  });
}

void ThreadPool::start_workers(Index wanted) {
  try {
    while (std::ssize(workers_) < wanted) {
      workers_.emplace_back(&ThreadPool::serve, this, static_cast<int>(workers_.size()) + 1);
      avoided_core_ = -1;
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system allows no more threads. Those that there are take all the tasks.
  }
}

// In a virtual machine, Linux tends to start or wake a thread on its waker's core, and takes
// milliseconds to move it. So the workers may use every core but the caller's.
void ThreadPool::steer_workers() {
  const int core = sched_getcpu();
  if (core == std::exchange(avoided_core_, core)) return;
  cpu_set_t cores;
  if (core < 0 || sched_getaffinity(0, sizeof cores, &cores) != 0 || CPU_COUNT(&cores) < threads_) {
    return;
  }
  CPU_CLR(core, &cores);
  for (std::thread& worker : workers_) {
    pthread_setaffinity_np(worker.native_handle(), sizeof cores, &cores);
  }
}

void ThreadPool::serve(int worker) {
  Index seen = 0;
  const auto posted = [&] { return generation_ != seen; };
  for (;;) {
    poll_briefly(posted);
    std::unique_lock lock(mutex_);
    posted_.wait(lock, posted);
    if (stopping_) return;
    seen = generation_;
    if (task_ == nullptr) continue;
    ++busy_;
    lock.unlock();
    drain(next_++, worker);
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

void ThreadPool::drain(Index first, int worker) {
  for (Index i = first; i < count_; i = next_++) {
    try {
      (*task_)(i, worker);
    } catch (...) {
      next_ = count_;
      const std::scoped_lock lock(mutex_);
      if (!error_ || i < error_index_) {
        error_ = std::current_exception();
        error_index_ = i;
      }
    }
  }
}

void copy_on_host(ThreadPool& pool, View<const char> from, View<char> to) {
  if (from.cols == 0) return;
  pool.run_ranges(from.rows, 1 + (1 << 19) / (from.cols + 64),
                  [&](Index first, Index count, int /*worker*/) {
                    for (Index i = first; i < first + count; ++i) {
                      std::memcpy(to.row(i), from.row(i), from.cols);
                    }
                  });
}

}  // namespace randlearn
