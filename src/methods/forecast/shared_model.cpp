#include "methods/forecast/shared_model.h"

#include "backend/backend.h"
#include "core/fail.h"
#include "data/values.h"
#include "linalg/factor.h"
#include "methods/forecast/mixture.h"
#include "random/stream.h"

namespace randlearn::forecasting {
namespace {

constexpr double kMostWindows = 16'000;  // more gained 0.2% on average, in twice the time
constexpr double kMostRead = 2.5e7;      // values in all those windows
constexpr double kMostTargets = 2e6;
constexpr int kPasses = 4;
constexpr Index kWorking = 1;  // the penalty of the passes
constexpr Index kBlockRows = 2048;
constexpr std::array<double, kLocals> kUsualMixture = {0, 0, 0.5, 0.5, 0};

// A window with few rows is unlike the one that a long series is forecast from.
Index first_origin(const Shape& shape, Index rows) {
  return std::min(std::max(kLeastWindow, rows / 4), 2 * shape.season() + kLeastWindow);
}

// Each row from `first` up to `end` is an origin with the chance `rate`.
void draw_origins(std::vector<Origin>& origins, const Panel& panel, Index channel, Index series,
                  Index first, Index end, double rate, std::uint64_t seed) {
  const Series& one = panel.series[series];
  Stream stream(seed, Purpose::row_sample, series, (one.first + end) & 0xFFFF);
  const auto skip = [&] {
    return rate < 1 ? static_cast<Index>(std::log(stream.uniform()) / std::log1p(-rate)) : 0;
  };
  for (Index row = first + skip(); row < end; row += 1 + skip()) {
    if (!std::isnan(one.cells(channel, row - 1))) origins.push_back({series, row});
  }
}

float mixed(const std::vector<double>& mixture, In<float> locals, Index step) {
  double sum = 0;
  for (Index k = 0; k < kLocals; ++k) sum += mixture[k] * locals(k, step);
  return static_cast<float>(sum);
}

double weight_of(const Windows& windows, Index i) {
  double cost = 0;
  bool known = false;
  for (Index step = 0; step < windows.horizon(); ++step) {
    cost += windows.cost(i, step);
    known = known || !std::isnan(windows.truth(i, step));
  }
  return known && windows.lengths[i] >= kLeastWindow ? cost / static_cast<double>(windows.horizon())
                                                     : 0;
}

std::vector<double> fit_mixture(const Windows& windows, double independent) {
  Mixture mixture(kLocals, windows.count() * windows.horizon());
  for (Index i = 0; i < windows.count(); ++i) {
    for (Index step = 0; step < windows.horizon(); ++step) {
      const float truth = windows.truth(i, step);
      if (!std::isnan(truth)) mixture.add(windows.locals_of(i), step, truth, windows.cost(i, step));
    }
  }
  return mixture.weights(kUsualMixture, independent);
}

// For each step, the mean of `term` over the values that are known, or `otherwise`.
template <class Term>
std::vector<double> step_means(In<float> values, double otherwise, const Term& term) {
  std::vector<double> sums(values.cols);
  std::vector<double> counts(values.cols);
  for (Index i = 0; i < values.rows; ++i) {
    for (Index step = 0; step < values.cols; ++step) {
      if (std::isnan(values(i, step))) continue;
      sums[step] += term(values(i, step));
      ++counts[step];
    }
  }
  return vector_of(values.cols, [&](Index step) {
    return counts[step] > 0 ? sums[step] / counts[step] : otherwise;
  });
}

// The factor of the ridge system. Sums in float32 may leave too little of a small penalty.
Matrix ridge_factor(Context& context, const Matrix& gram, double penalty) {
  for (;; penalty *= 10) {
    Matrix factor = gram;
    for (Index j = 0; j < factor.rows(); ++j) factor(j, j) += penalty;
    if (linalg::cholesky(context, view_of(factor))) return factor;
    if (!(penalty < 1e30)) fail<DataError>("the sums of the forecaster are not finite");
  }
}

// The regression on some windows, whose features and truth it takes over as its own.
class Regression {
 public:
  // With `fresh`, it settles the model's units.
  Regression(Context& context, SharedModel& model, Windows& windows, bool fresh)
      : context_(context),
        backend_(make_backend<float>(context)),
        model_(model),
        features_(windows.features),
        targets_(windows.truth),
        predictions_(Array<float>::zeros(targets_.rows, targets_.cols)),
        residuals_(targets_.rows, targets_.cols) {
    const auto weights = vector_of(windows.count(), [&](Index i) { return weight_of(windows, i); });
    for (Index i = 0; i < targets_.rows; ++i) {
      for (Index step = 0; step < targets_.cols; ++step)
        targets_(i, step) -=
            weights[i] > 0 ? mixed(model.mixture, windows.locals_of(i), step) : NAN;
    }
    if (fresh) {
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      const auto counted = std::ssize(weights) - std::ranges::count(weights, 0.0);
      model.mean_cost = counted > 0 ? total / static_cast<double>(counted) : 1;
      model.spreads = step_means(targets_, 1,
                                 [](float miss) { return 1e-6 + std::min(std::abs(miss), 20.0F); });
    }
    roots_ = vector_of(targets_.rows, [&](Index i) {
      return static_cast<float>(std::sqrt(weights[i] / model.mean_cost));
    });
    context.pool().run_ranges(targets_.rows, kBlockRows / 4,
                              [&](Index first, Index count, int /*worker*/) {
                                for (Index i = first; i < first + count; ++i) {
                                  const float root = roots_[i];
                                  std::for_each_n(features_.row(i), features_.cols,
                                                  [root](float& value) { value *= root; });
                                  for (Index step = 0; step < targets_.cols; ++step)
                                    targets_(i, step) /= static_cast<float>(model.spreads[step]);
                                }
                              });
    add_products(features_, model.gram);
  }

  // Sets the predictions, which are times the roots of the weights, and the residuals.
  void predict(In<double> coefficients) {
    if (features_.rows > 0 && coefficients.rows > 0)
      backend_->multiply(features_, converted<float>(coefficients), predictions_, Rounding::full);
    for (Index i = 0; i < targets_.rows; ++i) {
      const float unweigh = 1 / std::max(roots_[i], 1e-20F);
      for (Index step = 0; step < targets_.cols; ++step)
        residuals_(i, step) = targets_(i, step) - predictions_(i, step) * unweigh;
    }
  }

  // The pseudo-Huber loss bends at a share of the mean residual. A gain is about one over its
  // curvature, which is less where many targets are unknown.
  void tune_loss() {
    const auto sizes =
        step_means(residuals_, 1, [](float miss) { return std::min(std::abs(miss), 5.0F); });
    model_.threshold = std::max(
        0.4 * std::accumulate(sizes.begin(), sizes.end(), 0.0) / static_cast<double>(sizes.size()),
        1e-4);
    std::vector<double> curvatures(targets_.cols, 1);
    double rows = 1;
    for (Index i = 0; i < targets_.rows; ++i) {
      rows += roots_[i] > 0 ? 1 : 0;
      for (Index step = 0; step < targets_.cols; ++step)
        curvatures[step] += share_of(residuals_(i, step));
    }
    model_.gains = vector_of(
        targets_.cols, [&](Index step) { return std::min(1.2 * rows / curvatures[step], 10.0); });
  }

  void add_targets() {
    for (Index i = 0; i < targets_.rows; ++i) {
      for (Index step = 0; step < targets_.cols; ++step) {
        float& value = residuals_(i, step);
        const float clipped = std::isnan(value) ? 0 : value * share_of(value);
        value =
            predictions_(i, step) + roots_[i] * static_cast<float>(model_.gains[step]) * clipped;
      }
    }
    add_products(residuals_, model_.products);
  }

  // `working` is the factor for that penalty, if it is at hand.
  void solve_all(const Matrix& working) {
    const Index steps = targets_.cols;
    model_.coefficients = Matrix(std::ssize(kPenalties) * steps, features_.cols);
    for (Index k = 0; k < std::ssize(kPenalties); ++k) {
      const View<double> own = view_of(model_.coefficients).row_range(k * steps, steps);
      convert(view_of(model_.products), own);
      const bool at_hand = k == kWorking && working.rows() > 0;
      linalg::cholesky_solve(
          view_of(at_hand ? working : ridge_factor(context_, model_.gram, kPenalties[k])), own);
    }
  }

 private:
  // Of a residual, that counts.
  [[nodiscard]] float share_of(float residual) const {
    const float ratio = residual / static_cast<float>(model_.threshold);
    return std::isnan(residual) ? 0 : 1 / std::sqrt(1 + std::min(ratio * ratio, 1e30F));
  }

  void add_products(In<float> columns, Matrix& sums) {
    for (Index first = 0; first < columns.rows; first += kBlockRows) {
      const Index count = std::min(kBlockRows, columns.rows - first);
      backend_->accumulate(columns.row_range(first, count), features_.row_range(first, count),
                           view_of(sums), true);
    }
  }

  Context& context_;
  std::unique_ptr<Backend<float>> backend_;
  SharedModel& model_;
  View<float> features_;
  View<float> targets_;
  Array<float> predictions_;
  Array<float> residuals_;
  std::vector<float> roots_;
};

}  // namespace

SharedModel SharedModel::fit(Context& context, const Panel& panel, Observer observer,
                             const Cutoffs& cutoffs, double effort, std::uint64_t seed) {
  SharedModel model{std::move(observer)};
  const Shape& shape = model.observer.shape;
  const auto steps = static_cast<double>(shape.horizon);
  double all = 1;
  for (const Index rows : cutoffs)
    all += static_cast<double>(std::max<Index>(rows - first_origin(shape, rows), 0));
  const double most =
      effort *
      std::min({kMostWindows, kMostRead / static_cast<double>(shape.memory), kMostTargets / steps});
  model.rate = std::min(1.0, most / all);
  std::vector<Origin> origins;
  for (Index i = 0; i < std::ssize(cutoffs); ++i) {
    draw_origins(origins, panel, model.observer.channel, i, first_origin(shape, cutoffs[i]),
                 cutoffs[i], model.rate, seed);
  }
  Windows windows = model.observer.observe(context, panel.schedule.timeline, panel.series, origins,
                                           cutoffs, cutoffs);
  model.mixture = fit_mixture(windows, std::min(all / steps, most));
  model.gram = Matrix(windows.features.cols, windows.features.cols);
  Regression regression(context, model, windows, true);
  Matrix factor = ridge_factor(context, model.gram, kPenalties[kWorking]);
  for (int pass = 0; pass < kPasses; ++pass) {
    if (pass > 0) linalg::cholesky_solve(view_of(factor), view_of(model.products));
    regression.predict(view_of(model.products));
    regression.tune_loss();
    model.products = Matrix(shape.horizon, windows.features.cols);
    regression.add_targets();
  }
  regression.solve_all(factor);
  return model;
}

void SharedModel::update(Context& context, const Panel& panel, const Cutoffs& before,
                         std::uint64_t seed) {
  const Index steps = observer.shape.horizon;
  const Cutoffs lengths = panel.lengths();
  std::vector<Origin> origins;
  for (Index i = 0; i < std::ssize(before); ++i) {
    const Index first = std::max(before[i] - steps + 1, first_origin(observer.shape, lengths[i]));
    draw_origins(origins, panel, observer.channel, i, first, lengths[i] - steps + 1, rate, seed);
  }
  if (origins.empty()) return;
  Windows windows =
      observer.observe(context, panel.schedule.timeline, panel.series, origins, lengths, lengths);
  Regression regression(context, *this, windows, false);
  regression.predict(view_of(coefficients).row_range(kWorking * steps, steps));
  regression.add_targets();
  regression.solve_all({});
}

Array<float> SharedModel::candidates(Context& context, const Windows& windows) const {
  const Index steps = windows.horizon();
  Array<float> all(windows.count(), kCandidates * steps);
  if (all.rows == 0) return all;
  make_backend<float>(context)->multiply(windows.features, converted<float>(view_of(coefficients)),
                                         all.col_range(kCorrected * steps, coefficients.rows()),
                                         Rounding::full);
  // Windows overlap, so those of a short series amount to few lessons. The last sum counts them.
  const double lessons = gram(gram.rows() - 1, gram.rows() - 1) / static_cast<double>(steps);
  const auto earned = static_cast<float>(lessons > 0 ? lessons / (lessons + 3) : 0);
  for (Index i = 0; i < all.rows; ++i) {
    const View<float> own{all.row(i), kCandidates, steps, steps};
    std::copy_n(windows.locals.row(i), kLocals * steps, own.data);
    const float trust = windows.lengths[i] >= kLeastWindow ? earned : 0;
    for (Index step = 0; step < steps; ++step) {
      own(kMixed, step) = mixed(mixture, own, step);
      for (Index k = kCorrected; k < kCandidates; ++k)
        own(k, step) = own(kMixed, step) + trust * static_cast<float>(spreads[step]) * own(k, step);
      const Adjustment& frame = windows.frames(i, step);
      const auto floor =
          static_cast<float>(frame.factor > 0 ? frame.removed(windows.floors[i]) : 0);
      for (Index k = 0; k < kCandidates; ++k) own(k, step) = std::max(own(k, step), floor);
    }
  }
  return all;
}

}  // namespace randlearn::forecasting
