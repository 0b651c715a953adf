#pragma once

// A stand-in for the CUDA runtime, cuBLAS and cuSOLVER, on the CPU. It finds the mistakes of host
// code: device memory faults unless queued work touches it, starts as NaN and is never reused, and
// queued work waits until something synchronises with it. Each thread starts on a second card, as
// if another library had chosen that, and must end there. It says nothing of a real GPU.

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

namespace emulator {

/// Aborts unless the calling thread has chosen the first card.
void require_card();

void enqueue(cudaStream_t stream, std::function<void()> work);

/// Whether the bytes lie within one live device allocation.
bool on_device(const void* start, std::size_t bytes);

}  // namespace emulator
