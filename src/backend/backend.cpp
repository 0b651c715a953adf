#include "backend/backend.h"

#include <dlfcn.h>

#include "backend/cpu/cpu_backend.h"
#include "backend/plugin.h"
#include "core/fail.h"
#include "linalg/blas_threads.h"

namespace randlearn {
namespace {

struct Loaded {
  const Plugin* plugin = nullptr;
  std::string why_not;
};

// The plugin is opened only on request, so that everything else starts without NVIDIA's libraries.
Loaded load_cuda() {
#if RANDLEARN_HAS_CUDA
  void* library = dlopen("librandlearn_cuda.so", RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, "randlearn_plugin") : nullptr;
  if (symbol == nullptr) {
    return {nullptr, fmt::format("the CUDA libraries cannot be loaded ({})", dlerror())};
  }
  return {static_cast<const Plugin*>(symbol), {}};
#else
  return {nullptr, "this randlearn was built without nvcc"};
#endif
}

const Loaded& cuda() {
  static const Loaded loaded = load_cuda();
  return loaded;
}

// Throws unless there is a GPU to use.
const Plugin& working_cuda() {
  const auto& [plugin, why_absent] = cuda();
  const std::string why_not = plugin != nullptr ? plugin->probe().why_not : why_absent;
  if (plugin == nullptr || !why_not.empty()) {
    fail<DeviceError>("`device` is cuda, but {}; set it to cpu", why_not);
  }
  return *plugin;
}

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_backend(Context& context) {
  auto make = &cpu::make_backend<T>;
  if (context.on_gpu()) {
    const Plugin& plugin = working_cuda();
    make = form_for<T>(std::pair(plugin.make_float32, plugin.make_float64));
  }
  std::unique_ptr<Backend<T>> backend = make(context);
  backend->blas_session_ = std::make_shared<linalg::BlasSession>();
  return backend;
}

Capacity capacity_of(const Context& context) {
  return context.on_gpu() ? working_cuda().probe().capacity : Capacity{.cache_bytes = 512'000'000};
}

std::vector<std::string> available_devices() {
  std::vector<std::string> devices = {"cpu"};
  if (cuda().plugin != nullptr && cuda().plugin->probe().why_not.empty()) {
    devices.emplace_back("cuda");
  }
  return devices;
}

template std::unique_ptr<Backend<float>> make_backend(Context&);
template std::unique_ptr<Backend<double>> make_backend(Context&);

}  // namespace randlearn
