#include "methods/search/search.h"

#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "data/values.h"
#include "methods/search/estimate.h"
#include "methods/search/planner.h"
#include "methods/search/step_fitter.h"
#include "model/background.h"
#include "model/effects_file.h"

namespace randlearn {
namespace {

// Without a budget or a size, the steps are planned for a file of at most so many bytes, of which
// the members have at least the second number.
constexpr double kUsualBytes = 9.5e6;
constexpr double kLeastMemberBytes = 4e6;

double worth_for(const Training& training, const SearchOptions& options) {
  return worth_of(*options.loss, training.targets, training.rows);
}

// Without steps, unless the user gave them.
Recipe recipe_of(const Context& context, const Training& training, const SearchOptions& options) {
  const Index rows = training.rows.count;
  if (options.recipe) return Recipe::parse(*options.recipe, rows);
  std::optional<double> seconds = options.budget;
  if (seconds) *seconds *= std::min(context.threads(), 4);
  if (options.most_mb) seconds = 0;  // each fold has neurons of its own
  return {plan_folds({.rows = rows,
                      .inputs = training.table.width(),
                      .outputs = training.targets.outputs(),
                      .worth = worth_for(training, options),
                      .reweighted = !options.ridges},
                     seconds)};
}

std::unique_ptr<Blending> blending_for(const Training& training, const Sample& sample) {
  const bool plain = sample.loss()->info.name == "squared" && !sample.reweights();
  return (plain ? squared_blending : loss_blending)(training, sample);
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
        sample_(training, groups, options.in_time, given_.folds, seed_, options.loss,
                options.ridges),
        blending_(blending_for(training, sample_)),
        fitter_(sample_, *blending_, seed_, precision_),
        most_bytes_(1e6 * options.most_mb.value_or(HUGE_VAL) - fixed_bytes()),
        work_{sample_.rows(),
              sample_.inputs(),
              sample_.outputs(),
              std::ssize(sample_.folds()),
              sample_.folds()[0].count,
              sample_.censoring().any() || sample_.reweights(),
              worth_for(training, options),
              sample_.reweights()},
        planner_(planner_for(options)) {}

  Network run() {
    while (!stopping_ && !has_settled()) {
      const Wave wave = planner_->next(progress());
      if (wave.steps.empty()) break;
      run_wave(wave);
    }
    if (budget_ < HUGE_VAL && entrants().size() == 1 && !interrupted_ && work_.inputs > 0 &&
        most_bytes_ > 1e4) {
      report_.warnings.push_back(fmt::format(
          "a `time_budget` of {} s is too short for more than a linear model; raise it", budget_));
    }
    return finish();
  }

 private:
  struct Stopped {};

  [[nodiscard]] double elapsed() const { return seconds_since(start_); }

  [[nodiscard]] std::unique_ptr<Planner> planner_for(const SearchOptions& options) const {
    if (options.recipe) return recipe_planner(given_.steps);
    if (options.budget) return budget_planner(work_, most_bytes_, budget_, context_.threads());
    return standard_planner(work_, options.most_mb
                                       ? most_bytes_
                                       : std::max(kUsualBytes - fixed_bytes(), kLeastMemberBytes));
  }

  // The encoder, the intervals and the report, roughly.
  [[nodiscard]] double fixed_bytes() const {
    return effects_bytes(training_.table.encoder()) +
           static_cast<double>(8000 + (650 + 8 * kBackgroundRows) * sample_.inputs() +
                               5000 * sample_.outputs());
  }

  // For the last stacking, the estimate and the intervals.
  [[nodiscard]] double closing_seconds() const {
    return 2 * stacking_seconds_ + 0.002 + 5e-4 * static_cast<double>(work_.folds);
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
        context_.report("searching", planner_->share_done(finished_, elapsed()));
      } catch (const FinishEarly&) {
        interrupted_ = true;
        stopping_ = true;
      }
    }
    if (elapsed() > 1.06 * budget_ - closing_seconds()) stopping_ = true;
    if (stopping_) throw Stopped();
  }

  void run_wave(const Wave& wave) {
    std::vector<FittedStep> fresh = vector_of(std::ssize(wave.steps), [&](Index i) {
      return fitter_.prepare(context_.pool(), wave.steps[i]);
    });
    const Index lanes = std::min<Index>(std::ssize(fresh), context_.threads());
    std::atomic<Index> next = 0;
    context_.pool().run(lanes, [&](Index /*lane*/, int worker) {
      Context share(context_, lanes, [&, worker](std::string_view /*stage*/, double /*done*/) {
        watch(worker == 0);
      });
      try {
        for (Index i = next++; i < std::ssize(fresh); i = next++, ++finished_)
          fit(share, fresh[i], wave.seconds);
      } catch (const Stopped&) {
        return;
      } catch (...) {
        stopping_ = true;
        throw;
      }
    });
    // A step whose forerunner is missing could not be replayed under its own number.
    ByFamily<bool> broken;
    for (FittedStep& candidate : fresh) {
      bool& skip = broken[candidate.step.family];
      skip = skip || !candidate.done;
      if (!skip) candidates_.push_back(std::move(candidate));
    }
    const double before = elapsed();
    restack();
    stacking_seconds_ = elapsed() - before;
    report_.search.push_back({elapsed(), blend_.error});
  }

  // Stages have a model at any time, so they need not be thrown away when the search stops.
  void fit(Context& share, FittedStep& candidate, double seconds) {
    const double before = elapsed();
    fitter_.fit(share, candidate, [&](double to_finish) {
      try {
        share.report("", 0);
      } catch (const Stopped&) {
        return false;
      }
      return elapsed() + to_finish < std::min(before + seconds, budget_ - closing_seconds());
    });
    candidate.seconds = elapsed() - before;
  }

  [[nodiscard]] std::vector<FittedStep*> entrants() {
    std::vector<FittedStep*> all;
    for (FittedStep& candidate : candidates_) {
      if (!candidate.members.empty() && !candidate.too_large) all.push_back(&candidate);
    }
    return all;
  }

  static std::vector<const HeldOutputs*> outputs_of(const std::vector<FittedStep*>& all) {
    return vector_of(std::ssize(all), [&](Index m) -> const HeldOutputs* { return &all[m]->held; });
  }

  // While the blend is too large, the member that earns least for its size drops out.
  void restack() {
    for (FittedStep& candidate : candidates_) candidate.too_large = false;
    Context quiet(context_, context_.threads(), {});
    for (;;) {
      const std::vector<FittedStep*> all = entrants();
      blend_ = blending_->weigh(quiet, outputs_of(all));
      double bytes = 0;
      FittedStep* dearest = nullptr;
      double price = 0;
      for (std::size_t m = 0; m < all.size(); ++m) {
        if (blend_.weights[m] == 0) continue;
        bytes += all[m]->bytes;
        const double own =
            all[m]->bytes / (all[m]->bytes > most_bytes_ ? 1e-30 : blend_.weights[m]);
        if (m > 0 && own > price) std::tie(dearest, price) = std::pair(all[m], own);
      }
      if (bytes <= most_bytes_) return;
      if (dearest == nullptr) {
        fail<UsageError>("`max_size_mb` is too small for even a linear model; raise it to {:.2g}",
                         1.1e-6 * (fixed_bytes() + bytes));
      }
      dearest->too_large = true;
    }
  }

  [[nodiscard]] Progress progress() {
    Progress so_far{{}, blend_.error, budget_ - elapsed() - closing_seconds()};
    for (const FittedStep& one : candidates_)
      so_far.steps.push_back({one.step, 0, one.seconds, one.bytes});
    const std::vector<FittedStep*> all = entrants();
    for (std::size_t m = 0; m < all.size(); ++m)
      so_far.steps[all[m] - candidates_.data()].weight = blend_.weights[m];
    return so_far;
  }

  // With too few rows to compare them, the first of tanh neurons stands alone.
  std::optional<std::size_t> lone_member(const std::vector<FittedStep*>& all) {
    const auto smooth = std::find_if(all.begin(), all.end(), [](const FittedStep* candidate) {
      return candidate->step.family == Family::tanh;
    });
    if (!sample_.too_few() || smooth == all.end()) return std::nullopt;
    report_.warnings.emplace_back(
        "there are too few rows to compare models, so a smooth one was taken");
    return smooth - all.begin();
  }

  Network finish() {
    Recipe recipe{given_.folds};
    for (const FittedStep& candidate : candidates_) recipe.steps.push_back(candidate.step);
    report_.recipe = recipe.text(work_.rows);
    if (interrupted_)
      report_.warnings.emplace_back(
          "the search was interrupted, so this is the best model up to then");

    const std::vector<FittedStep*> all = entrants();
    Context quiet(context_, 1, {});
    blending_->finish(quiet, outputs_of(all), lone_member(all), blend_);
    const TargetCode code =
        blend_.loss ? code_for(*blend_.loss, training_.targets.code()) : training_.targets.code();
    std::vector<Member> members;
    double heaviest = 0;
    double penalty = 0;
    for (std::size_t m = 0; m < all.size(); ++m) {
      const double weight = blend_.weights[m];
      const MemberInfo info{.weight = weight,
                            .n_neurons = all[m]->members[0].map->neurons(),
                            .activation = std::string(traits_of(all[m]->step.family).name),
                            .random_state = static_cast<Index>(seed_),
                            .alpha = all[m]->penalty * training_.mean_weight(),
                            .loo_error = all[m]->held.error};
      (weight > 0 ? report_.members : report_.dropped_members).push_back(info);
      if (weight > heaviest) std::tie(heaviest, penalty) = std::pair(weight, all[m]->penalty);
      if (weight == 0) continue;
      for (Member& member : all[m]->members) {
        for (Index k = 0; k < work_.outputs; ++k)
          member.limits(k, Member::kWeight) =
              weight * code.scales[k] / static_cast<double>(work_.folds);
        members.push_back(std::move(member));
      }
    }
    if (code.labels.empty() && !blend_.loss) allow_for_averaging(members, sample_, blend_.held_out);
    return {.map = nullptr,
            .readout = {.coefficients = Matrix(work_.outputs, 0),
                        .intercepts = std::move(blend_.intercepts),
                        .penalty = penalty,
                        .precision = precision_,
                        .solver = "nnls",
                        .loo = std::move(blend_.held_out)},
            .members = std::move(members),
            .loss = blend_.loss};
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
  std::unique_ptr<Blending> blending_;
  StepFitter fitter_;
  double most_bytes_;  // of the members together
  Workload work_;
  std::unique_ptr<Planner> planner_;

  std::vector<FittedStep> candidates_;
  Blend blend_;
  double stacking_seconds_ = 0;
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
