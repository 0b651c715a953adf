#include "readout/pilot.h"

#include <cmath>
#include <numeric>

#include "backend/cpu/cpu_backend.h"
#include "linalg/blas_threads.h"
#include "random/stream.h"
#include "readout/matrix_problem.h"
#include "readout/penalty_search.h"

namespace randlearn {
namespace {

constexpr Index kRowsForFeature = 8;
constexpr Index kLeastRowsForFeature = 3;

double sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

}  // namespace

PilotRows::PilotRows(Context& context, const Problem& problem, Index at_hand, Index width)
    : scales_(problem.facts().scales), all_features_(problem.facts().features()) {
  width_ = std::max<Index>(1, std::min({width, all_features_, at_hand / kLeastRowsForFeature}));
  std::vector<Index> chosen(all_features_);
  std::iota(chosen.begin(), chosen.end(), 0);
  Stream(0, Purpose::probes, 0).shuffle_front(chosen, width_);
  rows_ =
      Array<double>(std::min(at_hand, kRowsForFeature * width_), width_ + 1 + std::ssize(scales_));
  const auto backend = make_backend<double>(context);
  Array<double> buffer;
  problem.design(*backend, spread_sample(at_hand, rows_.rows, 0))
      ->for_each("sampling", [&](Index first, In<double> block) {
        block = backend->on_host(block, buffer);
        for (Index i = 0; i < block.rows; ++i) {
          const double root = std::max(block(i, all_features_), 1e-150);
          double* row = rows_.row(first + i);
          for (Index j = 0; j < width_; ++j) *row++ = block(i, chosen[j]) / root;
          *row++ = root * root;
          for (Index j = all_features_ + 1; j < block.cols; ++j) *row++ = block(i, j) / root;
        }
      });
}

Pilot::Pilot(Context& context, const PilotRows& sample, Index rows, Index width, bool by_factor) {
  width = std::min(width, sample.width_);
  const Index step = std::max<Index>(1, sample.rows_.rows / (kRowsForFeature * width));
  const In<double> some{sample.rows_.data, sample.rows_.rows / step, sample.rows_.cols,
                        sample.rows_.stride * step};
  std::vector<double> weights(some.rows);
  for (Index i = 0; i < some.rows; ++i) weights[i] = some(i, sample.width_);
  const MatrixProblem problem(
      some.col_range(0, width),
      matrix_of(some.col_range(sample.width_ + 1, std::ssize(sample.scales_))), sample.scales_,
      std::move(weights));
  feature_share_ = static_cast<double>(width) / static_cast<double>(sample.all_features_);
  const linalg::BlasSession session;
  fit(*cpu::make_backend<double>(context), problem, rows, by_factor);
}

Pilot::Pilot(Context& context, const Problem& sample, Index rows) {
  fit(*make_backend<double>(context), sample, rows, false);
}

void Pilot::fit(Backend<double>& backend, const Problem& problem, Index rows, bool by_factor) {
  facts_ = problem.facts();
  row_share_ = static_cast<double>(facts_.rows) / static_cast<double>(rows);
  const auto spectrum = (by_factor ? qr_spectrum : gram_spectrum<double>)(backend, {problem});
  if (!spectrum) return;
  spectrum_ = static_cast<const SpectralValues&>(*spectrum);
  const double lowest = lowest_penalty(spectrum->floor, spectrum->smallest);
  variance_ =
      residual(lowest) / (static_cast<double>(facts_.rows) - 1 - sum(fitted_shares(lowest)));
}

double Pilot::norm() const {
  if (!spectrum_) return HUGE_VAL;
  double norm = 0;
  for (const double value : spectrum_->values) norm = std::hypot(norm, value);
  return norm / row_share_ / feature_share_;
}

double Pilot::smallest() const { return spectrum_ ? spectrum_->smallest / row_share_ : 0; }

// How much of each direction's part in the targets leaves the residuals.
std::vector<double> Pilot::fitted_shares(double penalty) const {
  std::vector<double> shares;
  for (const double value : spectrum_.value().values)
    shares.push_back(1 - std::pow(penalty / (value + penalty), 2));
  return shares;
}

double Pilot::residual(double penalty) const {
  return std::max(0.0, in_user_units(facts_, spectrum_.value().residual_squares(penalty)));
}

// That of the larger fit is the pilot's residual, plus the noise that the pilot has fitted, plus
// what the larger fit would.
double Pilot::error(double penalty) const {
  double fitted = 0;
  for (const double value : spectrum_.value().values)
    fitted += std::pow(value / (value + penalty), 2);
  return residual(penalty) +
         variance_ * (sum(fitted_shares(penalty)) + fitted * row_share_ / feature_share_);
}

double Pilot::best_from(double least) const {
  double best = least;
  while (error(2 * best) < error(best) && best < 1e6 * least) best *= 2;
  return best;
}

// More features make up for a higher penalty in proportion.
bool Pilot::gains_below(double least, double tolerance, double lowest) const {
  if (!spectrum_) return true;
  least *= row_share_ * feature_share_;
  lowest = std::max(lowest * row_share_ * feature_share_,
                    lowest_penalty(spectrum_->floor, spectrum_->smallest));
  if (!(lowest < least) || std::isinf(least)) return false;
  const double safe = best_from(least);
  const double safe_error = error(safe);
  const std::vector<double> safe_shares = fitted_shares(safe);
  return std::ranges::any_of(penalty_grid(lowest, least), [&](double penalty) {
    constexpr double kDeviations = 3;
    std::vector<double> more = fitted_shares(penalty);
    add_multiple(-1.0, safe_shares.data(), more.data(), std::ssize(more));
    const double chance =
        variance_ * std::sqrt(2 * dot(more.data(), more.data(), std::ssize(more)));
    return safe_error - error(penalty) > tolerance * safe_error + kDeviations * chance;
  });
}

double Pilot::noise_share(double noise) const {
  if (!spectrum_) return HUGE_VAL;
  noise *= row_share_ * feature_share_;
  const double penalty = best_from(2 * noise);
  const Matrix amounts = spectrum_->amounts(penalty);
  std::vector<double> norms(amounts.rows());
  for (Index k = 0; k < amounts.rows(); ++k)
    norms[k] = dot(amounts.row(k).data(), amounts.row(k).data(), amounts.cols());
  return noise * in_user_units(facts_, norms) / error(penalty);
}

bool float32_predicts(Context& context, const Problem& problem, Index at_hand,
                      const Readout& readout) {
  const Positions rows = spread_sample(at_hand, std::min<Index>(at_hand, 128), 0);
  const Matrix exact = residuals_of<double>(context, problem, rows, readout);
  const Matrix rough = residuals_of<float>(context, problem, rows, readout);
  for (Index k = 0; k < exact.cols(); ++k) {
    double changes = 0;
    double residuals = 0;
    for (Index i = 0; i < exact.rows(); ++i) {
      changes += std::pow(rough(i, k) - exact(i, k), 2);
      residuals += std::pow(exact(i, k), 2);
    }
    if (!(changes <= std::min(1e-10 * static_cast<double>(exact.rows()), 1e-4 * residuals)))
      return false;
  }
  return true;
}

}  // namespace randlearn
