#include "methods/recurrent/validation.h"

#include <map>

#include "linalg/blas.h"
#include "methods/recurrent/readouts.h"
#include "methods/recurrent/search.h"
#include "random/stream.h"

namespace randlearn {
namespace {

constexpr Index kMostHeldRows = 20000;
constexpr Index kRoughHeldRows = 2000;
constexpr Index kRoughTrainingRows = 5000;
constexpr Index kStretches = 20;  // of held steps, whose errors count as independent
constexpr Index kWarmUp = 1000;   // for a reservoir that is not known to forget

// Calls `visit(row, seat, position, sums)` with what every readout gives before its activation.
template <class Visit>
void sweep_readouts(Context& context, const SequenceData& data, const Recurrence& recurrence,
                    const std::vector<Piece>& held, const ReadoutStack& readouts,
                    const Visit& visit) {
  Sweep sweep(context, *recurrence.reservoir, held, data.feed(*recurrence.reservoir, false),
              recurrence.overlap);
  const Index units = recurrence.reservoir->units();
  const Array<double> features(std::min<Index>(1024, sweep.rows_left()),
                               recurrence.step_features());
  const Array<double> sums(features.rows, readouts.coefficients.rows());
  std::vector<Index> rows(features.rows);
  while (sweep.rows_left() > 0) {
    const Index count = std::min(features.rows, sweep.rows_left());
    context.report("validating",
                   1 - static_cast<double>(sweep.rows_left()) / static_cast<double>(rows_of(held)));
    sweep.take(count, [&](const Step& step, Index position) {
      std::copy_n(step.drives, features.cols - units,
                  std::copy_n(step.outputs, units, features.row(position)));
      rows[position] = step.row;
    });
    linalg::multiply_nt<double>(features.row_range(0, count), view_of(readouts.coefficients),
                                sums.row_range(0, count));
    for (Index i = 0; i < count; ++i) {
      add_multiple(1.0, readouts.intercepts.data(), sums.row(i), sums.cols);
      if (data.weight(rows[i]) > 0) visit(rows[i], sums.row(i));
    }
  }
}

std::vector<double> score_steps(Context& context, const SequenceData& data,
                                const Recurrence& recurrence, const std::vector<Piece>& held,
                                const ReadoutStack& readouts) {
  std::vector<double> errors(readouts.count);
  double weight = 0;
  sweep_readouts(context, data, recurrence, held, readouts, [&](Index row, const double* sums) {
    weight += data.weight(row) * static_cast<double>(readouts.outputs);
    for (double& error : errors) {
      for (Index k = 0; k < readouts.outputs; ++k)
        error += data.weight(row) * std::pow(recurrence.activate(*sums++) - data.truth(row, k), 2);
    }
  });
  for (double& error : errors) error /= weight;
  return errors;
}

}  // namespace

bool has_weight(const SequenceData& data, const std::vector<Piece>& pieces) {
  for (const Piece& piece : pieces) {
    for (Index row = piece.first; row < piece.end; ++row) {
      if (data.weight(row) > 0) return true;
    }
  }
  return false;
}

std::vector<Piece> thinned(const std::vector<Piece>& pieces, Index most) {
  constexpr Index kLeastStretch = 500;
  const Index rows = rows_of(pieces);
  if (rows <= most) return pieces;
  const Index stretch = std::min(rows / std::ssize(pieces), kLeastStretch);
  const Index count = std::clamp<Index>(most / std::max<Index>(stretch, 1), 1, std::ssize(pieces));
  std::vector<Piece> kept;
  for (const Index i : spread_sample(std::ssize(pieces), count, 0)) kept.push_back(pieces[i]);
  const Index left = rows_of(kept);
  for (Piece& piece : kept)
    piece.first =
        std::max(piece.first, piece.end - ceil_div((piece.end - piece.first) * most, left));
  return kept;
}

std::vector<Piece> shortened(std::vector<Piece> pieces, Index overlap) {
  for (Piece& piece : pieces) {
    const Index begin = piece.first - (overlap > 0 ? overlap : kWarmUp);
    piece.fresh = begin <= piece.begin;
    piece.begin = std::max(piece.begin, begin);
  }
  return pieces;
}

std::vector<Piece> washed(std::vector<Piece> pieces, Index washout) {
  for (Piece& piece : pieces) piece.first = std::max(piece.first, piece.begin + washout);
  std::erase_if(pieces, [](const Piece& piece) { return piece.first >= piece.end; });
  return pieces;
}

Fold split_steps(const SequenceData& data, const Families& families,
                 const std::vector<Piece>& pieces) {
  const Index limit = washout_limit(data);
  const bool given = data.options.washout.has_value();
  std::map<Index, Index> ranks;
  for (const Piece& piece : pieces) ranks.emplace(families.of(piece.id), std::ssize(ranks));
  Fold fold;
  for (Piece piece : pieces) {
    if (ranks.size() >= 5) {
      (ranks[families.of(piece.id)] % 5 == 4 ? fold.held : fold.train).push_back(piece);
      continue;
    }
    const Index usable = std::max<Index>(0, piece.end - piece.begin - (given ? limit : 0));
    const Index border = piece.end - std::min(usable / 5, kMostHeldRows);
    fold.held.push_back({piece.begin, border, piece.end});
    piece.end = border;
    fold.train.push_back(piece);
  }
  // The held rows are the same whatever washout a candidate needs.
  fold.held =
      thinned(washed(fold.held, given ? limit : std::min<Index>(limit, 200)), kMostHeldRows);
  const std::vector<Piece> train = washed(fold.train, limit);
  if (rows_of(train) < 4 || !has_weight(data, train) || !has_weight(data, fold.held))
    fold.held.clear();
  return fold;
}

ReadoutStack::ReadoutStack(const std::vector<Readout>& readouts, const Targets& targets)
    : count(std::ssize(readouts)),
      outputs(targets.outputs()),
      coefficients(count * outputs, readouts.front().coefficients.cols()) {
  for (const Readout& readout : readouts) {
    for (Index k = 0; k < outputs; ++k) {
      add_multiple(targets.scales()[k], readout.coefficients.row(k).data(),
                   coefficients.row(std::ssize(intercepts)).data(), coefficients.cols());
      intercepts.push_back(readout.intercepts[k] * targets.scales()[k] + targets.means()[k]);
    }
  }
}

Validator::Validator(Context& context, const SequenceData& data, Fold fold, FreeRuns runs)
    : context_(context), data_(data), fold_(std::move(fold)), runs_(std::move(runs)) {}

StepProblem Validator::problem_of(const Candidate& candidate, bool rough) const {
  std::vector<Piece> pieces = washed(fold_.train, candidate.washout);
  if (rough) {
    std::vector<Piece> fewer = thinned(pieces, kRoughTrainingRows);
    if (has_weight(data_, fewer)) pieces = std::move(fewer);
  }
  return {context_, data_, candidate, shortened(std::move(pieces), candidate.recurrence.overlap)};
}

Verdict Validator::best_of(const Candidate& candidate, std::vector<Readout> readouts,
                           double mean_weight, bool rough) {
  const Recurrence& recurrence = candidate.recurrence;
  std::vector<Piece> held = rough ? thinned(fold_.held, kRoughHeldRows) : fold_.held;
  held = shortened(has_weight(data_, held) ? held : fold_.held, recurrence.overlap);
  const ReadoutStack stack(readouts, *data_.targets);
  const std::vector<double> errors =
      runs_free() ? score_free_runs(context_, data_, recurrence, held, stack, runs_)
                  : score_steps(context_, data_, recurrence, held, stack);
  // Of nearly equal errors, the heavier penalty is the safer.
  const double bar = *std::min_element(errors.begin(), errors.end()) * (1 + least_gain());
  Index best = stack.count - 1;
  while (best > 0 && !(errors[best] <= bar)) --best;
  return {errors[best], readouts[best].penalty * mean_weight,
          stack.count > 1 && (best == 0 || best + 1 == stack.count), std::move(readouts[best])};
}

Verdict Validator::judge(const Candidate& candidate, std::optional<double> alpha, bool rough) {
  const StepProblem problem = problem_of(candidate, rough);
  const double mean = problem.mean_weight();
  if (alpha) {
    const RidgeSettings ridge{
        .penalty = std::min(*alpha / mean, 1e300), .loo_rows = 0, .skip_float32 = true};
    return best_of(candidate, {fit_ridge(context_, problem, ridge)}, mean, rough);
  }
  for (;;) {
    RidgePath path = ridge_path(context_, problem, needs_factor_, rough ? 3 : 1);
    const double lowest = path.readouts.front().penalty * mean;
    Verdict verdict = best_of(candidate, std::move(path.readouts), mean, rough);
    if (!path.cut_short || needs_factor_ || verdict.alpha > lowest) return verdict;
    needs_factor_ = true;
  }
}

Readout Validator::fit(const Candidate& candidate, double alpha) {
  const StepProblem problem = problem_of(candidate, false);
  return fit_state_readout(context_, problem, data_, alpha, problem.mean_weight());
}

// The errors along a free run are nearly one error.
double Validator::least_gain() const {
  const Index rows = std::min(held_rows(), kRoughHeldRows);
  return chance_gain(runs_free() ? 2 * rows / (runs_.horizon + 1) : rows);
}

Settings Validator::tune(const Blueprint& blueprint) {
  return search(context_, blueprint.knobs, least_gain(), [&](const Settings& settings) {
    return judge({data_, blueprint.build(settings)}, data_.options.ridge.alpha, true).error;
  });
}

HeldOut Validator::outputs(const Candidate& candidate, const Readout& readout) {
  const Recurrence& recurrence = candidate.recurrence;
  const ReadoutStack stack({readout}, *data_.targets);
  const std::vector<Piece> pieces = shortened(fold_.held, recurrence.overlap);
  std::multimap<Index, std::vector<double>> found;  // by row
  if (runs_free()) {
    const auto record = [&](Index origin, In<double> outputs) {
      for (Index i = 0; i < outputs.rows; ++i) {
        if (data_.weight(origin + i) > 0)
          found.emplace(origin + i, std::vector(outputs.row(i), outputs.row(i) + outputs.cols));
      }
      return 0.0;
    };
    score_free_runs(context_, data_, recurrence, pieces, stack,
                    {runs_.horizon, runs_.origins, record});
  } else {
    sweep_readouts(context_, data_, recurrence, pieces, stack, [&](Index row, const double* sums) {
      auto& outputs = found.emplace(row, std::vector(sums, sums + stack.outputs))->second;
      for (double& output : outputs) output = recurrence.activate(output);
    });
  }
  HeldOut held{{}, Matrix(std::ssize(found), stack.outputs)};
  for (const auto& [row, outputs] : found) {
    std::copy(outputs.begin(), outputs.end(), held.outputs.row(held.rows.count++).data());
    held.rows.indices.push_back(row);
    held.rows.weights.push_back(data_.weight(row));
  }
  const Index apart = runs_free() ? std::max<Index>(2, held_rows() / runs_.horizon) : kStretches;
  held.run = std::max<Index>(1, held.rows.count / std::min(apart, kStretches));
  return held;
}

}  // namespace randlearn
