#include <cmath>
#include <numeric>

#include "linalg/blas.h"
#include "linalg/factor.h"
#include "readout/spectrum.h"

// A reflection of the rows turns the design's column of ones into the first axis. Row 0 then holds
// the means, and the other rows are the centred problem, without the null direction that
// subtracting means would leave.

namespace randlearn {
namespace {

constexpr Index kColumnsInTask = 512;  // whose rows then stay in the cache

class Reflection {
 public:
  explicit Reflection(const Problem::Facts& facts) : length_(std::sqrt(facts.rows)) {
    for (Index i = 0; i < facts.rows; ++i) normal_.push_back(std::sqrt(facts.weight(i)));
    normal_[0] += length_;
  }

  template <class T>
  void apply(View<T> a) const {
    std::vector<double> along(a.cols);
    for (Index i = 0; i < a.rows; ++i) {
      for (Index j = 0; j < a.cols; ++j) along[j] += normal_[i] * a(i, j);
    }
    for (Index i = 0; i < a.rows; ++i) {
      const double factor = normal_[i] / (length_ * normal_[0]);
      for (Index j = 0; j < a.cols; ++j) a(i, j) = static_cast<T>(a(i, j) - factor * along[j]);
    }
  }

 private:
  double length_;
  std::vector<double> normal_;
};

template <class T>
struct Centred {
  Centred(Backend<T>& backend, const Problem& problem)
      : reflection(problem.facts()),
        all(problem.facts().rows, problem.facts().features() + 1 + problem.facts().outputs()) {
    problem.design(backend, {})->for_each("summing", [&](Index first, In<T> block) {
      backend.template copy<T>(block, all.row_range(first, block.rows));
    });
    backend.context().pool().run_ranges(all.cols, kColumnsInTask,
                                        [&](Index first, Index some, int /*worker*/) {
                                          reflection.apply<T>(all.col_range(first, some));
                                        });
    const Index count = problem.facts().features();
    features = all.row_range(1, all.rows - 1).col_range(0, count);
    targets = all.row_range(1, all.rows - 1).col_range(count + 1, problem.facts().outputs());
  }

  Reflection reflection;
  Array<T> all;
  View<T> features;
  View<T> targets;
};

// `vectors` has the left singular vectors of the centred features, one in each row.
template <class T>
void set_vectors(Spectrum<T>& spectrum, Backend<T>& backend, const Centred<T>& centred,
                 In<T> vectors) {
  const Index features = centred.features.cols;
  const Index outputs = centred.targets.cols;
  const Index rank = vectors.rows;
  const auto mean = [&](Index col) {
    return static_cast<double>(centred.all(0, col)) / centred.all(0, features);
  };
  for (Index j = 0; j < features; ++j) spectrum.centre.features.push_back(mean(j));
  const Array<T> loads(rank, outputs);
  linalg::multiply<T>(vectors, centred.targets, loads);
  spectrum.loads = Matrix(outputs, rank);
  transpose(loads, view_of(spectrum.loads));
  for (Index k = 0; k < outputs; ++k) {
    const auto row = spectrum.loads.row(k);
    spectrum.centre.targets.push_back(mean(features + 1 + k));
    spectrum.centre.target_squares.push_back(
        std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
  }

  // The dual form does not read the columns of ones and targets.
  auto rows = std::make_shared<Array<T>>(Array<T>::zeros(rank + 1, rank + 1 + outputs));
  transpose(vectors, rows->row_range(1, rank).col_range(0, rank));
  centred.reflection.template apply<T>(rows->col_range(0, rank));
  spectrum.coordinates = std::make_shared<Design<T>>(
      backend, typename Design<T>::Shape{rank + 1, rank, outputs, rank + 1},
      [&backend, rows](Index /*first*/, View<T> out) { backend.template copy<T>(*rows, out); });
  spectrum.coordinates->keep_blocks();
}

}  // namespace

template <class T>
std::optional<Spectrum<T>> kernel_spectrum(Backend<T>& backend, const Attempt& attempt) {
  const auto centred = std::make_shared<Centred<T>>(backend, attempt.problem);
  const Index rank = centred->features.rows;
  Array<T> columns(centred->features.cols, rank);
  backend.context().pool().run_ranges(
      columns.rows, kColumnsInTask, [&](Index first, Index some, int /*worker*/) {
        transpose(centred->features.col_range(first, some), columns.row_range(first, some));
      });
  columns = backend.from_host(std::move(columns));
  Array<double> kernel = backend.template allocate<double>(rank, rank);
  backend.accumulate(columns, columns, kernel, false);
  columns = {};
  kernel = backend.to_host(std::move(kernel));

  Spectrum<T> spectrum{{.solver = "dual-eigen", .dual = true}};
  double norm = symmetric_norm(kernel);
  spectrum.floor = gram_floor<T>(attempt.problem.facts(), norm);
  if (!std::isfinite(spectrum.floor)) return std::nullopt;
  norm = std::max(norm, spectrum.floor);
  const Array<T> scaled(rank, rank);
  for (Index i = 0; i < rank; ++i) {
    for (Index j = 0; j <= i; ++j) scaled(i, j) = static_cast<T>(kernel(i, j) / norm);
  }
  const auto eigen = std::make_shared<linalg::Eigen<T>>(backend.eigen(scaled, -HUGE_VAL));
  set_values(spectrum, *eigen, norm);
  set_vectors<T>(spectrum, backend, *centred, eigen->vectors);
  spectrum.to_coefficients = [centred, eigen](const Matrix& amounts) {
    const Array<T> of_rows(amounts.rows(), amounts.cols());
    linalg::multiply<T>(converted<T>(view_of(amounts)), eigen->vectors, of_rows);
    const Array<T> product(amounts.rows(), centred->features.cols);
    linalg::multiply<T>(of_rows, centred->features, product);
    return matrix_of(product);
  };
  return spectrum;
}

std::optional<Spectrum<double>> svd_spectrum(Backend<double>& backend, const Attempt& attempt) {
  const Centred<double> centred(backend, attempt.problem);
  const Index rank = centred.features.rows;
  if (!std::isfinite(
          std::inner_product(centred.all.data, centred.all.row(rank + 1), centred.all.data, 0.0))) {
    return std::nullopt;
  }
  const auto svd = std::make_shared<linalg::Svd>(linalg::svd(backend.context(), centred.features));
  Spectrum<double> spectrum{{.solver = "dual-svd", .dual = true, .squared = false}};
  spectrum.floor = factor_floor(attempt.problem.facts(), svd->values[0] * svd->values[0]);
  const double cutoff = rank_cutoff(attempt.problem.facts(), svd->values[0]);
  for (Index i = 0; i < rank; ++i) {
    const double value = svd->values[i] > cutoff ? svd->values[i] : 0;
    spectrum.values.push_back(value * value);
    for (Index j = 0; j < svd->right.cols; ++j) svd->right(i, j) *= value;
  }
  spectrum.smallest = spectrum.values.back();
  const Array<double> vectors(rank, rank);
  transpose(svd->left, vectors);
  set_vectors<double>(spectrum, backend, centred, vectors);
  spectrum.to_coefficients = [svd](const Matrix& amounts) {
    Matrix product(amounts.rows(), svd->right.cols);
    linalg::multiply<double>(view_of(amounts), svd->right, view_of(product));
    return product;
  };
  return spectrum;
}

template std::optional<Spectrum<float>> kernel_spectrum(Backend<float>&, const Attempt&);
template std::optional<Spectrum<double>> kernel_spectrum(Backend<double>&, const Attempt&);

}  // namespace randlearn
