#include "methods/forecast/backtest.h"

#include "data/values.h"
#include "methods/forecast/mixture.h"

namespace randlearn::forecasting {
namespace {

constexpr Index kRounds = 2;     // each with a model of its own
constexpr double kEffort = 0.4;  // of those models
constexpr Index kStages = 6;     // each with a blend of its own
constexpr Index kWantedOrigins = 6000;
constexpr Index kMostOrigins = 200;  // in one series
constexpr Index kMostTestRows = 5000;
constexpr std::array<double, kCandidates> kUsualBlend = {0, 0, 0, 0, 0, 0.45, 0.05, 0.2, 0.3};

// That of the series with the median row.
Index usual_length(Cutoffs lengths) {
  std::ranges::sort(lengths);
  Index rest = std::accumulate(lengths.begin(), lengths.end(), Index{0}) / 2;
  return *std::ranges::find_if(lengths, [&](Index length) { return (rest -= length) < 0; });
}

// The origins: evenly spaced in the last fifth of a usual series, or in up to a third if that is
// short. All series that run up to the present have them at the same times, or one would show the
// model what was to come for another.
class Stretch {
 public:
  Stretch(const Panel& panel, Index horizon) : lengths(panel.lengths()) {
    const Index count = std::ssize(panel.series);
    const Index most =
        std::clamp<Index>(kWantedOrigins / count, count > kWantedOrigins ? 2 : 4, kMostOrigins);
    const Index usual = usual_length(lengths);
    rows_ = std::min({std::max(2 * horizon, usual / 5), usual / 3, most * horizon, kMostTestRows});
    steps = std::clamp<Index>(2 * rows_ / 3, 1, horizon);
    origins_ = std::min(rows_ - steps + 1, most);
    const Index present = std::ranges::max_element(panel.series, {}, &Series::end)->end();
    for (const Series& series : panel.series) {
      const Index pause = present - series.end();
      ends_.push_back(series.length() + (2 * pause <= rows_ ? pause : 0));
      Index rank = 0;
      while (rank < origins_ && !tests(std::ssize(firsts_), rank)) ++rank;
      firsts_.push_back(row(std::ssize(firsts_), rank));
    }
  }

  // The rank of the first origin of that stage.
  [[nodiscard]] Index start(Index stage) const { return ceil_div(stage * origins_, kStages); }

  // Past the last origin, it is the length.
  [[nodiscard]] Index row(Index one, Index rank) const {
    if (rank >= origins_) return lengths[one];
    const Index back = rows_ - rank * (rows_ - steps) / std::max<Index>(origins_ - 1, 1);
    return std::clamp<Index>(ends_[one] - back, 0, lengths[one]);
  }

  // The first half of a young series is unlike the window that it will be forecast from.
  [[nodiscard]] bool tests(Index one, Index rank) const {
    const Index at = row(one, rank);
    return at > 0 && at < lengths[one] && (rank + 1 == origins_ ? 3 : 2) * at >= lengths[one];
  }

  // How many forecasts would fit end to end in the tested rows before the limit.
  [[nodiscard]] double independent(Index one, Index limit) const {
    return static_cast<double>(std::max<Index>(limit - firsts_[one], 0)) /
           static_cast<double>(steps + 1);
  }

  Cutoffs lengths;
  Index steps = 0;

 private:
  Index rows_ = 0;
  Index origins_ = 0;
  Cutoffs ends_;
  Cutoffs firsts_;
};

// One round's forecasts, before they are blended.
struct Round {
  std::vector<Origin> origins;
  std::vector<Index> stages;
  Windows windows;
  Array<float> candidates;
};

class Tester {
 public:
  Tester(const Panel& panel, Index horizon)
      : panel_(panel), horizon_(horizon), stretch_(panel, horizon) {}

  [[nodiscard]] const Cutoffs& lengths() const { return stretch_.lengths; }

  void run(Context& context, Index round, const SharedFit& fit) {
    const Cutoffs cutoffs = starts_of(round * kStages / kRounds);
    const SharedModel model = fit(cutoffs, kEffort);
    channel_ = model.observer.channel;
    season_ = model.observer.shape.season();
    std::vector<Origin> origins;
    std::vector<Index> stages;
    for (Index i = 0; i < std::ssize(cutoffs); ++i) {
      for (Index stage = round * kStages / kRounds; stage < (round + 1) * kStages / kRounds;
           ++stage) {
        for (Index rank = stretch_.start(stage); rank < stretch_.start(stage + 1); ++rank) {
          const Index row = stretch_.row(i, rank);
          if (!stretch_.tests(i, rank) || std::isnan(panel_.series[i].cells(channel_, row - 1)))
            continue;
          origins.push_back({i, row});
          stages.push_back(stage);
        }
      }
    }
    Windows windows = model.observer.observe(context, panel_.schedule.timeline, panel_.series,
                                             origins, cutoffs, lengths());
    Array<float> candidates = model.candidates(context, windows);
    windows.features = {};
    windows.locals = {};
    rounds_.push_back(
        {std::move(origins), std::move(stages), std::move(windows), std::move(candidates)});
  }

  // From the errors on the rows before the limits. Each series then leans to what suited it.
  [[nodiscard]] Blend blend(const Cutoffs& limits) const {
    Index cells = 0;
    for_errors(limits, [&](const Round& /*round*/, Index /*i*/, Index /*step*/) { ++cells; });
    Mixture mixture(kCandidates, cells);
    Blend blend{.own = Matrix(std::ssize(limits), kCandidates)};
    for_errors(limits, [&](const Round& round, Index i, Index step) {
      const In<float> candidates{round.candidates.row(i), kCandidates, horizon_, horizon_};
      const float truth = round.windows.truth(i, step);
      const double cost = round.windows.cost(i, step);
      mixture.add(candidates, step, truth, cost);
      // A season that repeats exactly has no MASE, but its errors still tell what suits it.
      const double weight = std::max(cost, 1e-3);
      for (Index k = 0; k < kCandidates; ++k)
        blend.own(round.origins[i].series, k) += weight * std::abs(candidates(k, step) - truth);
    });
    blend.shared = mixture.weights(kUsualBlend, independent(limits));
    for (Index one = 0; one < blend.own.rows(); ++one)
      lean(blend.own.row(one), blend.shared, stretch_.independent(one, limits[one]));
    return blend;
  }

  // Each stage is blended as the rows before it advise.
  [[nodiscard]] Runs runs(Context& context) const {
    std::vector<Blend> blends(kStages);
    context.pool().run(
        kStages, [&](Index stage, int /*worker*/) { blends[stage] = blend(starts_of(stage)); });
    const Index count = origins();
    Runs runs{Matrix(count, Runs::kPlaces), Matrix(count, horizon_), Matrix(count, horizon_),
              Matrix(count, horizon_), Matrix(count, 1)};
    std::vector<std::pair<const Round*, Index>> order;
    for (const Round& round : rounds_) {
      for (Index i = 0; i < round.windows.count(); ++i) order.emplace_back(&round, i);
    }
    std::ranges::stable_sort(order, {},
                             [](const auto& run) { return run.first->origins[run.second].series; });
    context.pool().run(count, [&](Index run, int /*worker*/) {
      const auto [round, i] = order[run];
      const auto [one, row] = round->origins[i];
      const Series& series = panel_.series[one];
      const auto values = series.cells.row(channel_);
      const auto past = values.first(row).last(std::min(row, kMostTestRows + season_));
      set_row(runs.places, run, one, series.first + row,
              mean_change(past, row > season_ ? season_ : 1));
      runs.naive(run, 0) = values[row - 1];
      for (Index step = 0; step < horizon_; ++step) {
        const double value =
            blends[round->stages[i]].of(one, round->candidates.row(i), step, horizon_);
        runs.forecasts(run, step) =
            std::max(round->windows.frames(i, step).applied(value), round->windows.floors[i]);
        const bool scored = step < std::min(stretch_.steps, series.length() - row);
        runs.actual(run, step) = scored ? values[row + step] : NAN;
        Index back = row - season_ + step % season_;
        while (back >= 0 && std::isnan(values[back])) back -= season_;
        runs.seasonal_naive(run, step) = values[back >= 0 ? back : row - 1];
      }
    });
    return runs;
  }

  [[nodiscard]] ErrorModel errors(const Blend& blend) const {
    Array<float> errors(origins(), horizon_);
    std::fill_n(errors.data, errors.rows * horizon_, NAN);
    for_errors(lengths(), [&](const Round& round, Index i, Index step) {
      const Index run = &round == rounds_.data() ? i : errors.rows - 1 - i;
      errors(run, step) = round.windows.truth(i, step) -
                          static_cast<float>(blend.of(round.origins[i].series,
                                                      round.candidates.row(i), step, horizon_));
    });
    return ErrorModel::fit(errors, std::max(2.0, 2 * independent(lengths())));
  }

 private:
  // A candidate that was much worse than the best in this series loses its weight there. The power
  // grows with the evidence, and a little weight for all lets an odd series take up any.
  static void lean(std::span<double> errors, const std::vector<double>& shared,
                   double independent) {
    const double least = *std::ranges::min_element(errors) + 1e-12;
    const double power = std::sqrt(independent);
    double total = 0;
    for (Index k = 0; k < kCandidates; ++k) {
      const double likelihood = std::pow(least / (errors[k] + 1e-12), power);
      total += errors[k] = (shared[k] + (independent > 0 ? 0.003 : 0)) * likelihood;
    }
    for (double& weight : errors) weight /= total;
  }

  [[nodiscard]] Cutoffs starts_of(Index stage) const {
    return vector_of(std::ssize(lengths()),
                     [&](Index i) { return stretch_.row(i, stretch_.start(stage)); });
  }

  [[nodiscard]] Index origins() const {
    return rounds_[0].windows.count() + rounds_[1].windows.count();
  }

  [[nodiscard]] double independent(const Cutoffs& limits) const {
    double sum = 0;
    for (Index one = 0; one < std::ssize(limits); ++one)
      sum += stretch_.independent(one, limits[one]);
    return sum;
  }

  template <class Visit>
  void for_errors(const Cutoffs& limits, const Visit& visit) const {
    for (const Round& round : rounds_) {
      for (Index i = 0; i < round.windows.count(); ++i) {
        const auto [one, row] = round.origins[i];
        for (Index step = 0; step < std::min(stretch_.steps, limits[one] - row); ++step) {
          if (!std::isnan(round.windows.truth(i, step))) visit(round, i, step);
        }
      }
    }
  }

  const Panel& panel_;
  Index horizon_;
  Index channel_ = 0;
  Index season_ = 1;
  Stretch stretch_;
  std::vector<Round> rounds_;
};

}  // namespace

double Blend::of(Index series, const float* candidates, Index step, Index steps) const {
  double sum = 0;
  for (Index k = 0; k < kCandidates; ++k) sum += own(series, k) * candidates[k * steps + step];
  return sum;
}

ChannelModel fit_and_backtest(Context& context, const Panel& panel, const SharedFit& fit,
                              Index horizon) {
  Tester tester(panel, horizon);
  for (Index round = 0; round < kRounds; ++round) {
    const Context::Part part(context, "backtesting", round, kRounds);
    tester.run(context, round, fit);
  }
  const Context::Part part(context, "fitting", 0, 1);
  ChannelModel model{
      fit(tester.lengths(), 1), tester.blend(tester.lengths()), {}, tester.runs(context)};
  model.errors = tester.errors(model.blend);
  return model;
}

}  // namespace randlearn::forecasting
