#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <mutex>

#include "emulator.h"

struct CUstream_st {
  std::deque<std::function<void()>> queue;
  std::size_t done = 0;

  [[nodiscard]] std::size_t end() const { return done + queue.size(); }

  void run_to(std::size_t position) {
    for (; done < position; ++done) {
      queue.front()();
      queue.pop_front();
    }
  }
};

struct CUevent_st {
  cudaStream_t stream = nullptr;
  std::size_t position = 0;
};

namespace {

constexpr std::size_t kCapacity = std::size_t{1} << 30;
constexpr std::size_t kPage = 1 << 16;

std::recursive_mutex mutex;
std::map<char*, std::size_t, std::less<>> live;
std::size_t used = 0;
std::size_t downloaded = 0;

void require(bool condition, const char* fault) {
  if (condition) return;
  std::fprintf(stderr, "CUDA emulator: %s\n", fault);
  std::abort();
}

struct Card {
  int number = 1;

  ~Card() { require(number == 1, "a thread's card was not put back"); }
};

thread_local Card card;

cudaError_t wait_for(CUevent_st point) {
  emulator::require_card();
  const std::scoped_lock lock(mutex);
  if (point.stream == nullptr || point.stream->done >= point.position) return cudaSuccess;
  for (const auto& [start, bytes] : live) mprotect(start, bytes, PROT_READ | PROT_WRITE);
  point.stream->run_to(point.position);
  for (const auto& [start, bytes] : live) mprotect(start, bytes, PROT_NONE);
  return cudaSuccess;
}

}  // namespace

void emulator::require_card() { require(card.number == 0, "a call went to the wrong card"); }

// For tests, which find it by its name.
extern "C" [[gnu::visibility("default")]] std::size_t emulator_downloaded_bytes() {
  const std::scoped_lock lock(mutex);
  return downloaded;
}

void emulator::enqueue(cudaStream_t stream, std::function<void()> work) {
  require_card();
  const std::scoped_lock lock(mutex);
  stream->queue.push_back(std::move(work));
}

bool emulator::on_device(const void* start, std::size_t bytes) {
  const std::scoped_lock lock(mutex);
  const char* first = static_cast<const char*>(start);
  const auto after = live.upper_bound(first);
  return after != live.begin() &&
         first + bytes <= std::prev(after)->first + std::prev(after)->second;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cudaError_t cudaGetDevice(int* device) {
  *device = card.number;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  card.number = device;
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  emulator::require_card();
  const std::scoped_lock lock(mutex);
  if (bytes > kCapacity - used) return cudaErrorMemoryAllocation;
  *memory =
      mmap(nullptr, bytes + kPage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(*memory, bytes, MADV_HUGEPAGE);  // which are far quicker to protect
  std::memset(*memory, 0xFF, bytes);
  mprotect(*memory, bytes + kPage, PROT_NONE);
  live[static_cast<char*>(*memory)] = bytes;
  used += bytes;
  return cudaSuccess;
}

cudaError_t cudaFree(void* memory) {
  const std::scoped_lock lock(mutex);
  const std::size_t bytes = live.extract(static_cast<char*>(memory)).mapped();
  madvise(memory, bytes, MADV_DONTNEED);
  mprotect(memory, bytes, PROT_NONE);
  used -= bytes;
  return cudaSuccess;
}

// As the real one, it can reuse what the stream has been told to free.
cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  if (cudaMalloc(memory, bytes) == cudaSuccess) return cudaSuccess;
  cudaStreamSynchronize(stream);
  return cudaMalloc(memory, bytes);
}

cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  emulator::enqueue(stream, [memory] { cudaFree(memory); });
  return cudaSuccess;
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* /*pool*/, const cudaMemPoolProps* /*properties*/) {
  return cudaSuccess;
}
cudaError_t cudaMemPoolDestroy(cudaMemPool_t /*pool*/) { return cudaSuccess; }
cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*bytes*/) { return cudaSuccess; }
cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*name*/,
                                    void* /*value*/) {
  return cudaSuccess;
}

cudaError_t cudaMallocHost(void** memory, std::size_t bytes) {
  *memory = std::malloc(bytes);
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  if (!emulator::on_device(kind == cudaMemcpyHostToDevice ? to : from, bytes)) {
    return cudaErrorInvalidValue;
  }
  emulator::enqueue(stream, [=] {
    std::memcpy(to, from, bytes);
    if (kind == cudaMemcpyDeviceToHost) downloaded += bytes;
  });
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* pointer) {
  attributes->type =
      emulator::on_device(pointer, 1) ? cudaMemoryTypeDevice : cudaMemoryTypeUnregistered;
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  emulator::require_card();
  *stream = new CUstream_st();
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  delete stream;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return wait_for({stream, stream->end()}); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  emulator::enqueue(stream, [point = *event] { point.stream->run_to(point.position); });
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  emulator::require_card();
  *event = new CUevent_st();
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  *event = {stream, stream->end()};
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) { return wait_for(*event); }

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  emulator::require_card();
  const std::scoped_lock lock(mutex);
  *free = kCapacity - used;
  *total = kCapacity;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = attribute == cudaDevAttrComputeCapabilityMajor ? 8 : 64;  // a card with slow float64
  return cudaSuccess;
}

cudaError_t cudaGetLastError() { return cudaSuccess; }

const char* cudaGetErrorString(cudaError_t /*error*/) { return "an emulated error"; }

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
