#pragma once

#include <functional>
#include <string_view>

#include "core/context.h"

namespace randlearn {

/// Calls `task(share, i)` for each `i` below `count`, starting them in order and `lanes` at a time,
/// each with its share of the context. If one throws, the others stop at their next report.
void side_by_side(Context& context, std::string_view stage, Index lanes, Index count,
                  const std::function<void(Context&, Index)>& task);

/// How many layers of this width a GPU should work on at once, so that each hides the others' work
/// on the host. It is 1 without a GPU.
Index gpu_lanes(const Context& context, Index neurons);

}  // namespace randlearn
