#pragma once

#include "model/model_state.h"

namespace randlearn {

template <class T>
Index scratch_size(const MemberKernels<T>& kernels) {
  Index most = 0;
  for (const MemberKernel<T>& kernel : kernels) most = std::max(most, kernel.scratch_size());
  return most;
}

/// The intercepts plus the members' outputs, for encoded rows, on the calling thread. `sums` is
/// scratch of the shape of `out`.
template <class T, class Inputs>
void sum_members(const ModelState& state, const MemberKernels<T>& kernels, const Inputs& x,
                 View<double> out, View<double> sums, std::span<float> scratch) {
  for (Index i = 0; i < out.rows; ++i) std::copy_n(state.intercepts.data(), out.cols, out.row(i));
  for (std::size_t m = 0; m < kernels.size(); ++m) {
    kernels[m].sums(x, sums, scratch);
    state.members[m].add_outputs(sums, out);
  }
}

}  // namespace randlearn
