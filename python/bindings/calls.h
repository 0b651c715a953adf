#pragma once

// What the bindings of all parts of the library share.

#include "convert.h"
#include "core/clock.h"

namespace randlearn::python {

/// For work without the GIL. It takes the GIL now and then, so that signal handlers can raise.
inline Monitor interruptible(bool verbose) {
  constexpr std::chrono::milliseconds kInterval(50);
  return [bar = verbose ? progress_bar() : Monitor(), next = Clock::now() + kInterval, kInterval](
             std::string_view stage, double done) mutable {
    if (bar) bar(stage, done);
    if (Clock::now() < next) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next = Clock::now() + kInterval;
  };
}

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// Binds a class that has a file form, with `load`, `save` and pickling.
template <class Saved>
nb::class_<Saved> bind_saved(nb::module_& module, const char* name) {
  return nb::class_<Saved>(module, name)
      .def_static("load", [](const nb::bytes& path) { return Saved::load(path.c_str()); })
      .def("save", [](const Saved& saved, const nb::bytes& path) { saved.save(path.c_str()); })
      .def("__getstate__",
           [](const Saved& saved) {
             const std::string bytes = saved.to_bytes();
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Saved* saved, const nb::bytes& bytes) {
        new (saved) Saved(Saved::from_bytes({bytes.c_str(), bytes.size()}));
      });
}

void bind_fits(nb::module_& module);
void bind_projections(nb::module_& module);
void bind_reservoirs(nb::module_& module);

}  // namespace randlearn::python
