#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "core/thread_pool.h"
#include "randlearn/options.h"
#include "randlearn/progress.h"

namespace randlearn {

struct Capacity {
  Index cache_bytes = 0;      ///< For features kept between passes.
  bool fast_float64 = false;  ///< Whether trying float32 first would gain nothing.
};

/// The resources of one call into the library: device, threads, cache budget and monitor.
class Context {
 public:
  explicit Context(const Options& options = {}, Monitor monitor = {});

  /// On the calling thread alone, and without a cache.
  static Context serial() { return Context(1); }

  /// One of `count` equal shares of the threads and the cache budget, for work side by side.
  Context(const Context& whole, Index count, Monitor monitor);

  [[nodiscard]] bool on_gpu() const { return on_gpu_; }
  ThreadPool& pool() { return pool_; }
  [[nodiscard]] int threads() const { return pool_.threads(); }

  /// Tells the monitor, which may throw to cancel. Only for the thread that made the context.
  void report(std::string_view stage, double done) const {
    if (monitor_) monitor_(part_ ? part_->stage : stage, part_ ? part_->done : done);
  }

  /// While it lives, all work is reported as step `index` of a larger stage.
  class Part {
   public:
    Part(Context& context, std::string_view stage, Index index, Index count);
    Part(const Part&) = delete;
    Part& operator=(const Part&) = delete;
    ~Part();

   private:
    Context& context_;
    bool outermost_;
  };

  /// What is left of it. A fit sets it at its start.
  Capacity& capacity() { return capacity_; }

  /// Takes `bytes` from the cache budget until the result is destroyed. Null if they do not fit.
  std::shared_ptr<void> reserve_cache(Index bytes);

 private:
  struct Progress {
    std::string_view stage;
    double done;
  };

  explicit Context(int threads) : pool_(threads), on_gpu_(false) {}

  ThreadPool pool_;
  std::optional<Progress> part_;
  Monitor monitor_;
  bool on_gpu_;
  Capacity capacity_;
};

}  // namespace randlearn
