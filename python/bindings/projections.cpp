#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "randlearn/randlearn.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

template <class T, std::size_t Dimensions>
using Contiguous = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

// A matrix, with the arrays that it borrows.
struct HeldRows {
  Rows rows;
  std::vector<nb::ndarray<nb::ro>> borrowed;
};

template <class T>
HeldRows dense(const Contiguous<const T, 2>& values) {
  return {DenseRows<T>{values.data(), static_cast<Index>(values.shape(0)),
                       static_cast<Index>(values.shape(1))},
          {nb::ndarray<nb::ro>(values)}};
}

template <class T>
HeldRows sparse(const Contiguous<const T, 1>& values,
                const Contiguous<const std::int32_t, 1>& columns,
                const Contiguous<const std::int64_t, 1>& starts, Index cols) {
  const auto rows = static_cast<Index>(starts.size()) - 1;
  if (rows < 0 || starts(rows) > static_cast<Index>(std::min(values.size(), columns.size()))) {
    throw DataError("the sparse matrix is damaged: its rows end past its entries");
  }
  return {SparseRows<T>{values.data(), columns.data(), starts.data(), rows, cols},
          {nb::ndarray<nb::ro>(values), nb::ndarray<nb::ro>(columns), nb::ndarray<nb::ro>(starts)}};
}

template <class T>
void transform(const Projection& projection, const HeldRows& held, const Contiguous<T, 2>& out,
               const Options& options) {
  projection.transform(held.rows, std::span(out.data(), out.size()), options, interruptible());
}

Projection fit_projection(const HeldRows& held, const Options& options,
                          const std::vector<std::string>& names) {
  return Projection::fit(held.rows, options, names, interruptible());
}

std::tuple<Matrix, std::vector<double>, Matrix> svd_of(const HeldRows& held,
                                                       const Options& options) {
  Svd svd = randomized_svd(held.rows, options, interruptible());
  return {std::move(svd.left), std::move(svd.values), std::move(svd.right)};
}

Matrix kernel_of(const Matrix& a, const Matrix& b, double sigma, bool normalize) {
  return arcsine_kernel(a, b, {sigma, normalize});
}

nb::dict describe(const Projection& projection) {
  const ProjectionInfo& info = projection.info();
  nb::dict report;
  report["rows"] = info.rows;
  report["pairs"] = info.distortion.pairs;
  report["max_distortion"] = info.distortion.largest;
  report["rms_distortion"] = info.distortion.rms;
  report["warnings"] = info.warnings;
  nb::dict fields;
  fields["inputs"] = info.inputs;
  fields["outputs"] = info.outputs;
  fields["names"] = info.names;
  fields["options"] = info.options;
  fields["report"] = report;
  return fields;
}

}  // namespace

void bind_projections(nb::module_& module) {
  nb::class_<HeldRows>(module, "Rows")
      .def_static("dense", dense<double>, "values"_a.noconvert())
      .def_static("dense", dense<float>, "values"_a.noconvert())
      .def_static("sparse", sparse<double>, "values"_a.noconvert(), "columns"_a, "starts"_a,
                  "cols"_a)
      .def_static("sparse", sparse<float>, "values"_a.noconvert(), "columns"_a, "starts"_a,
                  "cols"_a);
  bind_saved<Projection>(module, "Projection")
      .def_static("fit", fit_projection, kWithoutGil)
      .def("info", describe)
      .def("transform", transform<double>, "rows"_a, "out"_a.noconvert(), "options"_a, kWithoutGil)
      .def("transform", transform<float>, "rows"_a, "out"_a.noconvert(), "options"_a, kWithoutGil);
  module.def("randomized_svd", svd_of, kWithoutGil);
  module.def("arcsine_kernel", kernel_of, kWithoutGil);
}

}  // namespace randlearn::python
