#include "methods/recurrent/state_layer.h"

#include "features/reservoir/echo.h"
#include "linalg/blas.h"
#include "linalg/eigen.h"
#include "methods/recurrent/validation.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kMostRows = 5000;
constexpr Index kMostTaps = 64;       // the reservoir's units that an aimed unit reads
constexpr double kLeastShare = 1e-9;  // of the variance, below which whitening stops

// Centred states of the recurrent units, and the standardised targets of their steps.
struct Sample {
  Matrix states;
  std::vector<double> means;
  Matrix targets;
};

Sample sample_of(Context& context, const SequenceData& data, const std::vector<Piece>& pieces,
                 const EchoReservoir& reservoir) {
  const Index units = reservoir.memory_size();
  Sample sample{Matrix(rows_of(pieces), units), std::vector<double>(units),
                Matrix(rows_of(pieces), data.per_step ? data.targets->outputs() : 0)};
  std::vector<Piece> placed = pieces;
  for (Index i = 0, row = 0; i < std::ssize(placed); row += placed[i].end - placed[i].first, ++i)
    placed[i].id = row - placed[i].first;
  Sweep sweep(context, reservoir, placed, data.feed(reservoir, true));
  sweep.finish("running", [&](const Step& step, Index /*position*/) {
    const Index row = step.piece->id + step.row;
    std::copy_n(step.outputs, units, sample.states.row(row).data());
    for (Index k = 0; k < sample.targets.cols() && data.weight(step.row) > 0; ++k)
      sample.targets(row, k) = data.targets->standardised(step.row, k);
  });
  const Index rows = sample.states.rows();
  for (Index i = 0; i < rows; ++i)
    add_multiple(1 / static_cast<double>(rows), sample.states.row(i).data(), sample.means.data(),
                 units);
  for (Index i = 0; i < rows; ++i)
    add_multiple(-1.0, sample.means.data(), sample.states.row(i).data(), units);
  return sample;
}

Matrix product(const Matrix& a, const Matrix& b) {
  Matrix c(a.rows(), b.cols());
  linalg::multiply<double>(view_of(a), view_of(b), view_of(c));
  return c;
}

Matrix mean_products(In<double> a, In<double> b) {
  Matrix c(a.cols, b.cols);
  linalg::multiply_tn<double>(a, b, view_of(c));
  for (double& value : std::span(c.data(), c.rows() * c.cols()))
    value /= static_cast<double>(a.rows);
  return c;
}

// The symmetric inverse root of the covariance, or nothing if the states do not vary.
Matrix whitening(Context& context, In<double> states) {
  Matrix covariance = mean_products(states, states);
  double trace = 0;
  for (Index j = 0; j < states.cols; ++j) trace += covariance(j, j);
  if (!(trace > 1e-24)) return {};
  for (double& value : std::span(covariance.data(), states.cols * states.cols)) value /= trace;
  const linalg::Eigen<double> eigen = linalg::eigen<double>(context, view_of(covariance));
  Matrix root(states.cols, states.cols);
  for (Index k = 0; k < states.cols; ++k) {
    const double factor = 1 / std::sqrt(trace * (std::max(eigen.values[k], 0.0) + kLeastShare));
    for (Index i = 0; i < states.cols; ++i)
      add_multiple(factor * eigen.vectors(k, i), eigen.vectors.row(k), root.row(i).data(),
                   states.cols);
  }
  return root;
}

// Li's principal Hessian directions. With z the whitened states, g the linear fit and r its
// residual, the matrix sums g gᵀ + E[r z zᵀ]² over the outputs. It is returned for the states
// themselves.
Matrix aim_of(Context& context, const Sample& sample) {
  const Index taps = std::min(kMostTaps, sample.states.cols());
  if (sample.targets.cols() == 0 || sample.states.rows() < 10 * taps) return {};
  const In<double> states = view_of(sample.states).col_range(sample.states.cols() - taps, taps);
  const Matrix root = whitening(context, states);
  if (root.rows() == 0) return {};
  const Matrix white = product(matrix_of(states), root);
  const Matrix slopes = mean_products(view_of(sample.targets), view_of(white));
  Matrix sum(taps, taps);
  for (Index k = 0; k < slopes.rows(); ++k) {
    Matrix weighted(white.rows(), taps);
    for (Index i = 0; i < white.rows(); ++i) {
      add_multiple(sample.targets(i, k) - dot(slopes.row(k).data(), white.row(i).data(), taps),
                   white.row(i).data(), weighted.row(i).data(), taps);
    }
    const Matrix curvature = mean_products(view_of(weighted), view_of(white));
    add_multiple(1.0, product(curvature, curvature).data(), sum.data(), taps * taps);
    for (Index i = 0; i < taps; ++i)
      add_multiple(slopes(k, i), slopes.row(k).data(), sum.row(i).data(), taps);
  }
  return product(root, sum);
}

std::vector<Wiring::Link> aimed_links(const Matrix& aim, Index first, Stream stream) {
  std::vector<double> direction(aim.cols());
  for (double& value : direction) value = stream.normal();
  std::vector<Wiring::Link> links;
  links.reserve(aim.rows());
  for (Index j = 0; j < aim.rows(); ++j)
    links.push_back({static_cast<std::int32_t>(first + j),
                     dot(aim.row(j).data(), direction.data(), aim.cols())});
  return links;
}

void standardise(std::vector<Wiring::Link>& links, double& bias, const Sample& sample,
                 double deviation) {
  const Index stride = ceil_div(sample.states.rows(), 300);
  double squares = 0;
  for (Index i = 0; i < sample.states.rows(); i += stride) {
    double sum = 0;
    for (const auto [node, weight] : links) sum += weight * sample.states(i, node);
    squares += sum * sum / static_cast<double>(ceil_div(sample.states.rows(), stride));
  }
  const double factor = squares > 1e-24 ? deviation / std::sqrt(squares) : 0;
  for (Wiring::Link& link : links) bias -= (link.weight *= factor) * sample.means[link.node];
}

}  // namespace

Blueprint with_state_layer(Context& context, const SequenceData& data, std::vector<Piece> pieces,
                           Blueprint blueprint) {
  if (!data.options.shape.static_layers) return blueprint;
  const std::vector<Piece> settled = washed(pieces, std::min<Index>(washout_limit(data), 200));
  pieces = shortened(thinned(settled.empty() ? pieces : settled, kMostRows), 0);
  blueprint.build = [&context, &data, pieces,
                     plain = std::move(blueprint.build)](const Settings& settings) {
    const auto drawn = std::static_pointer_cast<const EchoReservoir>(plain(settings));
    const bool single = data.options.shape.single_precision;
    Wiring wiring = drawn->wiring();
    Wiring recurrent = wiring;
    recurrent.stages.resize(recurrent.stages.size() - 2);
    const Sample sample =
        sample_of(context, data, pieces, EchoReservoir(std::move(recurrent), single));
    const Matrix aim = aim_of(context, sample);
    for (Index unit = wiring.units() - wiring.stages.back().count; unit < wiring.units(); ++unit) {
      if (aim.rows() > 0 && unit % 4 != 0) {
        wiring.links[unit] =
            aimed_links(aim, sample.states.cols() - aim.rows(),
                        Stream(data.options.shape.seed, Purpose::weights, unit, 1));
      }
      standardise(wiring.links[unit], wiring.biases[unit], sample,
                  settings.at("state_layer_scale"));
    }
    return std::make_shared<const EchoReservoir>(std::move(wiring), single);
  };
  return blueprint;
}

}  // namespace randlearn
