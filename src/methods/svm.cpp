#include "methods/svm.h"

#include <cmath>
#include <set>

#include "core/fail.h"
#include "core/option_access.h"
#include "random/stream.h"
#include "readout/map_problem.h"
#include "readout/margin_solver.h"

namespace randlearn {
namespace {

constexpr Index kPilotRows = 4000;

// A tuned ridge readout on some of the rows. It tells the noise and a fitting penalty, which hardly
// depends on the number of rows, and is where the solver starts.
struct Pilot {
  Pilot(Context& context, const Training& training, const Layer& layer, std::uint64_t seed) {
    const RowSet& all = training.rows;
    const RowSet rows =
        all.count > kPilotRows ? all.subset(spread_sample(all.count, kPilotRows, seed)) : all;
    const LayerProblem problem(training, layer, rows);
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
                         const Options& options, const Pilot& pilot, Index k) {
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
  if (const auto cost = real_option(options, "C")) {
    margins.penalty =
        std::clamp(neurons * facts.scales[k] / (*cost * training.mean_weight()), 1e-100, 1e100);
  }
  if (!classes) {
    const auto epsilon = real_option(options, "epsilon");
    margins.epsilon = epsilon ? *epsilon / facts.scales[k] : noise / 2;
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

Readout fit_margins(Context& context, const Training& training, const Options& options,
                    const Layer& layer, FitReport& report) {
  const Pilot pilot(context, training, layer, seed_option(options));
  const LayerProblem problem(training, layer, training.rows);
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
      report.epsilon = real_option(options, "epsilon").value_or(*margins.epsilon * facts.scales[k]);
  }
  report.cost = real_option(options, "C")
                    .value_or(static_cast<double>(facts.features()) /
                              (readout.penalty * training.mean_weight()));
  report.support_vectors = std::ssize(support);
  if (!converged)
    readout.warnings.emplace_back("the SVM's solver stopped short of the optimum; lower `C`");
  loo.error = left_out_error(training, facts, loo.residuals);
  readout.loo = std::move(loo);
  return readout;
}

}  // namespace

Network fit_svm(Context& context, const Training& training, const Options& options,
                FitReport& report) {
  if (training.targets.task() == Task::classification && real_option(options, "epsilon")) {
    fail<UsageError>("`epsilon` is for regression, but the `task` is classification");
  }
  return fit_drawn_layer(context, training.table, training.sampler, options, [&](Layer layer) {
    Readout readout = fit_margins(context, training, options, layer, report);
    return Network{std::move(layer), std::move(readout)};
  });
}

}  // namespace randlearn
