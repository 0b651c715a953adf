#include "readout/conjugate.h"

#include <cmath>
#include <limits>

#include "linalg/factor.h"
#include "random/stream.h"
#include "readout/cholesky.h"

namespace randlearn {
namespace {

constexpr Index kProbes = 16;
constexpr Index kTuningRows = 512;
constexpr Index kScoredRows = 3000;
constexpr Index kMostSteps = 40;

// A row beyond this leverage in the sample stands for a direction that the sample gets wrong.
constexpr double kHighLeverage = 0.8;

// All rows take this share of the sample's best penalty. More rows can afford the finer directions,
// and with so many for each feature, too low a penalty costs next to nothing.
constexpr double kPenaltyShare = 0.01;

// Steps end when all that is left to gain is this share of the squared error.
constexpr double kTolerance = 2e-4;
constexpr double kFineTolerance = 1e-10;

// In the time of one float64 operation of a Gram matrix, for each row and feature.
double step_cost(const RidgeShape& shape) {
  return 50 + static_cast<double>(shape.inputs + 4 * shape.outputs);
}

class Solver {
 public:
  Solver(Context& context, const Problem& sample, const Population& population,
         const RidgeSettings& settings)
      : context_(context),
        backend_(make_backend<double>(context)),
        sample_(sample),
        facts_(sample.facts()),
        population_(population),
        settings_(settings),
        size_(facts_.features() + 1),
        summary_(*sample.design(*backend_, {})),
        floor_(gram_floor<double>(facts_, summary_.norm())),
        factor_(size_, size_) {}

  std::optional<Readout> solve() {
    if (!std::isfinite(floor_)) return std::nullopt;
    const double for_sample =
        settings_.penalty ? std::max(*settings_.penalty, 100 * floor_) : tune();
    penalty_ = settings_.penalty.value_or(kPenaltyShare * for_sample);
    if (!fit_sample(for_sample)) return std::nullopt;
    single_ = float32_will_do();
    if (!start()) return std::nullopt;
    const double affordable = static_cast<double>(size_) / step_cost({.outputs = facts_.outputs()});
    const Index most = std::clamp<Index>(std::lround(affordable), kMostSteps / 2, kMostSteps);
    for (Index steps = 0; !converged(); ++steps) {
      if (steps == most || !step()) return std::nullopt;
    }
    return finish();
  }

 private:
  // One for each output.
  struct Search {
    std::vector<double> residual;
    std::vector<double> direction;
    double left = 0;       // about what the objective can still gain
    double gained = 0;     // in the last step
    double objective = 0;  // the squared error, with the penalty's part
  };

  [[nodiscard]] double squared_norm(Index output) const {
    return dot(solutions_.row(output), solutions_.row(output), size_ - 1);
  }

  void load_sample(double factor) {
    for (Index i = 0; i < size_; ++i) {
      const double* sums = summary_.sums().row(i);
      std::transform(sums, sums + i + 1, factor_.row(i), [&](double sum) { return factor * sum; });
    }
  }

  void add_to_factor(const Summary& summary, double factor) {
    for (Index i = 0; i < size_; ++i)
      add_multiple(factor, summary.sums().row(i), factor_.row(i), i + 1);
  }

  bool fit_sample(double penalty) {
    load_sample(1);
    if (!factor_ridge(context_, factor_, penalty)) return false;
    const In<double> products = summary_.sums().row_range(size_, facts_.outputs());
    solutions_ = converted<double>(products.col_range(0, size_));
    linalg::cholesky_solve(factor_, solutions_);
    squares_.clear();
    for (Index k = 0; k < facts_.outputs(); ++k) {
      squares_.push_back(products(k, size_ + k) - dot(solutions_.row(k), products.row(k), size_) -
                         penalty * squared_norm(k));
    }
    return true;
  }

  // The sample's leave-one-out error, up to a factor, from the ratio on a few `rows` of its design.
  double error_with(double penalty, In<double> rows) {
    if (!fit_sample(penalty)) return HUGE_VAL;
    const Array<double> whitened = converted<double>(rows.col_range(0, size_));
    linalg::solve_lower(context_, factor_, whitened);
    double known = 0;
    double fitted = 0;
    double left_out = 0;
    for (Index k = 0; k < facts_.outputs(); ++k) {
      const double scale = facts_.scales[k];
      known += scale * scale * std::max(squares_[k], 0.0);
      for (Index i = 0; i < rows.rows; ++i) {
        const double residual =
            scale * (rows(i, size_ + k) - dot(rows.row(i), solutions_.row(k), size_));
        fitted += residual * residual;
        left_out +=
            std::pow(residual / slack_of(dot(whitened.row(i), whitened.row(i), size_), false), 2);
      }
    }
    return fitted > 0 ? known * left_out / fitted : 0;
  }

  // A factorisation for each penalty costs less than one spectrum, as the search is coarse. It can
  // be, since the penalty matters less to all rows than to the sample.
  double tune() {
    const Positions some =
        spread_sample(facts_.rows, std::min(kTuningRows, facts_.rows), settings_.seed);
    const DesignPtr<double> design = sample_.design(*backend_, some);
    const Array<double> rows(std::ssize(some), design->shape().cols());
    design->for_each("tuning", [&](Index first, In<double> block) {
      backend_->copy<double>(block, rows.row_range(first, block.rows));
    });
    const double first = std::max(1e-7 * summary_.norm(), 100 * floor_);
    double best = first;
    double least = error_with(best, rows);
    for (const double factor : {0.1, 10.0}) {
      if (best != first) break;
      while (best * factor >= 100 * floor_ && best * factor < 1e9 * first) {
        const double next = best * factor;
        const double error = error_with(next, rows);
        if (!(error < least)) break;
        best = next;
        least = error;
      }
    }
    return best;
  }

  // Products do not square the condition number, so float32 only has to hold the predictions.
  [[nodiscard]] bool float32_will_do() const {
    if (settings_.precision != Precision::automatic)
      return settings_.precision != Precision::float64;
    constexpr double kEpsilon = std::numeric_limits<float>::epsilon();
    const double noise = kEpsilon * kEpsilon * facts_.magnitude * static_cast<double>(facts_.rows);
    bool enough = facts_.magnitude > 1e-10 && facts_.magnitude < 1e20 && noise < 1e-3 * penalty_;
    for (Index k = 0; k < facts_.outputs(); ++k)
      enough = enough && noise * squared_norm(k) < kTolerance * squares_[k];
    return enough;
  }

  [[nodiscard]] double share() const {
    return static_cast<double>(facts_.rows) / static_cast<double>(population_.rows);
  }

  // With the factor of the sample's Gram matrix in place.
  [[nodiscard]] Matrix probes() const {
    Matrix probes(kProbes, size_);
    for (Index i = 0; i < kProbes; ++i) {
      Stream stream(settings_.seed, Purpose::probes, i);
      for (double& value : probes.row(i))
        value = stream.sign() / std::sqrt(kProbes * kHighLeverage);
    }
    linalg::solve_lower(context_, factor_, view_of(probes), true);
    return probes;
  }

  // Outliers count as themselves, and the rest of the sample stands for all other rows.
  bool precondition(const Population::Outliers& outliers) {
    const Index found = outliers.problem != nullptr ? outliers.problem->facts().rows : 0;
    const Index rest = facts_.rows - std::ssize(outliers.in_sample);
    const double factor = static_cast<double>(population_.rows - found) /
                          static_cast<double>(std::max<Index>(rest, 1));
    load_sample(factor);
    if (!outliers.in_sample.empty())
      add_to_factor(Summary(*sample_.design(*backend_, outliers.in_sample)), -factor);
    double floor = factor * floor_;
    if (found > 0) {
      const Summary extra(*outliers.problem->design(*backend_, {}));
      add_to_factor(extra, 1);
      floor += gram_floor<double>(outliers.problem->facts(), extra.norm());
    }
    return factor_ridge(context_, factor_, std::max(penalty_, 10 * floor));
  }

  // Sets `left`, and returns the preconditioned residual.
  std::vector<double> precondition(Search& search) const {
    std::vector<double> scaled = search.residual;
    linalg::cholesky_solve(factor_, view_of(scaled));
    search.left = dot(scaled.data(), search.residual.data(), size_);
    return scaled;
  }

  // From the sample's solution.
  bool start() {
    Matrix vectors(facts_.outputs(), size_ + facts_.outputs());
    for (Index k = 0; k < facts_.outputs(); ++k) {
      add_multiple(-1.0, solutions_.row(k), vectors.row(k).data(), size_);
      vectors(k, size_ + k) = 1;
    }
    load_sample(1);
    if (!factor_ridge(context_, factor_, std::max(penalty_ * share(), 10 * floor_))) return false;
    Population::Outliers outliers;
    const Matrix product = population_.multiply(vectors, single_, probes(), outliers);
    if (!precondition(outliers)) return false;
    for (Index k = 0; k < facts_.outputs(); ++k) {
      Search search{{product.row(k).begin(), product.row(k).end() - 1}};
      add_multiple(-penalty_, solutions_.row(k), search.residual.data(), size_ - 1);
      search.direction = precondition(search);
      search.gained = search.left;
      search.objective = product(k, size_) + penalty_ * squared_norm(k);
      searches_.push_back(std::move(search));
    }
    return true;
  }

  [[nodiscard]] double squared_error(Index output) const {
    return searches_[output].objective - penalty_ * squared_norm(output);
  }

  // `left` is too low where the preconditioner is too high, which the last gain would show.
  [[nodiscard]] bool converged() const {
    const double tolerance =
        settings_.precision == Precision::float64 ? kFineTolerance : kTolerance;
    for (Index k = 0; k < facts_.outputs(); ++k) {
      const double bar = tolerance * squared_error(k);
      if (!(searches_[k].left <= bar && searches_[k].gained <= 10 * bar)) return false;
    }
    return true;
  }

  bool step() {
    Matrix vectors(facts_.outputs(), size_ + facts_.outputs());
    for (Index k = 0; k < facts_.outputs(); ++k)
      std::copy_n(searches_[k].direction.begin(), size_, vectors.row(k).begin());
    Population::Outliers unused;
    Matrix product = population_.multiply(vectors, single_, {}, unused);
    for (Index k = 0; k < facts_.outputs(); ++k) {
      Search& search = searches_[k];
      search.gained = 0;
      if (search.left == 0) continue;
      double* direction = search.direction.data();
      add_multiple(penalty_, direction, product.row(k).data(), size_ - 1);
      const double length =
          search.left / (product(k, size_) + penalty_ * dot(direction, direction, size_ - 1));
      if (!std::isfinite(length)) return false;
      add_multiple(length, direction, solutions_.row(k), size_);
      add_multiple(-length, product.row(k).data(), search.residual.data(), size_);
      search.gained = length * search.left;
      search.objective -= search.gained;
      const double before = search.left;
      std::vector<double> next = precondition(search);
      add_multiple(search.left / before, direction, next.data(), size_);
      search.direction = std::move(next);
    }
    return true;
  }

  // The preconditioner stands in for the Gram matrix in the leverages, which are small.
  Readout finish() {
    Readout readout{.coefficients = matrix_of(solutions_.col_range(0, size_ - 1)),
                    .penalty = penalty_,
                    .precision = single_ ? Precision::float32 : Precision::float64,
                    .solver = "cg"};
    if (const Index count = std::min(settings_.loo_rows.value_or(kScoredRows), facts_.rows)) {
      const Attempt attempt{sample_, penalty_, spread_sample(facts_.rows, count, settings_.seed),
                            0};
      readout.loo = score_by_factor(*sample_.design(*backend_, *attempt.scored), attempt, factor_,
                                    solutions_);
    }
    Centre centre{.features = std::vector<double>(size_ - 1),
                  .target_squares = std::vector<double>(facts_.outputs())};
    for (Index k = 0; k < facts_.outputs(); ++k) {
      centre.targets.push_back(solutions_(k, size_ - 1));
      squares_[k] = squared_error(k);
    }
    Problem::Facts all = facts_;
    all.rows = population_.rows;
    finish_readout(readout, all, centre, squares_, {1, 1, false, false});
    return readout;
  }

  Context& context_;
  std::unique_ptr<Backend<double>> backend_;
  const Problem& sample_;
  const Problem::Facts& facts_;
  const Population& population_;
  const RidgeSettings& settings_;
  Index size_;  // the features, and then the intercept
  Summary summary_;
  double floor_;
  Array<double> factor_;
  Array<double> solutions_;
  std::vector<double> squares_;
  std::vector<Search> searches_;
  double penalty_ = 0;
  bool single_ = false;
};

}  // namespace

template <class T>
Matrix gram_times(Design<T>& design, const Matrix& vectors, const Matrix& probes,
                  std::vector<double>& scores) {
  Backend<T>& backend = design.backend();
  const Index size = design.shape().features + 1;
  const Array<T> maps = backend.from_host(converted<T>(view_of(vectors)));
  const Array<T> probing =
      probes.rows() > 0 ? backend.from_host(converted<T>(view_of(probes))) : Array<T>();
  const Array<T> buffer =
      backend.allocate(design.shape().block_rows, std::max(vectors.rows(), probes.rows()));
  const Array<double> sums = backend.template allocate<double>(vectors.rows(), size);
  Matrix product(vectors.rows(), size + 1);
  Array<T> copy;
  design.for_each("multiplying", [&](Index first, In<T> block) {
    const View<T> images = buffer.corner(block.rows, vectors.rows());
    backend.multiply(block, maps, images, Rounding::full);
    backend.accumulate(images, block.col_range(0, size), sums, first > 0);
    const In<T> host = backend.on_host(images, copy);
    for (Index i = 0; i < host.rows; ++i) {
      for (Index k = 0; k < host.cols; ++k) product(k, size) += std::pow(double{host(i, k)}, 2);
    }
    if (probes.rows() == 0) return;
    const View<T> probed = buffer.corner(block.rows, probes.rows());
    backend.multiply(block.col_range(0, size), probing, probed, Rounding::full);
    const In<T> found = backend.on_host(probed, copy);
    for (Index i = 0; i < found.rows; ++i)
      scores.push_back(dot(found.row(i), found.row(i), found.cols));
  });
  backend.template copy<double>(sums, view_of(product).col_range(0, size));
  return product;
}

double conjugate_gain(const RidgeShape& shape, bool single_gram) {
  constexpr double kPasses = 7;
  constexpr double kFactorisations = 8;
  const auto rows = static_cast<double>(shape.rows);
  const auto features = static_cast<double>(shape.features);
  const auto sampled = static_cast<double>(shape.sampled);
  const double exact = rows * (features * (single_gram ? 0.5 : 1) + step_cost(shape));
  return exact / (1.5 * sampled * features + kFactorisations * features * features / 3 +
                  kPasses * rows * step_cost(shape));
}

std::optional<Readout> solve_by_conjugate_gradients(Context& context, const Problem& sample,
                                                    const Population& population,
                                                    const RidgeSettings& settings) {
  return Solver(context, sample, population, settings).solve();
}

template Matrix gram_times(Design<float>&, const Matrix&, const Matrix&, std::vector<double>&);
template Matrix gram_times(Design<double>&, const Matrix&, const Matrix&, std::vector<double>&);

}  // namespace randlearn
