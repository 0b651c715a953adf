#include "core/side_by_side.h"

#include <algorithm>
#include <atomic>

namespace randlearn {

void side_by_side(Context& context, std::string_view stage, Index lanes, Index count,
                  const std::function<void(Context&, Index)>& task) {
  lanes = std::min(lanes, count);
  if (lanes <= 1) {
    for (Index i = 0; i < count; ++i) {
      std::optional<Context::Part> part;
      if (count > 1) part.emplace(context, stage, i, count);
      task(context, i);
    }
    return;
  }
  struct Stopped {};
  std::atomic<Index> next = 0;
  std::atomic<Index> done = 0;
  std::atomic<bool> stopping = false;
  context.pool().run(lanes, [&](Index /*lane*/, int worker) {
    Context share(context, lanes, [&, worker](std::string_view /*stage*/, double /*done*/) {
      if (stopping) throw Stopped();
      if (worker == 0)
        context.report(stage, static_cast<double>(done) / static_cast<double>(count));
    });
    try {
      for (Index i = next++; i < count; i = next++, ++done) task(share, i);
    } catch (const Stopped&) {
      return;  // the lane that failed has the reason
    } catch (...) {
      stopping = true;
      throw;
    }
  });
}

Index gpu_lanes(const Context& context, Index neurons) {
  return context.on_gpu() && neurons <= 4096 ? std::min(4, context.threads()) : 1;
}

}  // namespace randlearn
