#include "features/laplace.h"

#include <algorithm>

#include "backend/cpu/laplace_kernel.h"
#include "core/tensor_checks.h"
#include "linalg/factor.h"

namespace randlearn {
namespace {

// ‖z − c‖² as an affine function of z and ‖z‖². The constant rounds off the tip of the neuron,
// where a root would magnify the rounding of that sum.
Layer distance_layer(const Matrix& centres) {
  if (centres.rows() == 0) return {};
  Layer layer{{{Activation::linear, centres.rows()}}, Matrix(centres.rows(), centres.cols() + 1)};
  for (Index j = 0; j < centres.rows(); ++j) {
    const std::span<const double> centre = centres.row(j);
    for (Index k = 0; k < centres.cols(); ++k) layer.weights(j, k) = -2 * centre[k];
    layer.weights(j, centres.cols()) = 1;
    layer.biases.push_back(dot(centre.data(), centre.data(), centres.cols()) + 1e-4);
  }
  return layer;
}

}  // namespace

Laplace::Laplace(Variables variables, Matrix centres)
    : variables_(std::move(variables)),
      centres_(std::move(centres)),
      squares_({}, distance_layer(centres_)) {}

Directions Laplace::directions(const Directions& inputs) const {
  const bool free = std::ranges::count(variables_.directions(inputs), 0) == variables_.width();
  return inputs.empty() ? Directions() : Directions(width(), free ? 0 : kNeither);
}

void Laplace::measure(View<float> points, View<float> out) const {
  const Index count = centres_.cols();
  for (Index i = 0; i < points.rows; ++i)
    points(i, count) = dot(points.row(i), points.row(i), count);
  squares_.apply(points, out, {});
  cpu::laplace_of_squares(out);
}

void Laplace::apply(In<float> x, View<float> out, std::span<float> scratch) const {
  const Index cols = centres_.cols() + 1;
  for (Index first = 0; first < x.rows; first += kTile) {
    const View<float> points{scratch.data(), std::min(kTile, x.rows - first), cols, cols};
    variables_.apply(x.row_range(first, points.rows), points, {});
    measure(points, out.row_range(first, points.rows));
  }
}

Array<float> Laplace::whitening(Context& context) const {
  const Array<float> points(width(), centres_.cols() + 1);
  convert(view_of(centres_), points.col_range(0, centres_.cols()));
  const Array<float> kernel(width(), width());
  measure(points, kernel);
  for (const double jitter : {1e-3, 1e-2, 1e-1, 1.0, 1e2}) {
    const Array<double> factor = converted<double>(kernel);
    for (Index j = 0; j < width(); ++j) factor(j, j) += jitter;
    if (linalg::cholesky(context, factor))
      return linalg::inverse_of_lower<float>(context, converted<float>(factor));
  }
  fail<SolverError>("the centres cannot be told apart");
}

void Laplace::write(Safetensors& file, const std::string& prefix) const {
  variables_.write(file, prefix);
  file.tensors[prefix + "centres"] = centres_;
}

MapPtr read_laplace(const MapSource& source) {
  Variables variables = Variables::read(source.file, source.prefix, source.encoder.width());
  const Matrix& centres =
      tensor_of(source.file.tensors, source.prefix + "centres", variables.width());
  return std::make_shared<const Laplace>(std::move(variables), centres);
}

}  // namespace randlearn
