#include "methods/forecast/member.h"

#include <numbers>

#include "methods/recurrent/reservoir_method.h"
#include "methods/recurrent/search.h"
#include "methods/recurrent/validation.h"
#include "randlearn/reservoir.h"

namespace randlearn {
namespace {

constexpr std::size_t kMostMembers = 3;
constexpr double kWorstRatio = 3;  // of a member's validation error to the best

void write_waves(const Waves& waves, Index row, std::span<double> out) {
  for (std::size_t i = 0; i < waves.size(); ++i) {
    const double angle = 2 * std::numbers::pi * std::fmod(static_cast<double>(row) / waves[i], 1);
    // Off the axes, so that neither vanishes at a period of 2.
    out[2 * i] = std::cos(angle + 1);
    out[2 * i + 1] = std::sin(angle + 1);
  }
}

// A transformed series, with its waves as the inputs. It is held within the range of all but its
// few most extreme values, widened by half on each side.
class Lesson {
 public:
  Lesson(const Transform& transform, In<double> series, const Waves& waves)
      : targets(transform.apply(series)), inputs_(targets.rows(), 2 * std::ssize(waves)) {
    const Index dropped = targets.rows() < 20 ? 0 : std::min<Index>(2, 1 + targets.rows() / 50);
    for (Index k = 0; k < targets.cols(); ++k) {
      std::vector<double> sorted(targets.rows());
      for (Index i = 0; i < targets.rows(); ++i) sorted[i] = targets(i, k);
      std::sort(sorted.begin(), sorted.end());
      const double margin = (sorted.rbegin()[dropped] - sorted[dropped]) / 2;
      low.push_back(sorted[dropped] - margin);
      high.push_back(sorted.rbegin()[dropped] + margin);
      for (Index i = 0; i < targets.rows(); ++i)
        targets(i, k) = std::clamp(targets(i, k), low[k], high[k]);
    }
    for (Index i = 0; i < inputs_.rows(); ++i)
      write_waves(waves, transform.reach() + i, inputs_.row(i));
  }

  // The series was checked as it came, and a change of -999 is no code for a gap.
  [[nodiscard]] Dataset data() const {
    std::vector<Column> columns =
        Table::view(targets.data(), targets.rows(), targets.cols()).columns();
    for (Column& column : columns) column = column.written_as({.vouched = true});
    return {Table::view(inputs_.data(), inputs_.rows(), inputs_.cols()), Table(std::move(columns))};
  }

  Matrix targets;
  std::vector<double> low;
  std::vector<double> high;

 private:
  Matrix inputs_;
};

ReservoirOptions network_options(const ForecastOptions& options) {
  const Options network{{"method", "esn"},
                        {"feedback", "true"},
                        {"task", "regression"},
                        {"n_neurons", options.neurons},
                        {"random_state", static_cast<Index>(options.seed)}};
  return dynamic_cast<const ReservoirMethod&>(*method_of(network)).options;
}

// The mean absolute change of each channel, which puts their errors on one scale.
std::vector<double> units_of(In<double> series) {
  std::vector<double> units(series.cols);
  for (Index i = 1; i < series.rows; ++i) {
    for (Index k = 0; k < series.cols; ++k)
      units[k] += std::abs(series(i, k) - series(i - 1, k)) / static_cast<double>(series.rows);
  }
  std::replace(units.begin(), units.end(), 0.0, 1.0);
  return units;
}

NetworkPlan try_transform(Context& context, const Transform& transform, In<double> series,
                          const Waves& waves, Index horizon, const ForecastOptions& options,
                          bool tune) {
  const Lesson lesson(transform, series, waves);
  std::vector<std::string> unheard;
  const SequenceData data(context, lesson.data(), network_options(options), unheard);
  const auto loss = [&, units = units_of(series)](Index origin, In<double> outputs) {
    origin += transform.reach();
    const Matrix values = transform.restore(series.row_range(0, origin), outputs);
    double sum = 0;
    for (Index i = 0; i < values.rows(); ++i) {
      for (Index k = 0; k < values.cols(); ++k)
        sum += std::abs(values(i, k) - series(origin + i, k)) / units[k];
    }
    return sum / static_cast<double>(values.rows() * values.cols());
  };
  // Every transform is judged on the same rows.
  const Index end = lesson.targets.rows();
  const Index held = std::clamp<Index>(series.rows / 4, 1, 4000);
  const Index steps = std::clamp<Index>(2 * held / 3, 1, horizon);
  Validator validator(context, data, {{{0, 0, end - held}}, {{0, end - held, end}}},
                      {steps, std::clamp<Index>(1000 / steps, 16, 64), loss});
  const Blueprint blueprint = data.draw();
  const Settings settings =
      tune ? validator.tune(data.draw(kTuningUnits)) : starting_settings(blueprint.knobs);
  const Verdict verdict = validator.judge({data, blueprint.build(settings)}, std::nullopt, !tune);
  return {transform, settings, verdict.alpha, std::isnan(verdict.error) ? HUGE_VAL : verdict.error};
}

void keep_best(std::vector<NetworkPlan>& plans) {
  std::ranges::stable_sort(plans, {}, &NetworkPlan::error);
  while (plans.size() > kMostMembers || plans.back().error > kWorstRatio * plans.front().error)
    plans.pop_back();
}

}  // namespace

Waves waves_of(const std::vector<double>& cycles) {
  Waves waves;
  for (const double cycle : cycles) {
    const int most = waves.empty() ? 6 : 2;
    for (int harmonic = 1; harmonic <= most && cycle >= 2 * harmonic; ++harmonic)
      waves.push_back(cycle / harmonic);
  }
  return waves;
}

Matrix RunningNetwork::run_free(const Waves& waves, In<double> past, Index origin,
                                Index horizon) const {
  Stepper stepper(model, state);
  std::vector<double> inputs(2 * waves.size());
  Matrix outputs(horizon, past.cols);
  for (Index i = 0; i < horizon; ++i) {
    write_waves(waves, origin + i, inputs);
    const std::span<const double> next = stepper.step(inputs);
    for (Index k = 0; k < past.cols; ++k) outputs(i, k) = std::clamp(next[k], low[k], high[k]);
    stepper.teach(outputs.row(i));
  }
  return transform.restore(past, view_of(outputs));
}

void RunningNetwork::follow(const Waves& waves, In<double> series, Index first, Index end) {
  Stepper stepper(model, state);
  std::vector<double> inputs(2 * waves.size());
  Matrix truth =
      transform.apply(series.row_range(first - transform.reach(), end - first + transform.reach()));
  for (Index i = 0; i < truth.rows(); ++i) {
    write_waves(waves, first + i, inputs);
    stepper.step(inputs);
    for (Index k = 0; k < truth.cols(); ++k) truth(i, k) = std::clamp(truth(i, k), low[k], high[k]);
    stepper.teach(truth.row(i));
  }
  state = stepper.state();
}

std::vector<NetworkPlan> choose_plans(Context& context, In<double> series, const Waves& waves,
                                      const std::vector<Transform>& transforms, Index horizon,
                                      const ForecastOptions& options) {
  std::vector<NetworkPlan> plans;
  for (const Transform& transform : transforms) {
    const Context::Part part(context, "tuning", 0, 1);
    plans.push_back(try_transform(context, transform, series, waves, horizon, options, false));
  }
  keep_best(plans);
  for (NetworkPlan& plan : plans) {
    const Context::Part part(context, "tuning", &plan - plans.data() + 1, std::ssize(plans) + 1);
    plan = try_transform(context, plan.transform, series, waves, horizon, options, true);
  }
  keep_best(plans);
  return plans;
}

RunningNetwork fit_member(Context& context, const NetworkPlan& plan, In<double> series,
                          const Waves& waves, const ForecastOptions& options) {
  const Lesson lesson(plan.transform, series, waves);
  ReservoirOptions fixed = network_options(options);
  fixed.ridge.alpha = plan.alpha;
  fixed.shape.fixed = plan.settings;
  RunningNetwork member{plan.transform, model_of(fit_reservoir(context, lesson.data(), fixed))};
  member.low = lesson.low;
  member.high = lesson.high;
  member.follow(waves, series, plan.transform.reach(), series.rows);
  return member;
}

}  // namespace randlearn
