#pragma once

// What the bindings of all parts of the library share.

#include "convert.h"
#include "core/clock.h"
#include "core/progress_bar.h"

namespace randlearn::python {

/// On Python's standard error, which in a notebook is not that of the process.
inline void show(const std::string& text) {
  const nb::gil_scoped_acquire gil;
  const nb::object stream = nb::module_::import_("sys").attr("stderr");
  if (stream.is_none()) return;
  stream.attr("write")(text.c_str());
  stream.attr("flush")();
}

/// For work without the GIL. It takes the GIL now and then, so that signal handlers can raise.
inline Monitor interruptible(bool verbose = false) {
  constexpr std::chrono::milliseconds kInterval(50);
  return [bar = verbose ? progress_bar(show) : Monitor(), next = Clock::now() + kInterval,
          kInterval](std::string_view stage, double done) mutable {
    if (bar) bar(stage, done);
    if (Clock::now() < next) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    next = Clock::now() + kInterval;
  };
}

/// For a bound function whose arguments and result are no Python objects.
inline constexpr nb::call_guard<nb::gil_scoped_release> kWithoutGil;

template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

inline std::string_view bytes_in(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }
inline nb::bytes bytes_of(const std::string& text) { return nb::bytes(text.data(), text.size()); }

/// Binds a class that has a file form, with `save` and pickling.
template <class Saved>
nb::class_<Saved> bind_saved(nb::module_& module, const char* name) {
  return nb::class_<Saved>(module, name)

      .def("save", [](const Saved& saved, const nb::bytes& path) { saved.save(path.c_str()); })
      .def("__getstate__", [](const Saved& saved) { return bytes_of(saved.to_bytes()); })
      .def("__setstate__", [](Saved* saved, const nb::bytes& bytes) {
        new (saved) Saved(Saved::from_bytes(bytes_in(bytes)));
      });
}

void bind_export(nb::module_& module);
void bind_files(nb::module_& module);
void bind_fits(nb::module_& module);
void bind_forecasts(nb::module_& module);
void bind_projections(nb::module_& module);
void bind_reservoirs(nb::module_& module);

}  // namespace randlearn::python
