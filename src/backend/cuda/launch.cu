#include "backend/cuda/kernels.h"
#include "backend/cuda/status.h"

namespace randlearn::cuda {
namespace {

constexpr unsigned kThreads = 256;

// Threads run along a row, so that their reads and writes coalesce.
template <class Out, class Formula>
__global__ void __launch_bounds__(kThreads) fill_cells(View<Out> out, Formula formula) {
  const Index col = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (col >= out.cols) return;
  const Index step = Index{gridDim.y} * blockDim.y;
  for (Index row = Index{blockIdx.y} * blockDim.y + threadIdx.y; row < out.rows; row += step) {
    out(row, col) = static_cast<Out>(formula(row, col));
  }
}

}  // namespace

template <class Out, class Formula>
void launch(cudaStream_t stream, View<Out> out, const Formula& formula) {
  unsigned width = 1;
  while (width < 128 && width < out.cols) width *= 2;
  const dim3 block(width, kThreads / width);
  const Index across = ceil_div(out.cols, block.x);
  const Index down = std::min(ceil_div(out.rows, block.y), ceil_div(8192, across));
  const dim3 grid(static_cast<unsigned>(across), static_cast<unsigned>(down));
  fill_cells<<<grid, block, 0, stream>>>(out, formula);
  check(cudaGetLastError(), "a kernel launch");
}

RANDLEARN_LAUNCHES;

}  // namespace randlearn::cuda
