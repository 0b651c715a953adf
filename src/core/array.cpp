#include "core/array.h"

#include <sys/mman.h>

#include <cstdint>
#include <new>

namespace randlearn {

std::shared_ptr<void> allocate_host(std::size_t bytes) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (bytes < kHugePage / 2) {
    static constexpr std::align_val_t kCacheLine{64};
    return {::operator new(bytes, kCacheLine), [](void* p) { ::operator delete(p, kCacheLine); }};
  }
  // Mapped directly, so that the memory goes back to the system when the fit ends.
  const std::size_t length = round_up(static_cast<Index>(bytes), kHugePage);
  const std::size_t mapped = length + kHugePage;
  void* base = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (base == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
  void* start = base;
  std::size_t space = mapped;
  std::align(kHugePage, length, start, space);
  madvise(start, length, MADV_HUGEPAGE);
  return {start, [base, mapped](void* /*start*/) { munmap(base, mapped); }};
}

}  // namespace randlearn
