#include "readout/tuning.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "linalg/blas.h"
#include "linalg/tridiagonal.h"
#include "random/stream.h"
#include "readout/penalty_search.h"
#include "readout/probes.h"

namespace randlearn {
namespace {

constexpr Index kTypicalRows = 96;  // which show how the leverages of the probed rows vary

// The centred and penalised Gram matrix in tridiagonal form, as L · D · Lᵀ with L bidiagonal.
struct Penalised {
  template <class T>
  Penalised(const linalg::Tridiagonal<T>& form, double norm, double penalty) {
    double pivot = HUGE_VAL;
    for (std::size_t j = 0; j < form.diagonal().size(); ++j) {
      const double beside = j > 0 ? norm * form.beside()[j - 1] : 0;
      below.push_back(beside / pivot);
      pivot = norm * form.diagonal()[j] + penalty - below.back() * beside;
      inverses.push_back(1 / pivot);
    }
  }

  // For each column of x.
  void solve(View<double> x) const {
    for (Index j = 1; j < x.rows; ++j) add_multiple(-below[j], x.row(j - 1), x.row(j), x.cols);
    for (Index j = x.rows - 1; j >= 0; --j) {
      for (Index k = 0; k < x.cols; ++k) x(j, k) *= inverses[j];
      if (j + 1 < x.rows) add_multiple(-below[j + 1], x.row(j + 1), x.row(j), x.cols);
    }
  }

  std::vector<double> below;
  std::vector<double> inverses;  // of D
};

template <class T>
class Tuner {
 public:
  Tuner(Backend<T>& backend, const Attempt& attempt)
      : backend_(backend),
        context_(backend.context()),
        attempt_(attempt),
        facts_(attempt.problem.facts()),
        features_(facts_.features()),
        design_(attempt.design_of_all(backend)) {}

  std::optional<Readout> solve() {
    if (!reduce()) return std::nullopt;
    if (!attempt_.scored->empty()) design_ = attempt_.problem.design(backend_, *attempt_.scored);
    const PenaltySearch search(attempt_, floor_, smallest_, norm_);
    const std::vector<double>& penalties = search.penalties();
    typical_ =
        exact(spread_sample(scored(), std::min(scored(), kTypicalRows), *attempt_.probe_seed));
    const auto generalised = [&](double penalty) {
      return generalised_error(penalty, leverages(typical_, {&penalty, 1}).row(0));
    };
    if (search.plainly_needs_more(generalised)) return std::nullopt;
    score(penalties);
    std::vector<double> errors(penalties.size());
    for (Index p = 0; p < std::ssize(penalties); ++p) errors[p] = error_at(p, penalties[p]);
    const std::optional<BestPenalty> best = search.best(errors);
    if (!best) return std::nullopt;
    return finish(*best);
  }

 private:
  static constexpr Index kLanes = 128 / sizeof(T);  // rows that go through a recurrence together

  // Rows in the tridiagonal basis.
  struct Exact {
    Positions rows;    // among the scored
    Array<T> columns;  // for each `kLanes` rows, a line for each feature and one for the roots
  };

  [[nodiscard]] Index scored() const { return design_->shape().rows; }
  [[nodiscard]] bool probing() const {
    return facts_.rows >= kLeastRowsForProbes * features_ && scored() >= kTypicalRows;
  }

  bool reduce() {
    const Summary summary = attempt_.summary(*design_);
    norm_ = summary.norm();
    floor_ = attempt_.floor<T>(norm_);
    if (!std::isfinite(floor_)) return false;
    norm_ = std::max(norm_, floor_);
    centre_ = summary.centre();
    const View<double> gram = summary.sums().corner(features_, features_);
    Array<T> products(facts_.outputs(), features_);
    for (Index i = 0; i < features_; ++i) summary.centre_row(centre_, i, 1 / norm_, gram.row(i));
    for (Index k = 0; k < products.rows; ++k)
      summary.centre_row(centre_, features_ + 1 + k, 1, products.row(k));

    storage_ = backend_.allocate(features_, features_);
    form_.emplace(context_, gram, storage_);
    form_->to_basis(context_, products);
    loads_ = matrix_of(products);
    const double smallest = norm_ * form_->smallest_eigenvalue();
    smallest_ = std::max(0.0, smallest);
    floor_ = std::max({floor_, std::numeric_limits<T>::epsilon() * norm_ * form_->rounded_norm(),
                       -kFloorPerDeficit * smallest});
    return std::isfinite(smallest);
  }

  [[nodiscard]] Penalised penalised(double penalty) const { return {*form_, norm_, penalty}; }

  // The solution in the tridiagonal basis.
  [[nodiscard]] Matrix amounts(double penalty) const {
    const Array<double> columns(features_, loads_.rows());
    transpose(view_of(loads_), columns);
    penalised(penalty).solve(columns);
    Matrix result(loads_.rows(), features_);
    transpose(columns, view_of(result));
    return result;
  }

  // Random signs times A^−½, where A is the penalised matrix, in the tridiagonal basis. L⁻ᵀ would
  // do too, but the least change of rounding gives another basis, and would then give other probes.
  // A^−½ is 2/π times the integral of (A + t²)⁻¹ over t, which takes few steps in log t.
  [[nodiscard]] Matrix probes_at(double penalty) const {
    constexpr double kStep = 1.25;
    constexpr double kBeyond = 5;  // the spectrum's ends, for an error of 0.4%
    const Array<T> signs = converted<T>(view_of(draw_probes(features_, *attempt_.probe_seed)));
    form_->to_basis(context_, signs);
    const Array<double> start(features_, signs.rows);
    transpose(signs, start);
    const Array<double> solved(start.rows, start.cols);
    const auto sum = Array<double>::zeros(start.rows, start.cols);
    const double first = std::floor((std::log(penalty + smallest_) / 2 - kBeyond) / kStep);
    const double last = (std::log(penalty + norm_) / 2 + kBeyond) / kStep;
    for (Index step = std::lround(first); static_cast<double>(step) < last; ++step) {
      const double t = std::exp(static_cast<double>(step) * kStep);
      convert(start, solved);
      penalised(penalty + t * t).solve(solved);
      add_multiple(2 / std::numbers::pi * kStep * t, solved.data, sum.data, sum.rows * sum.cols);
    }
    Matrix probes(sum.cols, features_);
    transpose(sum, view_of(probes));
    return probes;
  }

  [[nodiscard]] std::vector<double> residual_squares(double penalty) const {
    const Matrix solution = amounts(penalty);
    std::vector<double> squares = centre_.target_squares;
    for (Index k = 0; k < facts_.outputs(); ++k) {
      const double* row = solution.row(k).data();
      squares[k] -= dot(row, loads_.row(k).data(), features_) + penalty * dot(row, row, features_);
    }
    return squares;
  }

  // 0 unless the sums give the squared residuals of all rows, of which only some are scored.
  [[nodiscard]] double known_squares(double penalty) const {
    if (attempt_.scored->empty()) return 0;
    return known_error(facts_, centre_, residual_squares(penalty), sizeof(T) == 4);
  }

  // From a row of the design to its residuals at each penalty, and then to the probes.
  [[nodiscard]] Array<T> map_of(std::span<const double> penalties, const Matrix& probes) const {
    const Index outputs = facts_.outputs();
    const Index residuals = std::ssize(penalties) * outputs;
    auto map = Array<T>::zeros(residuals + probes.rows(), features_ + 1 + outputs);
    for (Index p = 0; p < std::ssize(penalties); ++p)
      convert(view_of(amounts(penalties[p])), map.row_range(p * outputs, outputs));
    convert(view_of(probes), map.row_range(residuals, probes.rows()));
    form_->from_basis(context_, map.col_range(0, features_));
    for (Index i = 0; i < map.rows; ++i) {
      double offset = i < residuals ? centre_.targets[i % outputs] : 0;
      for (Index j = 0; j < features_; ++j) offset -= map(i, j) * centre_.features[j];
      map(i, features_) = static_cast<T>(offset);
      if (i < residuals) map(i, features_ + 1 + i % outputs) = -1;
    }
    return map;
  }

  [[nodiscard]] Exact exact(Positions rows) const {
    Exact result{std::move(rows), {}};
    if (result.rows.empty()) return result;
    Positions positions = result.rows;
    if (!attempt_.scored->empty()) {
      for (Index& position : positions) position = (*attempt_.scored)[position];
    }
    const Index count = std::ssize(positions);
    result.columns = Array<T>::zeros(ceil_div(count, kLanes), (features_ + 1) * kLanes);
    const View<T> centred{result.columns.data, round_up(count, kLanes), features_ + 1,
                          features_ + 1};
    const Array<T> means = converted<T>(view_of(centre_.features));
    attempt_.problem.design(backend_, positions)
        ->for_each("scoring", [&](Index first, In<T> block) {
          convert(block.col_range(0, centred.cols), centred.row_range(first, block.rows));
        });
    for (Index i = 0; i < count; ++i)
      add_multiple(-centred(i, features_), means.data, centred.row(i), features_);
    form_->to_basis(context_, centred.corner(count, features_));
    const Array<T> copy(kLanes, centred.cols);
    for (Index group = 0; group < result.columns.rows; ++group) {
      convert(centred.row_range(group * kLanes, kLanes), copy);
      transpose(copy, View<T>{result.columns.row(group), centred.cols, kLanes, kLanes});
    }
    return result;
  }

  // A row for each penalty, and a column for each of the rows.
  [[nodiscard]] Matrix leverages(const Exact& exact, std::span<const double> penalties) const {
    Matrix result(std::ssize(penalties), std::ssize(exact.rows));
    std::vector<Penalised> matrices;
    for (const double penalty : penalties) matrices.push_back(penalised(penalty));
    context_.pool().run(exact.columns.rows, [&](Index group, int /*worker*/) {
      for (Index p = 0; p < result.rows(); ++p) {
        std::array<T, kLanes> solved{};
        std::array<T, kLanes> sums{};
        const T* line = exact.columns.row(group);
        for (Index j = 0; j < features_; ++j, line += kLanes) {
          const auto below = static_cast<T>(matrices[p].below[j]);
          const auto inverse = static_cast<T>(matrices[p].inverses[j]);
          for (Index i = 0; i < kLanes; ++i) {
            solved[i] = line[i] - below * solved[i];
            sums[i] += inverse * solved[i] * solved[i];
          }
        }
        for (Index i = 0; i < std::min(kLanes, result.cols() - group * kLanes); ++i)
          result(p, group * kLanes + i) = sums[i] + line[i] * line[i] / centre_.weight;
      }
    });
    return result;
  }

  // Generalised cross-validation, up to a factor, from the typical rows' leverages.
  [[nodiscard]] double generalised_error(double penalty, std::span<const double> typical) const {
    const double mean = std::accumulate(typical.begin(), typical.end(), 0.0) / std::ssize(typical);
    return in_user_units(facts_, residual_squares(penalty)) / std::pow(slack_of(mean, false), 2);
  }

  // The penalty to probe at.
  [[nodiscard]] Index likely_best(std::span<const double> penalties) const {
    std::vector<double> errors(penalties.size());
    for (Index p = 0; p < std::ssize(penalties); ++p)
      errors[p] = generalised_error(penalties[p], typical_leverages_.row(p));
    return std::ranges::min_element(errors) - errors.begin();
  }

  // Sets `squares_`, and the leverages or what they follow from.
  void score(std::span<const double> penalties) {
    Matrix probes;
    Index probed = 0;
    if (probing()) {
      typical_leverages_ = leverages(typical_, penalties);
      probed = likely_best(penalties);
      probes = probes_at(penalties[probed]);
    }
    squares_ = Matrix(std::ssize(penalties), scored());
    rough_.assign(scored(), HUGE_VAL);
    design_->multiply("scoring", map_of(penalties, probes), [&](Index first, In<T> products) {
      for (Index i = 0; i < products.rows; ++i) {
        const T* next = products.row(i);
        for (Index p = 0; p < squares_.rows(); ++p) {
          for (const double scale : facts_.scales)
            squares_(p, first + i) += std::pow(scale * *next++, 2);
        }
        if (probing()) rough_[first + i] = dot(next, next, probes.rows()) + of_intercept(first + i);
      }
    });
    sensitive_ = exact(sensitive_rows(rough_, squares_.row(probed)));
    sensitive_leverages_ = leverages(sensitive_, penalties);
    if (!probing()) return;
    correct_leverages(rough_, sensitive_.rows, sensitive_leverages_.row(probed));
    probed_level_ = level_of(typical_leverages_.row(probed));
  }

  [[nodiscard]] double of_intercept(Index row) const {
    return facts_.weight(attempt_.scored->empty() ? row : (*attempt_.scored)[row]) / centre_.weight;
  }

  // The sum over the typical rows that are not sensitive of leverage / (1 − leverage).
  [[nodiscard]] double level_of(std::span<const double> typical) const {
    double sum = std::numeric_limits<double>::min();
    for (std::size_t i = 0; i < typical.size(); ++i) {
      if (!std::ranges::binary_search(sensitive_.rows, typical_.rows[i]))
        sum += typical[i] / slack_of(typical[i], false);
    }
    return sum;
  }

  // Of all scored rows. A probed one's leverage moves with the penalty as the typical ones' do.
  [[nodiscard]] std::vector<double> slacks(std::span<const double> sensitive,
                                           std::span<const double> typical) const {
    std::vector<double> result(scored());
    if (probing()) {
      const double factor = level_of(typical) / probed_level_;
      for (Index i = 0; i < scored(); ++i)
        result[i] = 1 / (1 + factor * rough_[i] / (1 - rough_[i]));
    }
    for (std::size_t i = 0; i < sensitive.size(); ++i)
      result[sensitive_.rows[i]] = slack_of(static_cast<T>(sensitive[i]), false);
    return result;
  }

  [[nodiscard]] double error_at(Index p, double penalty) const {
    const std::vector<double> slack =
        slacks(sensitive_leverages_.row(p),
               probing() ? typical_leverages_.row(p) : std::span<const double>());
    double fitted = 0;
    double left_out = 0;
    double share = 0;  // of all weight
    for (Index i = 0; i < scored(); ++i) {
      share += of_intercept(i);
      fitted += squares_(p, i);
      left_out += squares_(p, i) / (slack[i] * slack[i]);
    }
    const double known = known_squares(penalty);
    return known > 0 && fitted > 0 ? left_out * known / fitted : left_out / share;
  }

  Readout finish(const BestPenalty& best) {
    const std::span penalty(&best.penalty, 1);
    const Array<T> map = map_of(penalty, {});
    Readout readout{.coefficients = matrix_of(map.col_range(0, features_)),
                    .penalty = best.penalty,
                    .at_edge = best.at_edge,
                    .precision = kPrecisionOf<T>,
                    .solver = "tridiagonal",
                    .loo = start_leave_one_out(facts_, *attempt_.scored)};
    if (best.is_highest) readout.warnings.emplace_back(kNothingLearnt);
    LeaveOneOut& loo = readout.loo.value();
    loo.slack = slacks(leverages(sensitive_, penalty).row(0), leverages(typical_, penalty).row(0));
    design_->multiply("scoring", map, [&](Index first, In<T> products) {
      for (Index i = 0; i < products.rows; ++i) {
        for (Index k = 0; k < products.cols; ++k) loo.residuals(first + i, k) = -products(i, k);
      }
    });
    finish_readout(readout, facts_, centre_, residual_squares(best.penalty),
                   {floor_, smallest_ + best.penalty, true, false});
    return readout;
  }

  Backend<T>& backend_;
  Context& context_;
  const Attempt& attempt_;
  const Problem::Facts& facts_;
  Index features_;
  DesignPtr<T> design_;  // of all rows, and then of the scored ones

  Centre centre_;
  double norm_ = 0;  // by which the form is divided
  double floor_ = 0;
  double smallest_ = 0;
  Array<T> storage_;
  std::optional<linalg::Tridiagonal<T>> form_;
  Matrix loads_;  // the centred targets times the features, in that basis

  // The matrices have a row for each penalty.
  Matrix squares_;             // of each scored row's residuals, in the user's units
  std::vector<double> rough_;  // each one's leverage at the probed penalty
  Exact sensitive_;
  Matrix sensitive_leverages_;
  Exact typical_;
  Matrix typical_leverages_;
  double probed_level_ = 1;
};

}  // namespace

template <class T>
std::optional<Readout> tune_by_tridiagonal(Backend<T>& backend, const Attempt& attempt) {
  return Tuner<T>(backend, attempt).solve();
}

template std::optional<Readout> tune_by_tridiagonal(Backend<float>&, const Attempt&);
template std::optional<Readout> tune_by_tridiagonal(Backend<double>&, const Attempt&);

}  // namespace randlearn
