#include "readout/loss_rows.h"

#include <cmath>

#include "linalg/blas.h"
#include "readout/summary.h"

namespace randlearn {
namespace {

// A thread takes a piece, and goes through it in runs that stay in its cache for both products.
constexpr Index kPieceValues = 1 << 18;
constexpr Index kRunValues = 1 << 15;

// Stands for a loss that has overflowed. It survives being added up and sent.
constexpr double kOverflowed = 1e280;

struct Pick {
  Index row;
  double factor;
};

// Systematic sampling. A row's factor makes its square stand for those that were passed over too.
std::vector<Pick> picks_by(const std::vector<double>& curvatures,
                           const std::vector<double>& weights, Index most) {
  const double total = std::accumulate(curvatures.begin(), curvatures.end(), 1e-300);
  const bool all = most >= std::ssize(curvatures);
  std::vector<Pick> picks;
  double due = 0.5;
  for (Index i = 0; i < std::ssize(curvatures); ++i) {
    const double chance =
        all ? 1 : std::min(1.0, curvatures[i] / total * static_cast<double>(most));
    due += chance;
    if (due < 1) continue;
    due -= 1;
    picks.push_back({i, std::sqrt(curvatures[i] / (chance * weights[i] + 1e-300))});
  }
  if (picks.empty()) picks.push_back({0, 0});
  return picks;
}

// The factors are brought near 1, so that float32 holds the products in any units.
template <class T>
Array<double> gram_of(Design<T>& all, const std::vector<Pick>& picks) {
  Backend<T>& backend = all.backend();
  const double unit = std::ranges::max(picks, {}, &Pick::factor).factor + 1e-150;
  const Index step = all.shape().block_rows;
  const Index count = std::ssize(picks);
  Array<T> buffer;
  View<const T> block;
  Index start = -1;
  const auto gather = [&](Index first, View<T> out) {
    const Array<T> staged(backend.context().on_gpu() ? out.rows : 0, out.cols);
    const View<T> host = staged.rows > 0 ? View<T>(staged) : out;
    for (Index i = 0; i < out.rows; ++i) {
      const auto [row, factor] = picks[first + i];
      if (row / step * step != start) {
        start = row / step * step;
        block = backend.on_host(all.block(start), buffer);
      }
      std::transform(block.row(row - start), block.row(row - start) + out.cols, host.row(i),
                     [scale = static_cast<T>(factor / unit)](T value) { return scale * value; });
    }
    if (staged.rows > 0) backend.template copy<T>(staged, out);
  };
  Design<T> picked(backend, {count, all.shape().features, 0, even_blocks(count, step)}, gather);
  const Summary summary(picked);
  Array<double> lower = Array<double>::zeros(picked.shape().cols(), picked.shape().cols());
  for (Index i = 0; i < lower.rows; ++i)
    add_multiple(unit * unit, summary.sums().row(i), lower.row(i), i + 1);
  return lower;
}

}  // namespace

void Slope::add(const Slope& other, double factor) {
  value += factor * other.value;
  actual += factor * other.actual;
  predicted += factor * other.predicted;
  add_multiple(factor, other.gradient.data(), gradient.data(),
               other.gradient.rows() * other.gradient.cols());
}

Matrix Slope::packed() const {
  Matrix all(gradient.rows(), kExtra + gradient.cols());
  set_row(all, 0, value, actual, predicted);
  convert(view_of(gradient), view_of(all).col_range(kExtra, gradient.cols()));
  return all;
}

Slope Slope::unpacked(const Matrix& packed) {
  return {packed(0, 0), matrix_of(view_of(packed).col_range(kExtra, packed.cols() - kExtra)),
          packed(0, 1), packed(0, 2)};
}

LossRows::LossRows(Context& context, const Problem& problem, const Positions& positions,
                   Responses responses, bool single, bool keep)
    : responses_(std::move(responses)),
      sums_(responses_.rows(), responses_.outputs()),
      curvatures_(responses_.rows()) {
  if (!single) held_.emplace<Held<double>>();
  const auto open = [&]<class T>(Held<T>& held) {
    held.backend = make_backend<T>(context);
    held.design = problem.design(*held.backend, positions);
    if (keep) held.design->keep_blocks();
  };
  std::visit(open, held_);
}

// Turns the products of some rows and the solution into what their features are to be summed with.
template <class T>
void LossRows::pull(const Loss& loss, const Matrix& solution, Index first, In<T> roots,
                    View<T> products, Slope& sum) {
  const Index outputs = products.cols;
  const bool totals = loss.link() == Loss::Link::log;
  std::vector<double> room(3 * outputs);
  const std::span<double> sums(room.data(), outputs);
  double* gradient = &room[outputs];
  double* curvature = &room[2 * outputs];
  for (Index i = 0; i < products.rows; ++i) {
    const Index row = first + i;
    const double root = roots(i, 0);
    const double weight = responses_.weights[row];
    for (Index k = 0; k < outputs; ++k) {
      sums_(row, k) = solution(k, solution.cols() - 1) + products(i, k) / std::max(root, 1e-30);
      sums[k] = sums_(row, k) + responses_.offsets[row];
    }
    sum.value += weight * loss.slope(responses_.targets.row(row), sums, gradient, curvature);
    for (Index k = 0; k < outputs; ++k) products(i, k) = static_cast<T>(root * gradient[k]);
    curvatures_[row] = weight * std::accumulate(curvature, curvature + outputs, 0.0) /
                       static_cast<double>(outputs);
    if (!totals) continue;
    loss.respond(sums);
    sum.actual += weight * responses_.targets(row, 0);
    sum.predicted += weight * sums[0];
  }
}

template <class T>
Slope LossRows::slope_of(Design<T>& design, const Loss& loss, const Matrix& solution) {
  const Index cols = solution.cols();
  const Index outputs = solution.rows();
  const Array<T> weights = converted<T>(view_of(solution));
  for (Index k = 0; k < outputs; ++k) weights(k, cols - 1) = 0;  // as it is added in float64
  const Index run = std::clamp<Index>(kRunValues / cols, outputs > 1 ? 64 : 16, 512);
  const Index piece = round_up(std::clamp<Index>(kPieceValues / cols, 256, 2048), run);
  Slope total{0, Matrix(outputs, cols)};
  Array<T> buffer;
  design.for_each("iterating", [&](Index first, In<T> there) {
    const In<T> block = design.backend().on_host(there, buffer);
    const Array<T> gradients(ceil_div(block.rows, piece) * outputs, cols);
    std::vector<Slope> parts(gradients.rows / outputs);
    const auto take = [&](Index start, Index count, int /*worker*/) {
      const Array<T> room(run, outputs);
      for (Index done = 0; done < count; done += run) {
        const In<T> rows =
            block.row_range(start + done, std::min(run, count - done)).col_range(0, cols);
        const View<T> products = room.row_range(0, rows.rows);
        linalg::multiply_nt<T>(rows, weights, products);
        pull<T>(loss, solution, first + start + done, rows.col_range(cols - 1, 1), products,
                parts[start / piece]);
        linalg::multiply_tn<T>(products, rows,
                               gradients.row_range(start / piece * outputs, outputs), done > 0);
      }
    };
    design.backend().context().pool().run_ranges(block.rows, piece, take);
    for (Index p = 0; p < std::ssize(parts); ++p) {
      total.add(parts[p]);
      const T* part = gradients.row(p * outputs);
      for (Index j = 0; j < outputs * cols; ++j) total.gradient.data()[j] += part[j];
    }
  });
  const double* all = total.gradient.data();
  if (std::isfinite(std::accumulate(all, all + outputs * cols, total.value + total.predicted)))
    return total;
  return {kOverflowed, Matrix(outputs, cols)};
}

Slope LossRows::slope(const Loss& loss, const Matrix& solution) {
  return std::visit([&](auto& held) { return slope_of(*held.design, loss, solution); }, held_);
}

Array<double> LossRows::curvature(Index most) const {
  const std::vector<Pick> picks = picks_by(curvatures_, responses_.weights, most);
  return std::visit([&](const auto& held) { return gram_of(*held.design, picks); }, held_);
}

}  // namespace randlearn
