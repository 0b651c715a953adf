// The ELM-kernel SVM (Frénay and Verleysen): a linear support vector machine on the hidden layer,
// for each target, or for each class against the rest.

#include <cmath>
#include <set>

#include "core/fail.h"
#include "fit/honesty.h"
#include "methods/elm.h"
#include "methods/list.h"
#include "random/stream.h"
#include "readout/map_problem.h"
#include "readout/margin_solver.h"

namespace randlearn {
namespace {

constexpr Index kPilotRows = 4000;

struct SvmOptions {
  std::optional<double> cost;
  std::optional<double> epsilon;
  std::uint64_t seed;
};

// A tuned ridge readout on some of the rows. It tells the noise and a fitting penalty, which hardly
// depends on the number of rows, and is where the solver starts.
struct Pilot {
  Pilot(Context& context, const Training& training, const RowMapPtr& map, std::uint64_t seed) {
    const RowSet& all = training.rows;
    const RowSet rows =
        all.count > kPilotRows ? all.subset(spread_sample(all.count, kPilotRows, seed)) : all;
    const MapProblem problem(training, map, rows);
    readout = fit_ridge(context, problem, {.seed = seed});
    const LeaveOneOut& loo = readout.loo.value();
    for (Index k = 0; k < loo.residuals.cols(); ++k) {
      double sum = 0;
      for (Index i = 0; i < rows.count; ++i) {
        sum += problem.facts().weight(i) * std::pow(loo.residuals(i, k) / loo.slack[i], 2);
      }
      noise.push_back(std::clamp(std::sqrt(sum / static_cast<double>(rows.count)), 1e-4, 1.0));
    }
  }

  Readout readout;
  std::vector<double> noise;  // for each standardised target
};

MarginProblem margins_of(const Training& training, const Problem::Facts& facts,
                         const SvmOptions& options, const Pilot& pilot, Index k) {
  const auto neurons = static_cast<double>(facts.features());
  const bool classes = training.targets.task() == Task::classification;
  const double noise =
      classes ? std::sqrt(dot(pilot.noise.data(), pilot.noise.data(), facts.outputs()) /
                          static_cast<double>(facts.outputs()))
              : pilot.noise[k];
  // An absolute loss is about a squared one over twice the noise.
  MarginProblem margins{.output = k,
                        .penalty = pilot.readout.penalty / (2 * noise),
                        .width = classes ? 1 : 2 * noise};
  if (const auto& cost = options.cost) {
    margins.penalty =
        std::clamp(neurons * facts.scales[k] / (*cost * training.mean_weight()), 1e-100, 1e100);
  }
  if (!classes) {
    margins.epsilon = options.epsilon ? *options.epsilon / facts.scales[k] : noise / 2;
  }
  const auto start = pilot.readout.coefficients.row(k);
  margins.start.assign(start.begin(), start.end());
  margins.start.push_back(pilot.readout.intercepts[k] +
                          dot(start.data(), facts.shift.data(), facts.features()));
  return margins;
}

// Class scores beyond ±1 are no error.
double left_out_error(const Training& training, const Problem::Facts& facts,
                      const Matrix& residuals) {
  double sum = 0;
  for (Index i = 0; i < facts.rows; ++i) {
    for (Index k = 0; k < facts.outputs(); ++k) {
      double error = facts.scales[k] * residuals(i, k);
      if (training.targets.task() == Task::classification) {
        error = std::clamp(error * training.targets.value(training.rows[i], k), 0.0, 2.0);
      }
      sum += facts.weight(i) * error * error;
    }
  }
  return sum / static_cast<double>(facts.rows * facts.outputs());
}

Readout fit_margins(Context& context, const Training& training, const SvmOptions& options,
                    const RowMapPtr& map, FitReport& report) {
  const Pilot pilot(context, training, map, options.seed);
  const MapProblem problem(training, map, training.rows);
  const Problem::Facts& facts = problem.facts();
  const auto backend = make_backend<double>(context);
  const DesignPtr<double> design = problem.design(*backend, {});
  design->keep_blocks();

  Readout readout{.coefficients = Matrix(facts.outputs(), facts.features()), .solver = "newton"};
  LeaveOneOut loo{.residuals = Matrix(facts.rows, facts.outputs()),
                  .slack = std::vector<double>(facts.rows, 1)};
  std::set<Index> support;
  bool converged = true;
  for (Index k = 0; k < facts.outputs(); ++k) {
    const Context::Part part(context, "solving", k, facts.outputs());
    const MarginProblem margins = margins_of(training, facts, options, pilot, k);
    const MarginSolution solution = solve_margins(problem, *design, margins);
    const double* coefficients = solution.coefficients.data();
    std::copy_n(coefficients, facts.features(), readout.coefficients.row(k).data());
    readout.intercepts.push_back(solution.coefficients.back() -
                                 dot(coefficients, facts.shift.data(), facts.features()));
    for (Index i = 0; i < facts.rows; ++i) loo.residuals(i, k) = solution.left_out[i];
    support.insert(solution.support.begin(), solution.support.end());
    converged = converged && solution.converged;
    if (k > 0) continue;
    readout.penalty = margins.penalty / facts.scales[k];
    if (margins.epsilon)
      report.epsilon = options.epsilon.value_or(*margins.epsilon * facts.scales[k]);
  }
  report.cost = options.cost.value_or(static_cast<double>(facts.features()) /
                                      (readout.penalty * training.mean_weight()));
  report.support_vectors = std::ssize(support);
  if (!converged)
    readout.warnings.emplace_back("the SVM's solver stopped short of the optimum; lower `C`");
  loo.error = left_out_error(training, facts, loo.residuals);
  readout.loo = std::move(loo);
  return readout;
}

class Svm final : public Elm {
 public:
  explicit Svm(OptionReader& read)
      : Elm(read, false),
        options_{
            read(
                number_or(
                    "auto", "C", "--C", real(1e-100, 1e100),
                    "The cost of a margin error, as in a linear SVM on the features divided by the "
                    "root of their number. auto follows the tuned penalty of a ridge readout."))
                .as<double>(),
            read_epsilon(read), seed} {}

  Network fit_network(Context& context, const Training& training, const Circumstances& /*given*/,
                      FitReport& report) const override {
    if (training.targets.task() == Task::classification && options_.epsilon)
      fail<UsageError>("`epsilon` is for regression, but the `task` is classification");
    return fit_drawn_layer(
        context, training.table, training.sampler, layer, [&](const RowMapPtr& map) {
          return Network{map, fit_margins(context, training, options_, map, report)};
        });
  }

  // Its leave-one-out is an approximation, which flatters where there is little noise.
  Network fit_honestly(Context& context, const Training& training, const Circumstances& given,
                       FitReport& report) const override {
    constexpr double kLittleNoise = 0.02;
    Network network = fit_network(context, training, given, report);
    const std::vector<double>& scales = training.targets.scales();
    const double variance =
        dot(scales.data(), scales.data(), std::ssize(scales)) / static_cast<double>(scales.size());
    if (training.targets.task() == Task::classification ||
        !(network.readout.loo_error() < kLittleNoise * variance))
      return network;
    return cross_validated(context, training, *this, std::move(network));
  }

  [[nodiscard]] Figures figures(const ModelInfo& info) const override {
    const FitReport& fit = info.report;
    return {{"C", figure_of(fit.cost)},
            {"epsilon", figure_of(fit.epsilon)},
            {"support_vectors", figure_of(fit.support_vectors)}};
  }

 private:
  SvmOptions options_;
};

}  // namespace

MethodKind svm_method() {
  return {"elm-svm", maker<Svm>(), {}, with_sketch_options({"alpha", "loo_rows", "precision"})};
}

}  // namespace randlearn
