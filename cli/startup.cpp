// When it is loaded, OpenBLAS starts a thread for each core that the process may use, and they all
// spin for a tenth of a second, which is longer than many commands take. So the process has one
// core while its libraries load. OpenBLAS starts more threads when a factorisation is given them.

#ifdef RANDLEARN_SCIPY_OPENBLAS

#include <sched.h>

namespace {

cpu_set_t allowed;
bool narrowed = false;

void before_libraries() {
  const int core = sched_getcpu();
  if (core < 0 || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t one;
  CPU_ZERO(&one);
  CPU_SET(core, &one);
  narrowed = sched_setaffinity(0, sizeof one, &one) == 0;
}

[[gnu::section(".preinit_array"), gnu::used]] void (*const kHook)() = before_libraries;

[[gnu::constructor(101)]] void after_libraries() {
  if (narrowed) sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace

#endif
