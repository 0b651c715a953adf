#include "core/context.h"

#include <algorithm>

#include "core/machine.h"

namespace randlearn {
namespace {

// Negative counts follow scikit-learn: -1 is every core, -2 all but one.
int threads_of(const Options& options) {
  const auto* given = std::get_if<Index>(&options["n_jobs"]);
  const int jobs = given != nullptr ? static_cast<int>(*given) : -1;
  return jobs > 0 ? jobs : std::max(1, default_threads() + 1 + jobs);
}

}  // namespace

Context::Context(const Options& options, Monitor monitor)
    : pool_(threads_of(options)),
      monitor_(std::move(monitor)),
      on_gpu_(options["device"] == OptionValue("cuda")) {}

Context::Context(const Context& whole, Index count, Monitor monitor)
    : pool_(std::max(1, whole.threads() / static_cast<int>(count))),
      monitor_(std::move(monitor)),
      on_gpu_(whole.on_gpu_),
      capacity_{whole.capacity_.cache_bytes / count, whole.capacity_.fast_float64} {}

Context::Part::Part(Context& context, std::string_view stage, Index index, Index count)
    : context_(context), outermost_(!context.part_) {
  if (outermost_) context.part_ = {stage, static_cast<double>(index) / static_cast<double>(count)};
}

Context::Part::~Part() {
  if (outermost_) context_.part_.reset();
}

std::shared_ptr<void> Context::reserve_cache(Index bytes) {
  if (bytes > capacity_.cache_bytes) return nullptr;
  capacity_.cache_bytes -= bytes;
  return {this, [bytes](Context* self) { self->capacity_.cache_bytes += bytes; }};
}

}  // namespace randlearn
