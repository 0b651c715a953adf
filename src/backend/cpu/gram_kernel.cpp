#include "backend/cpu/gram_kernel.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/gram_kernel.cpp"
#include <hwy/foreach_target.h>
// The headers below are compiled again for each target.
#include <hwy/highway.h>

#include "backend/cpu/panels-inl.h"

HWY_BEFORE_NAMESPACE();
namespace randlearn::cpu::HWY_NAMESPACE {

constexpr Index kDepth = 768;  // rows at a time, so that a task's panels stay in the L2 cache

template <class T>
void pack(In<T> a, Index panel, T* HWY_RESTRICT out) {
  const Index first = panel * kPanel<T>;
  const Index count = std::min(kPanel<T>, a.cols - first);
  for (Index k = 0; k < a.rows; ++k, out += kPanel<T>) {
    if (count == kPanel<T>) {
      std::memcpy(out, a.row(k) + first, kPanel<T> * sizeof(T));
    } else {
      std::fill(std::copy_n(a.row(k) + first, count, out), out + kPanel<T>, T{0});
    }
  }
}

template <class T>
void gram(ThreadPool& pool, In<T> a, View<double> sum) {
  const Index step = ceil_div(a.rows, ceil_div(a.rows, kDepth));
  const Array<T> panels = Panels<T>::allocate(a.cols, step);
  for (Index first = 0; first < a.rows; first += step) {
    const In<T> rows = a.row_range(first, std::min(step, a.rows - first));
    pool.run_ranges(rows.rows, 32, [&](Index row, Index count, int /*worker*/) {
      for (Index panel = 0; panel < panels.rows; ++panel)
        pack<T>(rows.row_range(row, count), panel, panels.row(panel) + row * kPanel<T>);
    });
    add_product<Floats<T>, T>(pool, {panels, panels, rows.rows}, 1, 0, sum);
  }
}

auto gram_forms() { return std::pair(&gram<float>, &gram<double>); }

bool has_tiles_for(Index cols, int threads) {
  const Index side = cols / kSide;
  return HWY_ARCH_X86 && kLanes<double> >= 4 && side * (side + 1) / 2 >= Index{5} * threads;
}

}  // namespace randlearn::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace randlearn::cpu {

HWY_EXPORT(gram_forms);
HWY_EXPORT(has_tiles_for);

bool suits_gram_kernel(Index cols, int threads) {
  return HWY_DYNAMIC_DISPATCH(has_tiles_for)(cols, threads);
}

template <class T>
void add_gram(ThreadPool& pool, In<T> a, View<double> sum) {
  form_for<T>(HWY_DYNAMIC_DISPATCH(gram_forms)())(pool, a, sum);
}

template void add_gram<float>(ThreadPool&, In<float>, View<double>);
template void add_gram<double>(ThreadPool&, In<double>, View<double>);

}  // namespace randlearn::cpu
#endif
