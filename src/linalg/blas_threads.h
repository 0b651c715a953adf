#pragma once

// BLAS's thread count belongs to the whole process, so it is managed here for all fits together.

#include <string>
#include <thread>

namespace randlearn::linalg {

/// Held for the length of a fit. BLAS stays on one thread, so that ours can each call it, and gets
/// its old count back when the last fit ends.
class BlasSession {
 public:
  BlasSession();
  BlasSession(const BlasSession&) = delete;
  BlasSession& operator=(const BlasSession&) = delete;
  ~BlasSession();

 private:
  std::thread::id owner_ = std::this_thread::get_id();  // whose sessions are all one fit
};

/// Lends BLAS the threads for one factorisation, if no other fit is running and the work is long
/// enough: once woken, they spin for a tenth of a second, and slow ours down.
class BlasThreads {
 public:
  BlasThreads(int threads, double flops);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  bool raised_ = false;
};

/// Held for the length of each call. OpenBLAS has work buffers for a fixed number of callers, so
/// any more wait their turn.
class BlasCall {
 public:
  BlasCall();
  BlasCall(const BlasCall&) = delete;
  BlasCall& operator=(const BlasCall&) = delete;
  ~BlasCall();

  /// The most that can be held at once, in the whole process.
  static int limit();
};

std::string blas_library();
std::string blas_kernel();

}  // namespace randlearn::linalg
