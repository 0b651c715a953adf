#pragma once

#include <cuda_runtime_api.h>

namespace randlearn::cuda {

/// All our work runs on the first card that `CUDA_VISIBLE_DEVICES` lists.
inline constexpr int kCard = 0;

/// CUDA acts on the calling thread's current card, which another library in the process may have
/// chosen and may rely on. This makes it ours, and puts the other back.
///
/// If the card cannot be chosen, the call that needs it fails and reports why.
class OnCard {
 public:
  OnCard() {
    if (cudaGetDevice(&before_) == cudaSuccess && before_ != kCard) cudaSetDevice(kCard);
  }
  OnCard(const OnCard&) = delete;
  OnCard& operator=(const OnCard&) = delete;
  ~OnCard() {
    if (before_ != kCard) cudaSetDevice(before_);
  }

 private:
  int before_ = kCard;
};

}  // namespace randlearn::cuda
