// How a `RidgeMethod` learns from sums.

#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "data/sparse.h"
#include "data/watch.h"
#include "fit/honesty.h"
#include "fit/loss_readout.h"
#include "fit/outlooks.h"
#include "fit/sums/row_compression.h"
#include "fit/sums/summing.h"
#include "readout/conjugate.h"

namespace randlearn {
namespace {

// The plan knew only the first rows, but new rows are to be compared with all.
void take_ranges(Encoder& encoder, const Survey& survey) {
  for (std::size_t col = 0; col < std::min(encoder.columns.size(), survey.ranges.size()); ++col) {
    ColumnCode& code = encoder.columns[col];
    const Range& all = survey.ranges[col];
    if (!code.profile || !(all.low <= all.high)) continue;
    if (all.low != code.gap_code) code.profile->low = std::min(code.profile->low, all.low);
    if (all.high != code.gap_code) code.profile->high = std::max(code.profile->high, all.high);
    code.profile->reach = std::max(code.profile->reach, code.profile->high - code.profile->low);
  }
}

// `code` was constant, or many of the rows are beyond three of its deviations.
bool has_moved(const ColumnCode& code, const Column& column, const RowSet& rows) {
  if (code.categorical || column.is_categorical()) return false;
  const bool was_constant = code.scale == 0;
  if (!code.used && !was_constant) return false;
  Index far = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const double distance = std::abs(column.number(rows[i]) - code.centre);
    if (was_constant ? distance > 0 : distance * code.scale > 3) ++far;
  }
  return (was_constant ? 100 : 4) * far > rows.count;
}

// Warns of inputs in which a sample of all rows is unlike the rows that set the encoder up.
void warn_of_drift(const Encoder& encoder, const Table& inputs, const RowSet& rows,
                   std::vector<std::string>& warnings) {
  InputWatch watch(encoder);
  watch.add(inputs);
  for (std::string& warning : watch.warnings()) warnings.push_back(std::move(warning));
  if (SparseLayout::of(inputs.columns()) || encoder.scaling == Scaling::none ||
      encoder.takes_series() || inputs.cols() != std::ssize(encoder.columns))
    return;
  std::vector<std::string> moved;
  for (Index col = 0; col < inputs.cols(); ++col) {
    if (has_moved(encoder.columns[col], inputs[col], rows))
      moved.push_back(inputs[col].name().empty() ? std::to_string(col) : inputs[col].name());
  }
  if (moved.empty()) return;
  warnings.push_back(fmt::format(
      "{}, column{} {}: later rows lie far from those that set the scale, which costs accuracy; "
      "shuffle the rows, or fit them all at once",
      inputs.place(), moved.size() > 1 ? "s" : "", quote_all(moved)));
}

Network network_of(const PlannedMap& map, Readout readout) {
  Network network{map.map, std::move(readout), {}, map.plasticity_mean};
  if (map.basis.rows() == 0) return network;
  leave_basis(network.readout, view_of(map.basis));
  network.sketch_size = map.basis.rows();
  return network;
}

// Finds the readout of each of a plan's maps, with the sample's rows at hand.
class TableSolver {
 public:
  TableSolver(const RidgeMethod& method, const Plan& plan, Survey& survey, const Passes& passes,
              FitReport& report)
      : method_(method),
        plan_(plan),
        survey_(survey),
        passes_(passes),
        report_(report),
        entrants_(method.entrants()),
        sample_(survey),
        planned_(plan, sample_.data, sample_.age),
        sampled_(planned_.rows.count) {
    if (sampled_ < 2) refuse_few_rows(sample_.data.inputs, planned_.rows);
    for (std::string& warning : survey.warnings()) report.warnings.push_back(std::move(warning));
    report.sample_rows = survey.has_all_usable() ? 0 : sampled_;
    report.weighted = is_weighted(planned_.rows);
  }

  void solve(Context& context, ModelParts& parts) {
    const Summed summed = fit_readouts(context);
    report_.rows = survey_.has_all_usable() ? sampled_ : summed.rows;
    const Training training = planned_.training(summed.unit);
    if (passes_.once) {
      take_ranges(parts.encoder, survey_);
      warn_of_drift(parts.encoder, sample_.data.inputs, training.rows, report_.warnings);
    }
    adopt_network(context, parts, training, method_,
                  method_.join(context, training, entrants_, report_));
    if (scores_all()) report_.loo_rows = summed.rows;
    Outlooks(training, parts.encoder, method_, false).measure(context, Clock::now(), parts);
  }

 private:
  Summed fit_readouts(Context& context) {
    if (method_.loss.reweights()) return fit_by_loss(context);
    return survey_.has_all_usable() ? fit_sample(context) : fit_all(context);
  }

  [[nodiscard]] bool scores_all() const { return method_.ridge.scores_all && report_.copies == 0; }

  // A sampled row then stands for all its copies in the sums, and is left out with them. Scoring
  // every row would leave each out alone.
  void hold_copies(Context& context, Index all) {
    hold_copies_together(context, planned_.table, planned_.targets, method_, planned_.rows, report_,
                         static_cast<double>(all) / static_cast<double>(sampled_));
  }

  // A sample that has all rows needs no sums.
  Summed fit_sample(Context& context) {
    hold_copies(context, sampled_);
    const RowSet& rows = planned_.rows;
    const double unit = rows.total_weight() / static_cast<double>(rows.count);
    for (std::size_t m = 0; m < entrants_.size(); ++m) {
      entrants_[m].network = network_of(
          plan_.maps[m], fit_ridge(context, *planned_.problem(plan_.maps[m], rows.count, unit),
                                   entrants_[m].method->ridge.settings(planned_.training(unit))));
    }
    return {rows.count, unit};
  }

  // The sample tunes the penalty and preconditions the steps, each of which is a pass.
  Summed fit_by_loss(Context& context) {
    hold_copies(context, sampled_);
    const bool single = method_.ridge.precision != Precision::float64;
    const auto slope = [&](const Loss& loss, const Matrix& solution) {
      const Job job{Job::Kind::slope,
                    0,
                    single ? Rung::float32 : Rung::float64,
                    {solution, matrix_of(In<double>{&loss.info.width, 1, 1, 1})}};
      return Slope::unpacked(passes_.run({{job}, plan_.unit, survey_.rows})->sums.at(0));
    };
    const AllRows all{static_cast<double>(survey_.usable), slope, report_.copies == 0};
    const PlannedMap& map = plan_.maps[0];
    entrants_[0].network = fit_loss_readout(
        context, planned_.training(plan_.unit),
        planned_.problem(map, planned_.rows.count, plan_.unit), method_.loss.or_squared(),
        method_.ridge, network_of(map, {}), survey_.has_all_usable() ? nullptr : &all);
    return {survey_.usable, plan_.unit};
  }

  Summed fit_all(Context& context) {
    if (!passes_.once && chooses_row_compression(plan_, survey_, method_)) {
      if (auto readout = compress_rows(context, plan_, survey_, sample_, planned_, method_.ridge,
                                       passes_.run)) {
        entrants_[0].network = network_of(plan_.maps[0], std::move(*readout));
        return {survey_.usable, plan_.unit};
      }
      if (method_.solver == RidgeMethod::Solver::cg)
        report_.warnings.emplace_back(
            "conjugate gradients did not converge, so the exact `solver` took over");
    }
    hold_copies(context, survey_.usable);
    return climb(context, plan_, passes_,
                 [&](Context& share, const Job& job, const Totals& totals, Summed summed) {
                   Entrant& entrant = entrants_[job.map];
                   std::optional<Readout> readout;
                   const auto work = [&] { readout = solve_totals(share, job, totals, summed); };
                   if (entrants_.size() == 1) {
                     work();
                   } else if (!entrant.survives(work)) {
                     return true;
                   }
                   if (readout)
                     entrant.network = network_of(plan_.maps[job.map], std::move(*readout));
                   return readout.has_value();
                 });
  }

  std::optional<Readout> solve_totals(Context& context, const Job& job, Totals totals,
                                      Summed summed) {
    if (scores_all()) {
      totals.score_all = [&](const Scoring& scoring) {
        const Job score{Job::Kind::score,
                        job.map,
                        std::min(job.rung, Rung::float64),
                        {scoring.basis, scoring.residuals, scoring.leverages}};
        const Matrix sums = passes_.run({{score}, summed.unit, survey_.rows})->sums.at(0);
        return std::vector(sums.row(0).begin(), sums.row(0).end());
      };
    }
    return fit_totals(context, *planned_.problem(plan_.maps[job.map], summed.rows, summed.unit),
                      planned_.rows.count, totals,
                      entrants_[job.map].method->ridge.settings(planned_.training(summed.unit)),
                      passes_.once);
  }

  const RidgeMethod& method_;
  const Plan& plan_;
  Survey& survey_;
  const Passes& passes_;
  FitReport& report_;
  std::vector<Entrant> entrants_;
  SampledRows sample_;
  PlannedRows planned_;
  Index sampled_;
};

class TableSumming final : public Summing {
 public:
  explicit TableSumming(const RidgeMethod& method) : method_(method), ridge_(method.ridge) {}

  [[nodiscard]] std::string obstacle() const override {
    if (method_.loss.reweights() && method_.forgetting != 1)
      return "there can be no `forgetting` with `monotone` or another `loss`";
    return ridge_.sketch && ridge_.full_basis ? "`sketch_basis` cannot be full" : "";
  }

  [[nodiscard]] std::optional<std::pair<const char*, const char*>> second_pass() const override {
    if (!method_.loss.monotone.empty()) return {{"monotone", "set"}};
    if (method_.loss.reweights()) return {{"loss", method_.loss.given->info.name.c_str()}};
    if (method_.solver == RidgeMethod::Solver::cg) return {{"solver", "cg"}};
    if (ridge_.scores_all) return {{"loo_rows", "all"}};
    return std::nullopt;
  }

  [[nodiscard]] bool wants_coarse_sums() const override {
    return ridge_.precision == Precision::int8 || ridge_.precision == Precision::float32;
  }

  [[nodiscard]] Index sample_capacity(const Table& inputs, bool /*once*/) const override {
    constexpr Index kLeast = 2000;
    constexpr Index kMost = 32768;
    const Index scored = ridge_.loo_rows.value_or(0);
    if (method_.sample_rows) return std::max(*method_.sample_rows, scored);
    Index usual = SparseLayout::of(inputs.columns())
                      ? kMost
                      : std::clamp(affordable_rows(inputs), kLeast, kMost);
    if (method_.solver == RidgeMethod::Solver::cg) usual = kLeast;
    return std::max({usual, preconditioner_rows(method_.neurons()), scored});
  }

  [[nodiscard]] std::size_t maps() const override { return method_.entrants().size(); }

  Plan plan(Context& context, Survey& survey, bool open) const override {
    return plan_table(context, survey, method_, open);
  }

  Tally tally(Context& context, const Plan& plan, const Pass& pass, const Block& block,
              const std::vector<double>& /*carry*/,
              std::span<const Array<double>> grams) const override {
    return tally_table(context, plan, pass, block, grams);
  }

  void solve(Context& context, const Plan& plan, Survey& survey, const Passes& passes,
             ModelParts& parts) const override {
    TableSolver(method_, plan, survey, passes, parts.info.report).solve(context, parts);
  }

 private:
  const RidgeMethod& method_;
  const RidgeOptions& ridge_;
};

}  // namespace

std::shared_ptr<const Summing> RidgeMethod::summing() const {
  return summed_ ? std::make_shared<const TableSumming>(*this) : nullptr;
}

}  // namespace randlearn
