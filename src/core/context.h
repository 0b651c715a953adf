#pragma once

#include <memory>
#include <string_view>

#include "core/thread_pool.h"
#include "randlearn/options.h"
#include "randlearn/progress.h"

namespace randlearn {

/// The resources of one call into the library: threads, the cache budget and the monitor.
class Context {
 public:
  explicit Context(const Options& options = {}, Monitor monitor = {});

  ThreadPool& pool() { return pool_; }
  [[nodiscard]] int threads() const { return pool_.threads(); }

  /// Tells the monitor, which may throw to cancel. Not for use inside a task of the pool.
  void report(std::string_view stage, double done) const {
    if (monitor_) monitor_(stage, done);
  }

  /// Takes `bytes` from the cache budget until the result is destroyed. Null if they do not fit.
  std::shared_ptr<void> reserve_cache(Index bytes);

 private:
  ThreadPool pool_;
  Monitor monitor_;
  Index cache_left_;
};

}  // namespace randlearn
