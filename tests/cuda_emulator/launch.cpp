#include "backend/cuda/kernels.h"
#include "core/fail.h"
#include "emulator.h"

namespace randlearn::cuda {

// Backwards, so that a formula which reads an earlier cell of its output does not pass by luck.
template <class Out, class Formula>
void launch(cudaStream_t stream, View<Out> out, const Formula& formula) {
  if (!emulator::on_device(out.data, ((out.rows - 1) * out.stride + out.cols) * sizeof(Out))) {
    fail<DeviceError>("a kernel writes outside device memory");
  }
  emulator::enqueue(stream, [out, formula] {
    for (Index row = out.rows - 1; row >= 0; --row) {
      for (Index col = out.cols - 1; col >= 0; --col) {
        out(row, col) = static_cast<Out>(formula(row, col));
      }
    }
  });
}

RANDLEARN_LAUNCHES;

}  // namespace randlearn::cuda
