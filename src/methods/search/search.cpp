#include "methods/search/search.h"

#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "fit/stacking.h"
#include "methods/search/estimate.h"
#include "methods/search/families.h"
#include "methods/search/planner.h"

namespace randlearn {
namespace {

// A class's score is kept beyond ±1, where it still tells how sure the model is.
constexpr double kScoreMargin = 2;

struct Candidate {
  RecipeStep step;
  Index number = 0;                  // among those of its family, which sets its random numbers
  std::vector<Member> members = {};  // one for each fold
  Array<float> held_out = {};        // within the members' bounds
  Array<float> in_range = {};        // within the targets' range, for stacking
  double penalty = 0;
  double error = 0;
  double seconds = 0;
  bool done = false;
  bool too_large = false;

  double bytes = 0;  // in a model file, roughly
};

double bytes_of(const Member& member) {
  constexpr Index kNames = 700;
  Safetensors file;
  member.map->write(file, "");
  Index values = member.limits.rows() * (member.map->width() + Member::kLimits);
  for (const auto& [name, tensor] : file.tensors) values += tensor.rows() * tensor.cols();
  return static_cast<double>(kNames + 8 * values);
}

// Without steps, unless the user gave them.
Recipe recipe_of(const Context& context, const Training& training, const SearchOptions& options) {
  const Index rows = training.rows.count;
  if (options.recipe) return Recipe::parse(*options.recipe, rows);
  std::optional<double> seconds = options.budget;
  if (seconds) *seconds *= std::min(context.threads(), 4);
  if (options.most_mb) seconds = 0;  // each fold has neurons of its own
  return {plan_folds(rows, training.table.width(), training.targets.outputs(), seconds)};
}

class Search {
 public:
  Search(Context& context, const Training& training, const Table& groups,
         const SearchOptions& options, Clock::time_point start, FitReport& report)
      : context_(context),
        training_(training),
        report_(report),
        start_(start),
        seed_(options.seed),
        precision_(options.precision),
        given_(recipe_of(context, training, options)),
        budget_(given_.steps.empty() ? options.budget.value_or(HUGE_VAL) : HUGE_VAL),
        sample_(training, groups, options.in_time, given_.folds, seed_),
        held_rows_(training.rows.subset(sample_.held_out_positions())),
        work_{sample_.rows(),
              sample_.inputs(),
              sample_.outputs(),
              std::ssize(sample_.folds()),
              sample_.folds()[0].count,
              sample_.censoring().any(),
              1e6 * options.most_mb.value_or(HUGE_VAL) - fixed_bytes()} {}

  Network run() {
    budget_ < HUGE_VAL ? run_for_budget()
                       : run_steps(given_.steps.empty() ? standard_steps(work_) : given_.steps);
    return finish();
  }

 private:
  struct Stopped {};

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }

  // The encoder, the intervals and the report, roughly.
  [[nodiscard]] double fixed_bytes() const {
    return static_cast<double>(8000 + 650 * sample_.inputs() + 5000 * sample_.outputs());
  }

  // For the last stacking, the estimate and the intervals.
  [[nodiscard]] double closing_seconds() const {
    return 2 * stacking_seconds_ + 0.002 + 5e-4 * static_cast<double>(work_.folds);
  }

  void run_steps(const Wave& steps) {
    total_steps_ = std::ssize(steps);
    const auto guided = std::find_if(steps.begin(), steps.end(), [](const RecipeStep& step) {
      return traits_of(step.family).guided;
    });
    run_wave({steps[0]});
    run_wave({steps.begin() + 1, guided});
    run_wave({guided, steps.end()});
  }

  void run_for_budget() {
    Planner planner(work_, budget_, context_.threads());
    run_wave({planner.first_step()});
    while (!stopping_) {
      const std::size_t before = candidates_.size();
      const Wave wave = planner.next(budget_ - elapsed() - closing_seconds(), shares());
      if (wave.empty()) break;
      run_wave(wave);
      for (std::size_t i = before; i < candidates_.size(); ++i)
        planner.record(candidates_[i].step, candidates_[i].seconds);
      if (has_settled()) break;
    }
    if (entrants().size() == 1 && !interrupted_ && work_.inputs > 0 && work_.most_bytes > 1e4) {
      report_.warnings.push_back(fmt::format(
          "a `time_budget` of {} s is too short for more than a linear model; raise it", budget_));
    }
  }

  // Whether the last waves have stopped helping.
  [[nodiscard]] bool has_settled() const {
    constexpr std::size_t kPatience = 5;
    const std::vector<SearchPoint>& points = report_.search;
    return points.size() > kPatience + 3 &&
           points.back().error > 0.998 * points[points.size() - 1 - kPatience].error;
  }

  // Only the thread that called the library may tell the monitor.
  void watch(bool tells) {
    if (candidates_.empty()) return;  // the first model must always be finished
    if (tells && !stopping_) {
      try {
        context_.report("searching", budget_ < HUGE_VAL ? std::min(1.0, elapsed() / budget_)
                                                        : static_cast<double>(finished_) /
                                                              static_cast<double>(total_steps_));
      } catch (const FinishEarly&) {
        interrupted_ = true;
        stopping_ = true;
      }
    }
    if (elapsed() > 1.06 * budget_ - closing_seconds()) stopping_ = true;
    if (stopping_) throw Stopped();
  }

  void run_wave(const Wave& wave) {
    if (wave.empty() || stopping_) return;
    std::vector<Candidate> fresh;
    for (const RecipeStep& step : wave) {
      sample_.reach(context_.pool(), step.rows);
      fresh.push_back({step, numbers_[step.family]++});
    }
    const Index lanes = std::min<Index>(std::ssize(wave), context_.threads());
    std::atomic<Index> next = 0;
    context_.pool().run(lanes, [&](Index /*lane*/, int worker) {
      Context share(context_, lanes, [&, worker](std::string_view /*stage*/, double /*done*/) {
        watch(worker == 0);
      });
      try {
        for (Index i = next++; i < std::ssize(fresh); i = next++, ++finished_) fit(share, fresh[i]);
      } catch (const Stopped&) {
        return;
      } catch (...) {
        stopping_ = true;
        throw;
      }
    });
    // A step whose forerunner is missing could not be replayed under its own number.
    ByFamily<bool> broken;
    for (Candidate& candidate : fresh) {
      bool& skip = broken[candidate.step.family];
      skip = skip || !candidate.done;
      if (!skip) candidates_.push_back(std::move(candidate));
    }
    const double before = elapsed();
    restack();
    stacking_seconds_ = elapsed() - before;
    report_.search.push_back({elapsed(), stacking_.loo.error});
  }

  void fit(Context& share, Candidate& candidate) {
    const double before = elapsed();
    const RecipeStep& step = candidate.step;
    std::vector<Guide> guides;
    std::vector<RowMapPtr> maps;
    for (Index fold = 0; fold < work_.folds; ++fold) {
      Stream stream(seed_, Purpose::families, 8 * candidate.number + fold,
                    traits_of(step.family).stream);
      if (step.family == Family::guide && sample_.inputs() > 0) {
        guides.push_back(find_guide(share, sample_, fold, step, stream));
      } else {
        maps.emplace_back(draw_map(
            share, sample_, fold, step,
            traits_of(step.family).guided && !guides_.empty() ? &guides_[fold] : nullptr, stream));
      }
    }
    if (maps.empty()) {
      guides_ = std::move(guides);
    } else {
      adopt(candidate, maps, fit_readouts(share, sample_, maps, step, precision_));
    }
    candidate.seconds = elapsed() - before;
    candidate.done = true;
  }

  // Only a linear member may go beyond the targets that it has seen.
  [[nodiscard]] std::pair<double, double> bounds(Family family, Index k) const {
    const Censoring& ends = traits_of(family).linear ? sample_.censoring() : sample_.range();
    const double margin = training_.targets.task() == Task::classification ? kScoreMargin : 0;
    return {std::max(ends.low[k] - margin, -1e30), std::min(ends.high[k] + margin, 1e30)};
  }

  void adopt(Candidate& candidate, const std::vector<RowMapPtr>& maps, FoldReadouts fitted) const {
    candidate.penalty = fitted.readouts[0].penalty;
    candidate.held_out = std::move(fitted.held_out);
    candidate.in_range = Array<float>(candidate.held_out.rows, work_.outputs);
    const Censoring& ends = sample_.censoring();
    for (Index k = 0; k < work_.outputs; ++k) {
      const auto [low, high] = bounds(candidate.step.family, k);
      const double unit = training_.targets.scales()[k];
      for (Index i = 0; i < candidate.held_out.rows; ++i) {
        float& value = candidate.held_out(i, k);
        value = static_cast<float>(std::clamp<double>(value, low, high));
        candidate.in_range(i, k) = std::clamp(value, ends.low[k], ends.high[k]);
        candidate.error += held_rows_.weight(i) *
                           std::pow(unit * (candidate.in_range(i, k) - sample_.y()(i, k)), 2);
      }
    }
    candidate.error /= held_rows_.total_weight() * static_cast<double>(work_.outputs);
    for (std::size_t fold = 0; fold < maps.size(); ++fold) {
      Readout& readout = fitted.readouts[fold];
      Member member{maps[fold], std::move(readout.coefficients),
                    Matrix(work_.outputs, Member::kLimits)};
      for (Index k = 0; k < work_.outputs; ++k) {
        const auto [low, high] = bounds(candidate.step.family, k);
        set_row(member.limits, k, readout.intercepts[k], low, high);
      }
      candidate.bytes += bytes_of(member);
      candidate.members.push_back(std::move(member));
    }
  }

  [[nodiscard]] std::vector<Candidate*> entrants() {
    std::vector<Candidate*> all;
    for (Candidate& candidate : candidates_) {
      if (!candidate.members.empty() && !candidate.too_large) all.push_back(&candidate);
    }
    return all;
  }

  // While the blend is too large, the member that earns least for its size drops out.
  void restack() {
    for (Candidate& candidate : candidates_) candidate.too_large = false;
    Context quiet(context_, context_.threads(), {});
    for (;;) {
      const std::vector<Candidate*> all = entrants();
      std::vector<View<const float>> predictions;
      std::vector<double> errors;
      for (const Candidate* candidate : all) {
        predictions.push_back(candidate->in_range);
        errors.push_back(candidate->error);
      }
      stacking_ = stack(quiet, {training_.table, training_.targets, held_rows_, training_.sampler},
                        predictions, errors, true);
      double bytes = stacking_.weights[0] > 0 ? 0 : all[0]->bytes;  // which a tilt may yet take in
      Candidate* dearest = nullptr;
      double price = 0;
      for (std::size_t m = 0; m < all.size(); ++m) {
        if (stacking_.weights[m] == 0) continue;
        bytes += all[m]->bytes;
        const double own =
            all[m]->bytes / (all[m]->bytes > work_.most_bytes ? 1e-30 : stacking_.weights[m]);
        if (m > 0 && own > price) std::tie(dearest, price) = std::pair(all[m], own);
      }
      if (bytes <= work_.most_bytes) return;
      if (dearest == nullptr) {
        fail<UsageError>("`max_size_mb` is too small for even a linear model; raise it to {:.2g}",
                         1.1e-6 * (fixed_bytes() + bytes));
      }
      dearest->too_large = true;
    }
  }

  [[nodiscard]] ByFamily<double> shares() {
    ByFamily<double> shares;
    const std::vector<Candidate*> all = entrants();
    for (std::size_t m = 0; m < all.size(); ++m)
      shares[all[m]->step.family] += stacking_.weights[m];
    return shares;
  }

  // Stacking saw scores cut off at ±1, but probabilities come from the whole ones.
  void use_whole_scores(LeaveOneOut& held_out, const std::vector<Candidate*>& all) const {
    for (Index i = 0; i < held_out.residuals.rows(); ++i) {
      for (Index k = 0; k < work_.outputs; ++k) {
        for (std::size_t m = 0; m < all.size(); ++m)
          held_out.residuals(i, k) -=
              stacking_.weights[m] * (all[m]->held_out(i, k) - all[m]->in_range(i, k));
      }
    }
  }

  void take_smooth_member(const std::vector<Candidate*>& all) {
    const auto smooth = std::find_if(all.begin(), all.end(), [](const Candidate* candidate) {
      return candidate->step.family == Family::tanh;
    });
    if (smooth == all.end()) return;
    std::fill(stacking_.weights.begin(), stacking_.weights.end(), 0);
    stacking_.weights[smooth - all.begin()] = 1;
    stacking_.loo.error = (*smooth)->error;
    for (Index i = 0; i < held_rows_.count; ++i) {
      for (Index k = 0; k < work_.outputs; ++k)
        stacking_.loo.residuals(i, k) = sample_.y()(i, k) - (*smooth)->in_range(i, k);
    }
    report_.warnings.emplace_back(
        "there are too few rows to compare models, so a smooth one was taken");
  }

  Network finish() {
    Recipe recipe{given_.folds};
    for (const Candidate& candidate : candidates_) recipe.steps.push_back(candidate.step);
    report_.recipe = recipe.text(work_.rows);
    if (interrupted_)
      report_.warnings.emplace_back(
          "the search was interrupted, so this is the best model up to then");

    const std::vector<Candidate*> all = entrants();
    if (sample_.too_few()) take_smooth_member(all);
    LeaveOneOut held_out = std::move(stacking_.loo);
    held_out.positions = sample_.held_out_positions();
    const bool classes = training_.targets.task() == Task::classification;
    if (classes) use_whole_scores(held_out, all);
    Context quiet(context_, 1, {});
    const bool tilts = classes && !sample_.too_few() && work_.outputs == 1 &&
                       stacking_.weights[0] < std::ranges::max(stacking_.weights);
    const Tilt tilt = tilts ? fit_tilt(quiet, training_, all[0]->held_out, held_out) : Tilt();
    stacking_.weights[0] += tilt.share;
    std::vector<Member> members;
    double heaviest = 0;
    double penalty = 0;
    for (std::size_t m = 0; m < all.size(); ++m) {
      const double weight = stacking_.weights[m];
      const MemberInfo info{.weight = weight,
                            .n_neurons = all[m]->members[0].map->width(),
                            .activation = std::string(traits_of(all[m]->step.family).name),
                            .random_state = static_cast<Index>(seed_),
                            .alpha = all[m]->penalty * training_.mean_weight(),
                            .loo_error = all[m]->error};
      (weight > 0 ? report_.members : report_.dropped_members).push_back(info);
      if (weight > heaviest) std::tie(heaviest, penalty) = std::pair(weight, all[m]->penalty);
      if (weight == 0) continue;
      for (Member& member : all[m]->members) {
        for (Index k = 0; k < work_.outputs; ++k)
          member.limits(k, Member::kWeight) =
              weight * training_.targets.scales()[k] / static_cast<double>(work_.folds);
        members.push_back(std::move(member));
      }
    }
    if (!classes) allow_for_averaging(members, sample_, held_out);
    return {.map = nullptr,
            .readout = {.coefficients = Matrix(work_.outputs, 0),
                        .intercepts = std::vector<double>(work_.outputs, tilt.offset),
                        .penalty = penalty,
                        .precision = precision_,
                        .solver = "nnls",
                        .loo = std::move(held_out)},
            .members = std::move(members)};
  }

  Context& context_;
  const Training& training_;
  FitReport& report_;
  Clock::time_point start_;
  std::uint64_t seed_;
  Precision precision_;
  Recipe given_;
  double budget_;
  Sample sample_;
  RowSet held_rows_;
  Workload work_;

  ByFamily<Index> numbers_;
  std::vector<Guide> guides_;  // one for each fold
  std::vector<Candidate> candidates_;
  Stacking stacking_;
  double stacking_seconds_ = 0;
  Index total_steps_ = 1;
  std::atomic<Index> finished_ = 0;
  std::atomic<bool> stopping_ = false;
  bool interrupted_ = false;
};

}  // namespace

Network search_members(Context& context, const Training& training, const SearchOptions& options,
                       const Circumstances& given, FitReport& report) {
  return Search(context, training, given.groups, options, given.since, report).run();
}

}  // namespace randlearn
