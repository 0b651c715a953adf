#pragma once

#include <array>
#include <memory>
#include <type_traits>

#include "backend/cuda/status.h"
#include "core/array.h"
#include "core/thread_pool.h"

namespace randlearn::cuda {

/// A stream of work on the GPU, with its library handles and its buffers for copies. One thread
/// uses it at a time. Calls return before the work is done, unless they bring a result back.
class Lane : public std::enable_shared_from_this<Lane> {
 public:
  /// Making a lane takes milliseconds, so one that is released waits for the next caller. Freed
  /// device memory is kept for reuse until no lane is held.
  static std::shared_ptr<Lane> acquire();

  [[nodiscard]] cudaStream_t stream() const { return stream_.get(); }
  [[nodiscard]] cublasHandle_t blas() const { return blas_.get(); }
  [[nodiscard]] cusolverDnHandle_t solver() const { return solver_.get(); }
  [[nodiscard]] cusolverDnParams_t solver_params() const { return params_.get(); }

  /// Returns once all the queued work is done.
  void wait() const;

  /// Device memory for work on this lane. It may be released while that work is still queued.
  std::shared_ptr<void> allocate(std::size_t bytes);

  template <class T>
  Array<T> allocate(Index rows, Index cols) {
    return {allocate(rows * cols * sizeof(T)), rows, cols, cols};
  }

  /// Either side may be on the host, and is free for other use on return. Rows are whole 32-bit
  /// words. An upload overlaps the work that is already queued.
  void copy(ThreadPool& pool, View<const char> from, View<char> to);

 private:
  template <class Handle>
  using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

  // Strided rows are packed into one of these for the trip.
  struct Slot {
    std::shared_ptr<void> pinned;
    std::shared_ptr<void> device;
    Owned<cudaEvent_t> arrived;
    Owned<cudaEvent_t> emptied;
  };

  Lane();
  Slot& next_slot();
  void upload(ThreadPool& pool, View<const char> from, View<char> to);
  void download(ThreadPool& pool, View<const char> from, View<char> to);

  Owned<cudaStream_t> stream_;
  Owned<cudaStream_t> upload_stream_;
  Owned<cublasHandle_t> blas_;
  Owned<cusolverDnHandle_t> solver_;
  Owned<cusolverDnParams_t> params_;
  std::array<Slot, 4> slots_;
  std::size_t turn_ = 0;
};

}  // namespace randlearn::cuda
