#include "methods/search/search.h"

#include <atomic>
#include <cmath>

#include "core/fail.h"
#include "data/values.h"
#include "methods/search/blending.h"
#include "methods/search/estimate.h"
#include "methods/search/families.h"
#include "methods/search/planner.h"
#include "model/background.h"

namespace randlearn {
namespace {

struct Candidate {
  RecipeStep step;
  Index number = 0;                  // among those of its family, which sets its random numbers
  std::vector<Member> members = {};  // one for each fold
  HeldOutputs held = {};
  double penalty = 0;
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

double worth_for(const Training& training, const SearchOptions& options) {
  return options.loss ? worth_of(*options.loss, training.targets, training.rows) : 1;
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
                      .reweighted = options.loss != nullptr},
                     seconds)};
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
        sample_(training, groups, options.in_time, given_.folds, seed_, options.loss),
        blending_((options.loss ? loss_blending : squared_blending)(training, sample_)),
        work_{sample_.rows(),
              sample_.inputs(),
              sample_.outputs(),
              std::ssize(sample_.folds()),
              sample_.folds()[0].count,
              sample_.censoring().any() || options.loss,
              1e6 * options.most_mb.value_or(HUGE_VAL) - fixed_bytes(),
              worth_for(training, options),
              options.loss != nullptr} {}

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
    return static_cast<double>(8000 + (650 + 8 * kBackgroundRows) * sample_.inputs() +
                               5000 * sample_.outputs());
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
    report_.search.push_back({elapsed(), blend_.error});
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

  void adopt(Candidate& candidate, const std::vector<RowMapPtr>& maps, FoldReadouts fitted) const {
    candidate.penalty = fitted.readouts[0].penalty;
    candidate.held = {candidate.step.family, std::move(fitted.held_out)};
    const View<float> values = candidate.held.values;
    for (Index k = 0; k < work_.outputs; ++k) {
      const auto [low, high] = blending_->bounds(candidate.step.family, k);
      for (Index i = 0; i < values.rows; ++i)
        values(i, k) = static_cast<float>(std::clamp<double>(values(i, k), low, high));
    }
    blending_->judge(candidate.held);
    for (std::size_t fold = 0; fold < maps.size(); ++fold) {
      Readout& readout = fitted.readouts[fold];
      Member member{maps[fold], std::move(readout.coefficients),
                    Matrix(work_.outputs, Member::kLimits)};
      for (Index k = 0; k < work_.outputs; ++k) {
        const auto [low, high] = blending_->bounds(candidate.step.family, k);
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

  static std::vector<const HeldOutputs*> outputs_of(const std::vector<Candidate*>& all) {
    return vector_of(std::ssize(all), [&](Index m) -> const HeldOutputs* { return &all[m]->held; });
  }

  // While the blend is too large, the member that earns least for its size drops out.
  void restack() {
    for (Candidate& candidate : candidates_) candidate.too_large = false;
    Context quiet(context_, context_.threads(), {});
    for (;;) {
      const std::vector<Candidate*> all = entrants();
      blend_ = blending_->weigh(quiet, outputs_of(all));
      double bytes = blend_.weights[0] > 0 ? 0 : all[0]->bytes;  // which a tilt may yet take in
      Candidate* dearest = nullptr;
      double price = 0;
      for (std::size_t m = 0; m < all.size(); ++m) {
        if (blend_.weights[m] == 0) continue;
        bytes += all[m]->bytes;
        const double own =
            all[m]->bytes / (all[m]->bytes > work_.most_bytes ? 1e-30 : blend_.weights[m]);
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
    for (std::size_t m = 0; m < all.size(); ++m) shares[all[m]->step.family] += blend_.weights[m];
    return shares;
  }

  // With too few rows to compare them, the first of tanh neurons stands alone.
  std::optional<std::size_t> lone_member(const std::vector<Candidate*>& all) {
    const auto smooth = std::find_if(all.begin(), all.end(), [](const Candidate* candidate) {
      return candidate->step.family == Family::tanh;
    });
    if (!sample_.too_few() || smooth == all.end()) return std::nullopt;
    report_.warnings.emplace_back(
        "there are too few rows to compare models, so a smooth one was taken");
    return smooth - all.begin();
  }

  Network finish() {
    Recipe recipe{given_.folds};
    recipe.logistic = sample_.loss() && sample_.loss()->link() == Loss::Link::logit;
    for (const Candidate& candidate : candidates_) recipe.steps.push_back(candidate.step);
    report_.recipe = recipe.text(work_.rows);
    if (interrupted_)
      report_.warnings.emplace_back(
          "the search was interrupted, so this is the best model up to then");

    const std::vector<Candidate*> all = entrants();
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
                            .n_neurons = all[m]->members[0].map->width(),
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
  Workload work_;

  ByFamily<Index> numbers_;
  std::vector<Guide> guides_;  // one for each fold
  std::vector<Candidate> candidates_;
  Blend blend_;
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
