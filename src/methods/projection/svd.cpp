#include "randlearn/svd.h"

#include <cmath>
#include <limits>

#include "core/fail.h"
#include "core/shared_options.h"
#include "features/projection/subspace.h"
#include "linalg/blas.h"
#include "methods/list.h"
#include "methods/projection/state.h"
#include "random/stream.h"

namespace randlearn {
namespace {

struct SvdMethod final : ProjectionMethod {
  explicit SvdMethod(OptionReader& read)
      : ProjectionMethod(read),
        tolerance(
            read(
                number_or(
                    "none", "tolerance", "--tolerance", real(1e-300),
                    "The spectral norm of the error that an SVD may leave, in the matrix's units."))
                .as<double>()),
        oversampling(read_oversampling(read)),
        powers(read_power_iterations(read) + 1) {}

  Svd decomposition(Context& context, const Rows& matrix) const;

  Sketch sketch(Context& context, const Rows& rows, Shape shape) const override {
    Matrix right = decomposition(context, rows).right;
    return {.inputs = shape.cols,
            .outputs = right.rows(),
            .dense = std::move(right),
            .padded = shape.cols};
  }

  std::optional<double> tolerance;
  Index oversampling;
  Index powers;
};

Array<double> gaussian_rows(ThreadPool& pool, Index first, Index count, Index cols,
                            std::uint64_t seed) {
  Array<double> block(count, cols);
  pool.run(count, [&](Index i, int /*worker*/) {
    Stream stream(seed, Purpose::sketch, first + i);
    std::generate_n(block.row(i), cols, [&] { return stream.normal(); });
  });
  return block;
}

// A block Krylov space: every power is kept, which takes about half the passes that keeping only
// the last does.
template <class R>
linalg::Svd to_rank(Context& context, Subspace<R>& space, Shape shape, const SvdMethod& options) {
  const Index rank = options.components.value();
  const Index width = std::min({rank + options.oversampling, shape.rows, shape.cols});
  const Index powers = options.powers;
  Array<double> block = gaussian_rows(context.pool(), 0, width, shape.cols, options.seed);
  for (Index power = 0; power <= powers; ++power) {
    const Context::Part part(context, "decomposing", power, powers + 1);
    const Array<double> fresh = space.complement(block);
    if (fresh.rows == 0) break;
    auto image = space.image_of(fresh);
    if (power < powers) block = space.pull_back(image);
    space.append(fresh, std::move(image));
    if (space.dimension() == shape.cols) break;
  }
  return space.decompose([rank](const std::vector<double>& /*values*/) { return rank; });
}

double longest_row(In<double> rows) {
  double longest = 0;
  for (Index i = 0; i < rows.rows; ++i)
    longest = std::max(longest, dot(rows.row(i), rows.row(i), rows.cols));
  return std::sqrt(longest);
}

// The spectral norm, by two steps of the power method.
template <class R>
double rough_norm(Subspace<R>& space, In<double> start) {
  const Array<double> once = space.pull_back(space.image_of(start));
  const double length = longest_row(once);
  if (length == 0) return 0;
  std::for_each(once.data, once.row(1), [length](double& value) { value /= length; });
  return std::sqrt(longest_row(space.pull_back(space.image_of(once))));
}

// Adds a block to the space, and returns a bound on the spectral norm of what the space left of the
// matrix before. With E that rest and B = EᵀE, Halko, Martinsson and Tropp show that ‖B^q‖ is below
// 8 times the longest B^q · ω of 10 or more normal probes ω, except once in 10¹⁰ times.
template <class R>
double probe(Subspace<R>& space, Array<double> block, Index powers) {
  Array<double> mix;  // the probes' image so far is mix · block, up to the factor exp(log_scale)
  double log_scale = 0;
  for (Index power = 0;; ++power) {
    const Array<double> fresh = space.complement(block);
    if (fresh.rows == 0) return 0;
    Array<double> amounts(block.rows, fresh.rows);
    linalg::multiply_nt<double>(block, fresh, amounts);
    if (power > 0) {
      Array<double> product(mix.rows, fresh.rows);
      linalg::multiply<double>(mix, amounts, product);
      amounts = std::move(product);
    }
    mix = std::move(amounts);
    const double longest = longest_row(mix);
    if (longest == 0) return 0;
    log_scale += std::log(longest);
    std::for_each(mix.data, mix.row(mix.rows), [longest](double& value) { value /= longest; });
    auto image = space.image_of(fresh);
    if (power == powers) {
      space.append(fresh, std::move(image));
      return std::exp((std::log(8) + log_scale) / static_cast<double>(2 * powers));
    }
    block = space.pull_back(image);
  }
}

template <class R>
linalg::Svd to_tolerance(Context& context, Subspace<R>& space, Shape shape, double tolerance,
                         const SvdMethod& options) {
  constexpr Index kLeastBlock = 16;
  const Index powers = options.powers;
  const Index most = std::min(shape.rows, shape.cols);
  double rest = HUGE_VAL;
  // Well under the tolerance, so that most of it is left for dropping values.
  for (Index drawn = 0; rest > 0.7 * tolerance;) {
    const Context::Part part(context, "decomposing", std::min(space.dimension(), most), most);
    const Index left = shape.cols - space.dimension();
    const Index width = std::min(std::max(kLeastBlock, space.dimension() / 2), left);
    Array<double> block = gaussian_rows(context.pool(), drawn, width, shape.cols, options.seed);
    drawn += width;
    if (width == left || space.dimension() == 0) {  // all that is left, or something to start from
      const Array<double> fresh = space.complement(block);
      if (fresh.rows > 0) space.append(fresh, space.image_of(fresh));
    } else {
      rest = probe(space, std::move(block), powers);
    }
    if (space.dimension() == shape.cols) rest = 0;
  }
  const double least = tolerance * std::sqrt(1 - (rest / tolerance) * (rest / tolerance));
  return space.decompose([least](const std::vector<double>& values) {
    return std::max<Index>(1, std::count_if(values.begin(), values.end(),
                                            [least](double value) { return value > least; }));
  });
}

// The largest entry of each right vector is made positive, so that signs do not depend on the seed.
Svd finish(const linalg::Svd& found, double size) {
  Svd svd{matrix_of(found.left), found.values, matrix_of(found.right)};
  std::vector<double> signs;
  for (Index k = 0; k < svd.right.rows(); ++k) {
    const auto row = svd.right.row(k);
    const auto [low, high] = std::minmax_element(row.begin(), row.end());
    signs.push_back(-*low > *high ? -1 : 1);
    for (double& value : row) value *= signs[k];
    svd.values[k] *= size;
  }
  for (Index i = 0; i < svd.left.rows(); ++i) {
    for (Index k = 0; k < svd.left.cols(); ++k) svd.left(i, k) *= signs[k];
  }
  return svd;
}

void check_request(Shape shape, const SvdMethod& options) {
  const std::optional<Index> rank = options.components;
  if (rank.has_value() == options.tolerance.has_value()) {
    fail<UsageError>("an SVD takes either `n_components` or `tolerance`");
  }
  if (shape.rows == 0) fail<DataError>("the matrix has no rows");
  if (rank > std::min(shape.rows, shape.cols)) {
    fail<UsageError>(
        "`n_components` is {}, but a matrix of {} x {} has only {} singular values; lower it",
        *rank, shape.rows, shape.cols, std::min(shape.rows, shape.cols));
  }
}

template <class R>
Svd decompose(Context& context, const R& matrix, double largest, const SvdMethod& options) {
  using Limits = std::numeric_limits<ValueOf<R>>;
  const Shape shape{matrix.rows, matrix.cols};
  if (largest > Limits::max() * 1e-12 || (largest > 0 && largest < Limits::min() * 1e12)) {
    fail<DataError>(
        "the matrix's largest value, {:.3g}, is too near the end of its type's range; rescale it",
        largest);
  }
  const double size = largest > 0 ? std::exp2(std::ilogb(largest)) : 1;
  Subspace<R> space(context, matrix, size);
  const std::optional<double> tolerance = options.tolerance;
  if (!tolerance) return finish(to_rank(context, space, shape, options), size);

  const double rounding =
      30 * Limits::epsilon() * size *
      rough_norm(space, gaussian_rows(context.pool(), -1, 1, shape.cols, options.seed));
  if (*tolerance < rounding) {
    fail<UsageError>(
        "`tolerance` is {}, but rounding leaves about {:.2g} in this matrix's precision; raise it",
        *tolerance, rounding);
  }
  return finish(to_tolerance(context, space, shape, *tolerance / size, options), size);
}

Svd SvdMethod::decomposition(Context& context, const Rows& matrix) const {
  check_request(checked_shape(matrix), *this);
  const double largest = largest_magnitude(context.pool(), matrix);
  return std::visit([&](const auto& rows) { return decompose(context, rows, largest, *this); },
                    matrix);
}

}  // namespace

MethodKind svd_method() {
  return {"svd", maker<SvdMethod>(), {{"power_iterations", 3}}, {}, Product::projection};
}

Svd randomized_svd(const Rows& matrix, const Options& options, const Monitor& monitor) {
  Options all = options;
  if (!all.is_set("method")) all.set("method", "svd");
  const auto method = std::dynamic_pointer_cast<const SvdMethod>(configure(all));
  if (!method) fail<UsageError>("the `method` of an SVD is svd");
  Context context(all, monitor);
  return method->decomposition(context, matrix);
}

}  // namespace randlearn
