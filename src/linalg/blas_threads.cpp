#include "linalg/blas_threads.h"

#include <pthread.h>

#include <algorithm>
#include <climits>
#include <condition_variable>
#include <cstdlib>
#include <memory>
#include <mutex>
#include <vector>

#include "linalg/fortran.h"

// Weak, because a system BLAS need not be OpenBLAS. Its threads are then left as they are.
extern "C" {
[[gnu::weak]] void RANDLEARN_SYMBOL(openblas_set_num_threads)(int);
[[gnu::weak]] int RANDLEARN_SYMBOL(openblas_get_num_threads)();
[[gnu::weak]] char* RANDLEARN_SYMBOL(openblas_get_config)();
[[gnu::weak]] char* RANDLEARN_SYMBOL(openblas_get_corename)();
}

namespace randlearn::linalg {
namespace {

bool is_openblas() { return RANDLEARN_SYMBOL(openblas_set_num_threads) != nullptr; }

int get_threads() { return is_openblas() ? RANDLEARN_SYMBOL(openblas_get_num_threads)() : 1; }

void set_threads(int threads) {
  if (is_openblas() && threads != get_threads()) {
    RANDLEARN_SYMBOL(openblas_set_num_threads)(threads);
  }
}

struct Sessions {
  std::mutex mutex;
  std::vector<std::thread::id> owners;  // of each session
  int outside_threads = 1;
  int callers = 0;
  std::condition_variable turn;
};

Sessions& sessions() {
  static Sessions state;
  // A forked child has none of its parent's other threads, and so none of their fits.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { state.mutex.lock(); }, [] { state.mutex.unlock(); },
                     [] {
                       state.owners.clear();
                       state.callers = 0;
                       std::construct_at(&state.turn);
                       state.mutex.unlock();
                     });
  return state;
}

}  // namespace

BlasSession::BlasSession() {
  Sessions& state = sessions();
  const std::scoped_lock lock(state.mutex);
  state.owners.push_back(owner_);
  if (state.owners.size() > 1) return;
  state.outside_threads = get_threads();
  set_threads(1);
}

BlasSession::~BlasSession() {
  Sessions& state = sessions();
  const std::scoped_lock lock(state.mutex);
  const auto own = std::ranges::find(state.owners, owner_);
  if (own == state.owners.end()) return;  // it began before a fork
  state.owners.erase(own);
  if (state.owners.empty()) set_threads(state.outside_threads);
}

BlasThreads::BlasThreads(int threads, double flops) {
  Sessions& state = sessions();
  const std::scoped_lock lock(state.mutex);
  const auto own = std::ranges::count(state.owners, std::this_thread::get_id());
  raised_ = own > 0 && own == std::ssize(state.owners) && threads > 1 && flops > 5e9;
  if (raised_) set_threads(threads);
}

BlasThreads::~BlasThreads() {
  const std::scoped_lock lock(sessions().mutex);
  if (raised_) set_threads(1);
}

// It has two buffers for each of MAX_THREADS, and its own threads may hold half of them.
int BlasCall::limit() {
  static const int most = [] {
    constexpr std::string_view kKey = "MAX_THREADS=";
    const std::string config = blas_library();
    const std::size_t at = config.find(kKey);
    if (at == std::string::npos) return INT_MAX;
    return std::max(1, static_cast<int>(std::strtol(&config[at + kKey.size()], nullptr, 10)));
  }();
  return most;
}

BlasCall::BlasCall() {
  Sessions& state = sessions();
  std::unique_lock lock(state.mutex);
  state.turn.wait(lock, [&] { return state.callers < limit(); });
  ++state.callers;
}

BlasCall::~BlasCall() {
  Sessions& state = sessions();
  const std::scoped_lock lock(state.mutex);
  --state.callers;
  state.turn.notify_one();
}

std::string blas_library() {
  return is_openblas() ? RANDLEARN_SYMBOL(openblas_get_config)() : "system BLAS";
}

std::string blas_kernel() {
  return is_openblas() ? RANDLEARN_SYMBOL(openblas_get_corename)() : "unknown";
}

}  // namespace randlearn::linalg
