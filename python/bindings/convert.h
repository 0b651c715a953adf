#pragma once

// Between the library's values and Python's.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "randlearn/model.h"

namespace randlearn::python {

namespace nb = nanobind;

using MatrixIn = nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

Matrix to_matrix(const MatrixIn& array);

/// Takes over the matrix's memory.
nb::object to_array(Matrix matrix);

/// Values are None, int, float, str, a 2-D float64 array, or a dict from str to float.
Options to_options(const nb::dict& values);
nb::object to_python(const OptionValue& value);
nb::dict to_python(const Options& options);

nb::dict to_python(const ModelInfo& info);

/// A message, with what a user of data frames can do in place of the options of a file.
nb::object message_of(std::string message);
nb::list to_python(const std::vector<std::string>& messages);

}  // namespace randlearn::python
