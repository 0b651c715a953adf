#include "core/array.h"

#include <malloc.h>
#include <sys/mman.h>

#include <mutex>
#include <new>

#include "core/machine.h"

namespace randlearn {
namespace {

constexpr std::size_t kHugePage = std::size_t{2} << 20;

// Mapped directly, with one more page so that its start can be aligned to one.
struct Mapping {
  void* base;
  void* start;
  std::size_t length;

  static Mapping make(std::size_t length) {
    std::size_t space = length + kHugePage;
    void* base = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) throw std::bad_alloc();  // NOLINT(performance-no-int-to-ptr)
    void* start = base;
    std::align(kHugePage, length, start, space);
    madvise(start, length, MADV_HUGEPAGE);
    return {base, start, length};
  }

  void release() const { munmap(base, length + kHugePage); }
};

// The latest blocks to be freed, up to a fixed total. Fresh pages can cost a fifth of a small fit,
// and fits tend to come in runs. The lock is only ever tried, so a fork cannot leave it in the way.
class Spares {
 public:
  Spares() { blocks_.reserve(kMostBytes / kHugePage + 1); }

  Mapping take(std::size_t length) {
    if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) {
      const auto found = std::find_if(blocks_.rbegin(), blocks_.rend(), [&](const Mapping& block) {
        return block.length >= length && block.length <= length + length / 2;
      });
      if (found != blocks_.rend()) return remove(std::prev(found.base()));
    }
    return Mapping::make(length);
  }

  void give(const Mapping& block) {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    if (!lock || block.length > kMostBytes / 4) return block.release();
    blocks_.push_back(block);
    bytes_ += block.length;
    while (bytes_ > kMostBytes) remove(blocks_.begin()).release();
  }

  void clear() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    while (lock && !blocks_.empty()) remove(blocks_.begin()).release();
  }

 private:
  static constexpr std::size_t kMostBytes = std::size_t{96} << 20;

  Mapping remove(std::vector<Mapping>::iterator position) {
    const Mapping block = *position;
    blocks_.erase(position);
    bytes_ -= block.length;
    return block;
  }

  std::mutex mutex_;
  std::vector<Mapping> blocks_;
  std::size_t bytes_ = 0;
};

// Never destroyed, since a static model may outlive it.
Spares& all_spares() {
  static Spares& spares = *new Spares();
  return spares;
}

}  // namespace

void release_free_memory() {
  all_spares().clear();
#ifdef __GLIBC__
  malloc_trim(0);
#endif
}

void prefer_huge_pages(void* start, std::size_t bytes) {
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
}

std::shared_ptr<void> allocate_host(std::size_t bytes) {
  if (bytes < kHugePage / 2) {
    static constexpr std::align_val_t kCacheLine{64};
    return {::operator new(bytes, kCacheLine), [](void* p) { ::operator delete(p, kCacheLine); }};
  }
  const Mapping block = all_spares().take(round_up(static_cast<Index>(bytes), kHugePage));
  return {block.start, [block](void* /*start*/) { all_spares().give(block); }};
}

}  // namespace randlearn
