#pragma once

// Between the library's values and Python's.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <exception>
#include <nlohmann/json_fwd.hpp>

#include "randlearn/fit.h"

namespace randlearn::python {

namespace nb = nanobind;

/// Of a 2-D float64 array; of a dict whose values are None, int, float, str, such an array or a
/// dict from str to float; of a `Columns`; and of a `Data`.
void from_python(nb::handle value, Matrix& matrix);
void from_python(nb::handle value, Options& options);
void from_python(nb::handle value, Table& table);
void from_python(nb::handle value, Dataset& data);

/// Arrays. The first takes over the matrix's memory.
nb::object to_python(Matrix matrix);
nb::object to_python(const Table& numbers);

nb::object to_python(const OptionValue& value);
nb::dict to_python(const Options& options);
nb::object to_python(const nlohmann::ordered_json& report);
nb::dict to_python(const ModelInfo& info);

/// A message may have a file's name, which need not be UTF-8.
nb::object text_of(const std::string& message);
nb::list to_python(const std::vector<std::string>& messages);

/// Lets a bound function take and return the library's own type. A caster may not throw, so a
/// refusal waits until the value is used.
template <class T>
struct Caster {
  using Value = T;
  template <class>
  using Cast = const T&;
  static constexpr auto Name = nb::detail::const_name("object");

  bool from_python(nb::handle given, auto /*flags*/, auto* /*cleanup*/) noexcept {
    try {
      python::from_python(given, value);
    } catch (...) {
      refusal = std::current_exception();
    }
    return true;
  }

  template <class Result>
  static nb::handle from_cpp(Result&& result, auto /*policy*/, auto /*cleanup*/) {
    return to_python(std::forward<Result>(result)).release();
  }

  explicit operator const T&() const {
    if (refusal) std::rethrow_exception(refusal);
    return value;
  }

  T value;
  std::exception_ptr refusal;
};

template <class T>
concept Converted = std::same_as<T, Matrix> || std::same_as<T, Options> || std::same_as<T, Table> ||
    std::same_as<T, Dataset>;

}  // namespace randlearn::python

template <randlearn::python::Converted T>
struct nanobind::detail::type_caster<T> : randlearn::python::Caster<T> {};
