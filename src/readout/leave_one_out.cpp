#include "readout/leave_one_out.h"

#include <cmath>

namespace randlearn {
namespace {

// In the dual form, residuals and slacks both vanish with the penalty. Their ratio has a limit,
// which this penalty reaches to about eight digits.
double vanishing_penalty(const std::vector<double>& values) {
  double smallest = std::numeric_limits<double>::max();
  for (const double value : values) {
    if (value > 0) smallest = std::min(smallest, value);
  }
  return 1e-9 * smallest;
}

// The matrices that take a row of coordinates to its residuals, and its squares to its leverages
// (in the dual form, its slacks).
template <class T>
struct Maps {
  Maps(const Spectrum<T>& spectrum, std::span<const double> penalties) {
    const auto& shape = spectrum.coordinates->shape();
    const Index rank = shape.features;
    residuals = Array<T>::zeros(std::ssize(penalties) * shape.outputs, shape.cols());
    leverages = Array<T>::zeros(std::ssize(penalties), rank + 1);
    for (Index p = 0; p < std::ssize(penalties); ++p) {
      const double penalty =
          spectrum.dual && penalties[p] == 0 ? vanishing_penalty(spectrum.values) : penalties[p];
      for (Index j = 0; j < rank; ++j) {
        const double sum = spectrum.values[j] + penalty;
        leverages(p, j) = static_cast<T>(sum > 0 ? (spectrum.dual ? penalty : 1) / sum : 0);
      }
      if (!spectrum.dual) leverages(p, rank) = static_cast<T>(1 / spectrum.centre.weight);
      for (Index k = 0; k < shape.outputs; ++k) {
        T* row = residuals.row(p * shape.outputs + k);
        const double sign = spectrum.dual ? 1 : -1;
        for (Index j = 0; j < rank; ++j)
          row[j] = static_cast<T>(sign * spectrum.loads(k, j) * leverages(p, j));
        if (spectrum.dual) continue;
        row[rank] = static_cast<T>(-spectrum.centre.targets[k]);
        row[rank + 1 + k] = 1;
      }
    }
  }

  Array<T> residuals;
  Array<T> leverages;
};

// Calls `visit(first, residuals, leverages)` with host views, a column for each row of the maps.
template <class T, class Visit>
void sweep(const Spectrum<T>& spectrum, std::span<const double> penalties, const Visit& visit) {
  Design<T>& design = *spectrum.coordinates;
  Backend<T>& backend = design.backend();
  Maps<T> maps(spectrum, penalties);
  const Array<T> residual_map = backend.from_host(std::move(maps.residuals));
  const Array<T> leverage_map = backend.from_host(std::move(maps.leverages));
  const Index split = residual_map.rows;
  const Index cols = split + leverage_map.rows;
  const Index step = std::min(design.shape().block_rows, backend.block_rows(cols));
  const Array<T> buffer = backend.allocate(step, cols);
  const Array<T> host(step, cols);
  design.for_each("scoring", [&](Index first, In<T> block) {
    for (Index done = 0; done < block.rows; done += step) {
      const Index rows = std::min(step, block.rows - done);
      const View<T> out = buffer.row_range(0, rows);
      backend.multiply_with_squares(block.row_range(done, rows), residual_map,
                                    out.col_range(0, split), leverage_map,
                                    out.col_range(split, cols - split));
      backend.template copy<T>(out, host.row_range(0, rows));
      visit(first + done, host.corner(rows, split),
            host.row_range(0, rows).col_range(split, cols - split));
    }
  });
}

template <class T>
double slack_in(const Spectrum<T>& spectrum, T value) {
  return spectrum.dual ? std::max(value, std::numeric_limits<T>::min()) : slack_of(value);
}

}  // namespace

template <class T>
std::vector<double> leave_one_out_sums(const Spectrum<T>& spectrum, std::span<const double> scales,
                                       std::span<const double> penalties) {
  constexpr Index kGrain = 512;
  const Index outputs = std::ssize(scales);
  ThreadPool& pool = spectrum.coordinates->backend().context().pool();
  std::vector<double> sums(penalties.size());
  sweep(spectrum, penalties, [&](Index /*first*/, In<T> residuals, In<T> leverages) {
    Matrix partial(ceil_div(residuals.rows, kGrain), leverages.cols);
    pool.run_ranges(residuals.rows, kGrain, [&](Index first, Index count, int /*worker*/) {
      for (Index i = first; i < first + count; ++i) {
        for (Index p = 0; p < leverages.cols; ++p) {
          double square = 0;
          for (Index k = 0; k < outputs; ++k)
            square += std::pow(scales[k] * residuals(i, p * outputs + k), 2);
          partial(first / kGrain, p) += square / std::pow(slack_in(spectrum, leverages(i, p)), 2);
        }
      }
    });
    for (Index range = 0; range < partial.rows(); ++range) {
      for (Index p = 0; p < partial.cols(); ++p) sums[p] += partial(range, p);
    }
  });
  return sums;
}

template <class T>
void leave_one_out_rows(const Spectrum<T>& spectrum, double penalty, LeaveOneOut& loo) {
  sweep(spectrum, std::span(&penalty, 1), [&](Index first, In<T> residuals, In<T> leverages) {
    convert(residuals, view_of(loo.residuals).row_range(first, residuals.rows));
    for (Index i = 0; i < residuals.rows; ++i)
      loo.slack[first + i] = slack_in(spectrum, leverages(i, 0));
  });
}

template std::vector<double> leave_one_out_sums(const Spectrum<float>&, std::span<const double>,
                                                std::span<const double>);
template std::vector<double> leave_one_out_sums(const Spectrum<double>&, std::span<const double>,
                                                std::span<const double>);
template void leave_one_out_rows(const Spectrum<float>&, double, LeaveOneOut&);
template void leave_one_out_rows(const Spectrum<double>&, double, LeaveOneOut&);

}  // namespace randlearn
