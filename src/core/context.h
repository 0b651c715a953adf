#pragma once

#include <memory>
#include <optional>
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

  /// Takes `bytes` from the cache budget until the result is destroyed. Null if they do not fit.
  std::shared_ptr<void> reserve_cache(Index bytes);

 private:
  struct Progress {
    std::string_view stage;
    double done;
  };

  ThreadPool pool_;
  std::optional<Progress> part_;
  Monitor monitor_;
  Index cache_left_;
};

}  // namespace randlearn
