#include "fit/sums/solve.h"

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "core/side_by_side.h"
#include "fit/networks.h"
#include "fit/outlooks.h"
#include "fit/parts.h"
#include "fit/sums/drift.h"
#include "fit/sums/row_compression.h"
#include "methods/ensemble.h"

namespace randlearn {
namespace {

// The features of a reservoir, of which no row is at hand.
class AbsentProblem final : public Problem {
 public:
  using Problem::Problem;

  DesignPtr<float> design(Backend<float>& backend, const Positions& /*positions*/) const override {
    return std::make_shared<Design<float>>(backend, Design<float>::Shape{}, nullptr);
  }
  DesignPtr<double> design(Backend<double>& backend,
                           const Positions& /*positions*/) const override {
    return std::make_shared<Design<double>>(backend, Design<double>::Shape{}, nullptr);
  }
};

// Climbs the precision ladder for all maps together, with one pass for each step.
class Ladder {
 public:
  Ladder(Context& context, const Plan& plan, Survey& survey, const Options& options, RunPass run,
         bool once)
      : context_(context),
        plan_(plan),
        survey_(survey),
        options_(options),
        run_(std::move(run)),
        once_(once) {
    for (Options& own : map_options(options)) members_.push_back({std::move(own)});
    if (plan.model.recurrence) return;
    sample_.emplace(survey);
    rows_.emplace(plan, sample_->data, sample_->age);
    if (rows_->rows().count < 2) refuse_few_rows(sample_->data.inputs, rows_->rows());
    sampled_ = rows_->rows().count;
    found_.weighted = is_weighted(rows_->rows());
  }

  /// Returns whether they converged.
  bool try_conjugate_gradients() {
    unit_ = plan_.unit;
    rows_used_ = survey_.usable;
    std::optional<Readout> readout =
        compress_rows(context_, plan_, survey_, *sample_, *rows_, options_, run_);
    if (readout) members_[0].network = network_of(plan_.maps[0], std::move(*readout));
    return readout.has_value();
  }

  void climb(Pass pass, std::optional<Sums>* kept) {
    if (rows_)
      hold_copies_together(static_cast<double>(survey_.usable) / static_cast<double>(sampled_));
    while (!pass.jobs.empty()) {
      const std::shared_ptr<const Tally> tally = run_(pass);
      if (tally->rows < 2 || !(tally->weight > 0))
        fail<DataError>("a fit needs 2 rows or more with a weight, but there are {}", tally->rows);
      if (kept != nullptr) keep(pass, *tally, *kept);
      rows_used_ = tally->rows;
      unit_ = tally->weight / static_cast<double>(tally->rows);
      const Training* training = rows_ ? &rows_->training(unit_) : nullptr;
      std::vector<char> solved(pass.jobs.size());
      side_by_side(context_, "solving members", lanes_for(context_, plan_), std::ssize(solved),
                   [&](Context& share, Index j) {
                     const Job& job = pass.jobs[j];
                     const Totals totals{job.rung, view_of(tally->sums[j]), pass.unit / unit_};
                     solved[j] = static_cast<char>(try_map(share, training, job, totals));
                   });
      std::vector<Job> again;
      for (std::size_t j = 0; j < pass.jobs.size(); ++j) {
        if (solved[j] != 0) continue;
        Job& job = again.emplace_back(pass.jobs[j]);
        job.rung = job.rung == Rung::float32 ? Rung::float64 : Rung::factor;
      }
      pass.jobs = std::move(again);
    }
  }

  // A sample that has all rows needs no sums.
  void fit_sample() {
    hold_copies_together(1);
    rows_used_ = rows_->rows().count;
    unit_ = rows_->rows().total_weight() / static_cast<double>(rows_used_);
    const Training& training = rows_->training(unit_);
    for (std::size_t m = 0; m < members_.size(); ++m) {
      members_[m].network =
          network_of(plan_.maps[m], fit_ridge(context_, *rows_->problem(plan_.maps[m], rows_used_),
                                              ridge_settings(training, members_[m].options)));
    }
  }

  ModelParts finish() {
    ModelParts parts = plan_.model;
    parts.info.options = saved_options(options_);
    parts.info.labels = plan_.targets.labels;
    parts.info.label_type = plan_.targets.label_type;
    if (parts.info.labels.size() == 1) refuse_one_class("the rows so far", parts.info.labels);
    FitReport& report = parts.info.report;
    report.rows = rows_used_;
    report.rows_without_target = survey_.untargeted;
    if (parts.recurrence) {
      finish_reservoir(parts);
      return parts;
    }
    const Training& training = rows_->training(unit_);
    for (std::string& warning : survey_.warnings()) report.warnings.push_back(std::move(warning));
    report.sample_rows = survey_.has_all_usable() ? 0 : sampled_;
    report.weighted = found_.weighted;
    report.copies = found_.copies;
    if (survey_.has_all_usable()) report.rows = sampled_;
    report.warnings.insert(report.warnings.end(), found_.warnings.begin(), found_.warnings.end());
    if (once_) take_ranges(parts.encoder);
    if (once_) warn_of_drift(parts.encoder, sample_->data.inputs, training.rows, report.warnings);
    const bool ensemble = word_option(options_, "method") == "ensemble";
    adopt_network(parts, training, options_,
                  ensemble ? join_members(context_, training, members_, report)
                           : std::move(members_[0].network));
    parts.floors = survey_.true_floors(parts.floors);
    if (scores_all()) report.loo_rows = rows_used_;
    Outlooks(training, parts.encoder, options_, false)
        .measure(context_, options_, Clock::now(), parts);
    return parts;
  }

 private:
  [[nodiscard]] bool scores_all() const {
    return word_option(options_, "loo_rows") == "all" && found_.copies == 0;
  }

  // A sampled row then stands for all its copies in the sums, and is left out with them. Scoring
  // every row would leave each out alone.
  void hold_copies_together(double thinning) {
    rows_->hold_copies_together(context_, options_, found_, thinning);
  }

  // The plan knew only the first rows, but new rows are to be compared with all.
  void take_ranges(Encoder& encoder) const {
    for (std::size_t col = 0; col < std::min(encoder.columns.size(), survey_.ranges.size());
         ++col) {
      ColumnCode& code = encoder.columns[col];
      const Range& all = survey_.ranges[col];
      if (!code.profile || !(all.low <= all.high)) continue;
      if (all.low != code.gap_code) code.profile->low = std::min(code.profile->low, all.low);
      if (all.high != code.gap_code) code.profile->high = std::max(code.profile->high, all.high);
      code.profile->reach = std::max(code.profile->reach, code.profile->high - code.profile->low);
    }
  }

  static void keep(const Pass& pass, const Tally& tally, std::optional<Sums>& kept) {
    if (!kept) {
      kept = {pass, tally};
      return;
    }
    for (std::size_t j = 0; j < pass.jobs.size(); ++j) {
      const Job& job = pass.jobs[j];
      if (job.rung == Rung::factor) continue;  // which takes no new class
      kept->pass.jobs[job.map] = job;
      kept->tally.sums[job.map] = tally.sums[j];
    }
  }

  static Network network_of(const PlannedMap& map, Readout readout) {
    Network network{map.layer, std::move(readout), {}, map.plasticity_mean};
    if (map.basis.rows() == 0) return network;
    leave_basis(network.readout, view_of(map.basis));
    network.sketch_size = map.basis.rows();
    return network;
  }

  std::optional<Readout> solve_table(Context& context, const Training& training, const Job& job,
                                     Totals totals) {
    const RidgeSettings settings = ridge_settings(training, members_[job.map].options);
    if (scores_all()) {
      totals.score_all = [&](const Scoring& scoring) {
        const Job score{Job::Kind::score,
                        job.map,
                        job.rung == Rung::float32 ? Rung::float32 : Rung::float64,
                        {scoring.basis, scoring.residuals, scoring.leverages}};
        const Matrix sums = run_({{score}, unit_, survey_.rows})->sums.at(0);
        return std::vector(sums.row(0).begin(), sums.row(0).end());
      };
    }
    return fit_totals(context, *rows_->problem(plan_.maps[job.map], rows_used_),
                      rows_->rows().count, totals, settings, once_);
  }

  [[nodiscard]] double reservoir_alpha() const {
    return real_option(options_, "alpha").value_or(plan_.model.info.report.alpha);
  }

  std::optional<Readout> solve_reservoir(const Totals& totals) {
    const PlannedMap& map = plan_.maps[0];
    const AbsentProblem problem({rows_used_, map.shift, map.magnitude, plan_.targets.scales});
    return fit_totals(context_, problem, 0, totals,
                      {.penalty = std::min(reservoir_alpha() / unit_, 1e300)}, once_);
  }

  // Returns whether the map is done with. A reservoir has no `training`.
  bool try_map(Context& context, const Training* training, const Job& job, const Totals& totals) {
    EnsembleMember& member = members_[job.map];
    std::optional<Readout> readout;
    const auto solve = [&] {
      readout = training != nullptr ? solve_table(context, *training, job, totals)
                                    : solve_reservoir(totals);
    };
    if (members_.size() == 1) {
      solve();
    } else if (!member.survives(solve)) {
      return true;
    }
    if (readout) member.network = network_of(plan_.maps[job.map], std::move(*readout));
    return readout.has_value();
  }

  // The errors in the report remain those of the sample's own fit.
  void finish_reservoir(ModelParts& parts) {
    FitReport& report = parts.info.report;
    Readout& readout = members_[0].network.readout;
    if (report.sample_rows == 0) report.sample_rows = plan_.model.info.report.rows;
    if (!parts.info.per_sequence) report.rows = survey_.usable;
    report.sequences = survey_.sequences;
    parts.floors = survey_.true_floors(parts.floors);
    report.alpha = reservoir_alpha();
    report.solver = readout.solver;
    report.warnings.insert(report.warnings.end(), readout.warnings.begin(), readout.warnings.end());
    if (parts.info.labels != plan_.model.info.labels) parts.recurrence->opening = {};
    adopt_readout(parts, plan_.targets, std::move(readout));
  }

  Context& context_;
  const Plan& plan_;
  Survey& survey_;
  const Options& options_;
  RunPass run_;
  bool once_;
  std::vector<EnsembleMember> members_;
  std::optional<SampledRows> sample_;
  std::optional<PlannedRows> rows_;
  Index sampled_ = 0;
  FitReport found_;  // about the sample
  Index rows_used_ = 0;
  double unit_ = 1;
};

}  // namespace

Pass first_pass(const Plan& plan, Index now) {
  Pass pass{.unit = plan.unit, .now = now};
  for (Index m = 0; m < std::ssize(plan.maps); ++m)
    pass.jobs.push_back({.map = m, .rung = plan.maps[m].rung});
  return pass;
}

ModelParts solve_by_passes(Context& context, const Plan& plan, Survey& survey,
                           const Options& options, const RunPass& run, std::optional<Sums>* kept) {
  Ladder ladder(context, plan, survey, options, run, false);
  if (survey.has_all_usable()) {
    ladder.fit_sample();
    return ladder.finish();
  }
  const bool compresses = chooses_row_compression(plan, survey, options);
  if (compresses && ladder.try_conjugate_gradients()) return ladder.finish();
  ladder.climb(first_pass(plan, survey.rows), kept);
  ModelParts parts = ladder.finish();
  if (compresses && word_option(options, "solver") == "cg") {
    parts.info.report.warnings.emplace_back(
        "conjugate gradients did not converge, so the exact `solver` took over");
  }
  return parts;
}

ModelParts solve_from_sums(Context& context, const Plan& plan, Survey& survey,
                           const Options& options, const Sums& sums) {
  const auto known = [&](const Pass& /*pass*/) {
    return std::shared_ptr<const Tally>(std::shared_ptr<void>(), &sums.tally);
  };
  Ladder ladder(context, plan, survey, options, known, true);
  if (survey.has_all_usable()) {
    ladder.fit_sample();
  } else {
    ladder.climb(sums.pass, nullptr);
  }
  return ladder.finish();
}

}  // namespace randlearn
