#include "backend/cuda/lane.h"

#include <mutex>
#include <vector>

#include "backend/cuda/kernels.h"

namespace randlearn::cuda {
namespace {

constexpr Index kSlotBytes = Index{8} << 20;

// What a destroy call returns is dropped: nothing can be done about it, and a fault that persists
// is reported by the next call that is checked.
template <class Handle, class Create, class Destroy>
auto own(std::string_view call, Create create, Destroy destroy) {
  const OnCard on_card;
  Handle handle = nullptr;
  check(create(&handle), call);
  return std::shared_ptr<std::remove_pointer_t<Handle>>(
      handle, [destroy = std::move(destroy)](Handle owned) {
        const OnCard again;
        destroy(owned);
      });
}

auto new_stream() {
  const auto create = [](cudaStream_t* stream) {
    return cudaStreamCreateWithFlags(stream, cudaStreamNonBlocking);
  };
  return own<cudaStream_t>("cudaStreamCreateWithFlags", create, cudaStreamDestroy);
}

auto new_event() {
  const auto create = [](cudaEvent_t* event) {
    return cudaEventCreateWithFlags(event, cudaEventDisableTiming);
  };
  return own<cudaEvent_t>("cudaEventCreateWithFlags", create, cudaEventDestroy);
}

bool is_on_device(const void* pointer) {
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pointer), "cudaPointerGetAttributes");
  return attributes.type == cudaMemoryTypeDevice;
}

View<char> packed(const std::shared_ptr<void>& memory, View<const char> shape) {
  return {static_cast<char*>(memory.get()), shape.rows, shape.cols, shape.cols};
}

void copy_on_device(cudaStream_t stream, View<const char> from, View<char> to) {
  using Word = std::uint32_t;
  constexpr Index kSize = sizeof(Word);
  const View<const Word> source{reinterpret_cast<const Word*>(from.data), from.rows,
                                from.cols / kSize, from.stride / kSize};
  const View<Word> target{reinterpret_cast<Word*>(to.data), to.rows, to.cols / kSize,
                          to.stride / kSize};
  fill(stream, target, source);
}

// By default, a pool hands freed memory back at every synchronisation, and mapping it again takes
// tens of milliseconds a gigabyte. This one keeps it until it is trimmed.
auto new_memory_pool() {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location = {cudaMemLocationTypeDevice, kCard};
  const auto create = [&](cudaMemPool_t* pool) { return cudaMemPoolCreate(pool, &properties); };
  auto pool = own<cudaMemPool_t>("cudaMemPoolCreate", create, cudaMemPoolDestroy);
  std::uint64_t keep = UINT64_MAX;
  check(cudaMemPoolSetAttribute(pool.get(), cudaMemPoolAttrReleaseThreshold, &keep),
        "cudaMemPoolSetAttribute");
  return pool;
}

struct Shared {
  std::shared_ptr<std::remove_pointer_t<cudaMemPool_t>> memory = new_memory_pool();
  std::mutex mutex;
  std::vector<Lane*> idle;
  Index busy = 0;
};

Shared& shared() {
  static Shared& state =
      *new Shared();  // never destroyed, because CUDA may shut down first at exit
  return state;
}

}  // namespace

std::shared_ptr<Lane> Lane::acquire() {
  const auto release = [](Lane* lane) {
    const OnCard on_card;
    cudaStreamSynchronize(lane->stream());
    const std::scoped_lock lock(shared().mutex);
    shared().idle.push_back(lane);
    if (--shared().busy == 0) cudaMemPoolTrimTo(shared().memory.get(), 0);
  };
  const OnCard on_card;
  std::unique_lock lock(shared().mutex);
  if (shared().idle.empty()) shared().idle.push_back(new Lane());
  Lane* lane = shared().idle.back();
  shared().idle.pop_back();
  ++shared().busy;
  lock.unlock();
  return {lane, release};
}

Lane::Lane()
    : stream_(new_stream()),
      upload_stream_(new_stream()),
      blas_(own<cublasHandle_t>("cublasCreate", cublasCreate, cublasDestroy)),
      solver_(own<cusolverDnHandle_t>("cusolverDnCreate", cusolverDnCreate, cusolverDnDestroy)),
      params_(own<cusolverDnParams_t>("cusolverDnCreateParams", cusolverDnCreateParams,
                                      cusolverDnDestroyParams)) {
  check(cublasSetStream(blas(), stream()), "cublasSetStream");
  check(cusolverDnSetStream(solver(), stream()), "cusolverDnSetStream");
  for (Slot& slot : slots_) {
    slot = {
        own<void*>(
            "cudaMallocHost", [](void** memory) { return cudaMallocHost(memory, kSlotBytes); },
            cudaFreeHost),
        own<void*>(
            "cudaMalloc", [](void** memory) { return cudaMalloc(memory, kSlotBytes); }, cudaFree),
        new_event(), new_event()};
  }
}

void Lane::wait() const {
  const OnCard on_card;
  check(cudaStreamSynchronize(stream()), "cudaStreamSynchronize");
}

std::shared_ptr<void> Lane::allocate(std::size_t bytes) {
  const auto create = [&](void** memory) {
    return cudaMallocFromPoolAsync(memory, std::max<std::size_t>(bytes, 1), shared().memory.get(),
                                   stream());
  };
  return own<void*>("cudaMallocFromPoolAsync", create, [lane = shared_from_this()](void* memory) {
    cudaFreeAsync(memory, lane->stream());
  });
}

void Lane::copy(ThreadPool& pool, View<const char> from, View<char> to) {
  if (from.rows == 0 || from.cols == 0) return;
  const OnCard on_card;
  const bool from_device = is_on_device(from.data);
  if (from_device == is_on_device(to.data)) {
    return from_device ? copy_on_device(stream(), from, to) : copy_on_host(pool, from, to);
  }
  for (Index left = 0; left < from.cols; left += kSlotBytes) {
    const Index width = std::min(kSlotBytes, from.cols - left);
    for (Index top = 0; top < from.rows; top += kSlotBytes / width) {
      const Index rows = std::min(kSlotBytes / width, from.rows - top);
      (this->*(from_device ? &Lane::download : &Lane::upload))(
          pool, from.row_range(top, rows).col_range(left, width),
          to.row_range(top, rows).col_range(left, width));
    }
  }
}

// An event that has never been recorded counts as complete.
Lane::Slot& Lane::next_slot() {
  Slot& slot = slots_[turn_++ % slots_.size()];
  check(cudaEventSynchronize(slot.emptied.get()), "cudaEventSynchronize");
  return slot;
}

void Lane::upload(ThreadPool& pool, View<const char> from, View<char> to) {
  const Slot& slot = next_slot();
  copy_on_host(pool, from, packed(slot.pinned, from));
  check(cudaMemcpyAsync(slot.device.get(), slot.pinned.get(), from.rows * from.cols,
                        cudaMemcpyHostToDevice, upload_stream_.get()),
        "cudaMemcpyAsync");
  check(cudaEventRecord(slot.arrived.get(), upload_stream_.get()), "cudaEventRecord");
  check(cudaStreamWaitEvent(stream(), slot.arrived.get(), 0), "cudaStreamWaitEvent");
  copy_on_device(stream(), packed(slot.device, from), to);
  check(cudaEventRecord(slot.emptied.get(), stream()), "cudaEventRecord");
}

void Lane::download(ThreadPool& pool, View<const char> from, View<char> to) {
  const Slot& slot = next_slot();
  copy_on_device(stream(), from, packed(slot.device, from));
  check(cudaMemcpyAsync(slot.pinned.get(), slot.device.get(), from.rows * from.cols,
                        cudaMemcpyDeviceToHost, stream()),
        "cudaMemcpyAsync");
  wait();
  copy_on_host(pool, packed(slot.pinned, from), to);
}

}  // namespace randlearn::cuda
