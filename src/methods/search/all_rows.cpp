#include "methods/search/all_rows.h"

#include <cmath>

#include "backend/cpu/stage_kernel.h"
#include "core/side_by_side.h"
#include "data/split.h"
#include "data/values.h"
#include "fit/honesty.h"
#include "fit/sums/summing.h"
#include "fit/sums/table_plan.h"
#include "random/stream.h"
#include "readout/corrections.h"

namespace randlearn {
namespace {

constexpr Index kUsualSample = 250'000;
constexpr Index kLeastSample = 50'000;

// Some of the sample's rows take no part in the search, and judge the corrections.
constexpr Index kMostJudges = 12'000;
constexpr Index kRowsForJudge = 8;

// The passes end after so many, or once one has taken less than this share off the judges' loss.
constexpr int kMostPasses = 4;
constexpr double kLeastGain = 1e-3;

// The shares of a change that are tried, were its member the whole model. A member of little weight
// cannot go so far, since its sums have bounds.
constexpr std::array kShares = {0.0, 0.125, 0.25, 0.5, 1.0};
constexpr double kLeastWeight = 0.25;

// The sample's rows in random order, with the judges last.
struct Division {
  Division(const RowSet& rows, std::uint64_t seed) {
    Positions order = vector_of(rows.count, std::identity());
    Stream(seed, Purpose::refits, 2).shuffle_front(order, rows.count);
    all = rows.subset(order);
    const Index first = rows.count - std::clamp<Index>(rows.count / kRowsForJudge, 1, kMostJudges);
    judged = vector_of(rows.count - first, [&](Index i) { return first + i; });
    judges = all.subset(judged);
    order.resize(first);
    std::ranges::sort(order);
    searched = rows.subset(order);
  }

  RowSet all;
  Positions judged;  // among all
  RowSet judges;
  RowSet searched;
};

// Some rows under a model's loss, in the units of its members' readouts.
class Fitted {
 public:
  Fitted(Context& context, const ModelState& model, const PlannedRows& planned, const RowSet& rows,
         double unit)
      : code_(code_for(*model.loss, planned.targets.code())),
        loss_(model.loss->with_width(model.info.loss.width / code_.scales[0])),
        responses_(responses_of(*loss_, planned.targets, rows, unit)) {
    const Table& inputs = planned.table.raw();
    sums =
        sum_model(context, model, rows.indices.empty() ? inputs : take_rows(inputs, rows.indices));
    for (Index i = 0; i < rows.count; ++i) {
      for (Index k = 0; k < sums.cols(); ++k)
        sums(i, k) = (sums(i, k) - code_.means[k]) / code_.scales[k] + responses_.offsets[i];
    }
  }

  [[nodiscard]] double weight_of(const Member& member) const {
    return member.limits(0, Member::kWeight) / code_.scales[0];
  }

  // At any sums. The `slopes` may be null.
  double objective(const Matrix& at, RowSlopes* slopes = nullptr) const {
    std::vector<double> gradient(at.cols());
    std::vector<double> curvature(at.cols());
    double total = 0;
    for (Index i = 0; i < at.rows(); ++i) {
      const double weight = responses_.weights[i];
      total += weight * loss_->slope(responses_.targets.row(i), at.row(i), gradient.data(),
                                     curvature.data());
      for (Index k = 0; k < at.cols() && slopes != nullptr; ++k) {
        slopes->gradients(k, i) = static_cast<float>(weight * gradient[k]);
        slopes->curvatures(k, i) = static_cast<float>(weight * curvature[k]);
      }
    }
    return total;
  }

  [[nodiscard]] RowSlopes slopes() const {
    const Index padded = round_up(sums.rows(), cpu::kStageLanes);
    RowSlopes all{Array<float>::zeros(sums.cols(), padded),
                  Array<float>::zeros(sums.cols(), padded)};
    objective(sums, &all);
    return all;
  }

  Matrix sums;

 private:
  TargetCode code_;
  LossPtr loss_;
  Responses responses_;
};

const RowMap& map_of(const Member& member) { return dynamic_cast<const RowMap&>(*member.map); }

void add_matrix(double factor, const Matrix& more, Matrix& sum) {
  add_multiple(factor, more.data(), sum.data(), more.rows() * more.cols());
}

// The sample's own gradient at the start is taken off that of all rows. The search has made what it
// could of those targets, and so they cancel: the judges' stay unseen, and the others' cannot come
// back through the effects of their own levels.
class Refinement {
 public:
  Refinement(Context& context, const Plan& plan, Survey& survey)
      : context_(context),
        plan_(plan),
        survey_(survey),
        sample_(survey),
        planned_(plan, sample_.data, sample_.age),
        division_(planned_.rows, plan.method->seed) {}

  void run(const RunPass& run_pass, ModelParts& parts) {
    FitReport& report = parts.info.report;
    for (std::string& warning : survey_.warnings()) report.warnings.push_back(std::move(warning));
    try {
      if (!survey_.has_all_usable()) correct(run_pass, parts);
      report.rows = survey_.usable;
    } catch (const FinishEarly&) {
      report.warnings.emplace_back(
          "the passes over all rows were interrupted, so this is the best model up to then");
    }
    // The search kept copies together, whereas the judges may have some among the other rows.
    if (report.copies == 0) estimate(parts);
  }

 private:
  [[nodiscard]] Fitted fitted(const ModelParts& parts, const RowSet& rows) const {
    Context quiet(context_, context_.threads(), {});
    return {quiet, ModelState(parts), planned_, rows, plan_.unit};
  }

  void correct(const RunPass& run_pass, ModelParts& parts) {
    const SlopedRows rows{planned_.table, division_.all, fitted(parts, division_.all).slopes()};
    const Index count = std::ssize(parts.members);
    const std::vector<Matrix> own = vector_of(
        count, [&](Index m) { return gradient_of(context_, map_of(parts.members[m]), rows); });
    const std::vector<Corrector> correctors = vector_of(count, [&](Index m) {
      return corrector_for(context_, map_of(parts.members[m]), rows,
                           make_loss(parts.info.loss)->link());
    });
    for (int number = 0; number < kMostPasses; ++number) {
      Pass pass{.unit = plan_.unit, .now = survey_.rows};
      for (Index m = 0; m < count; ++m)
        pass.jobs.push_back({Job::Kind::pull, m, Rung::float32, {parts.members[m].coefficients}});
      const std::shared_ptr<const Tally> tally = run_pass(pass);
      const double share = division_.all.total_weight() / tally->weight;
      std::vector<Matrix> changes(count);
      side_by_side(context_, "correcting members", context_.threads(), count,
                   [&](Context& part, Index m) {
                     Matrix gradient(own[m].rows(), own[m].cols());
                     if (!correctors[m]) return void(changes[m] = gradient);
                     add_matrix(share, tally->sums.at(m), gradient);
                     add_matrix(-share, own[m], gradient);
                     changes[m] = correctors[m](part, gradient);
                   });
      if (!(take(changes, parts) > kLeastGain)) break;
    }
  }

  // The changes overlap, since each member would mend the whole error. The judges choose how much
  // to take of one after another. Returns the share of their loss that this saves.
  double take(const std::vector<Matrix>& changes, ModelParts& parts) const {
    const Fitted before = fitted(parts, division_.judges);
    const Array<float> x(division_.judges.count, planned_.table.width());
    planned_.table.read<float>(division_.judges, 0, x);
    const std::vector<Matrix> moves = vector_of(std::ssize(changes), [&](Index m) {
      const Member change{parts.members[m].map, changes[m]};
      const MemberKernel<float> kernel(change, x.cols);
      std::vector<float> scratch(kernel.scratch_size());
      Matrix move(x.rows, parts.outputs());
      kernel.sums(x, view_of(move), scratch);
      return move;
    });
    std::vector<double> taken(moves.size());
    Matrix sums = before.sums;
    for (std::size_t turn = 0; turn < 2 * moves.size(); ++turn) {
      const std::size_t m = turn % moves.size();
      const double most = std::min(1.0, before.weight_of(parts.members[m]) / kLeastWeight);
      add_matrix(-taken[m], moves[m], sums);
      taken[m] = most * std::ranges::min(kShares, {}, [&](double share) {
                   Matrix tried = sums;
                   add_matrix(most * share, moves[m], tried);
                   return before.objective(tried);
                 });
      add_matrix(taken[m], moves[m], sums);
    }
    ModelParts changed = parts;
    for (std::size_t m = 0; m < moves.size(); ++m) {
      Member& member = changed.members[m];
      if (taken[m] > 0)
        add_matrix(taken[m] / before.weight_of(member), changes[m], member.coefficients);
    }
    const double gain = 1 - before.objective(fitted(changed, division_.judges).sums) /
                                before.objective(before.sums);
    if (gain > 0) parts = std::move(changed);
    return gain;
  }

  void estimate(ModelParts& parts) {
    Context quiet(context_, context_.threads(), {});
    RowSampler sampler(planned_.table, division_.all);
    const Training training{planned_.table, planned_.targets, division_.all, sampler};
    const Matrix outputs =
        estimates_for(quiet, parts, planned_.table.raw(), planned_.targets, division_.judges);
    adopt_errors(quiet, parts, training, *plan_.method,
                 errors_of(training, division_.judged, outputs));
  }

  Context& context_;
  const Plan& plan_;
  Survey& survey_;
  SampledRows sample_;
  PlannedRows planned_;
  Division division_;
};

class SearchSumming final : public Summing {
 public:
  explicit SearchSumming(const TableMethod& method) : method_(method) {}

  [[nodiscard]] std::string obstacle() const override {
    if (method_.time_budget) return "there can be no `time_budget`";
    return method_.in_time ? "`validation` cannot be time" : "";
  }

  [[nodiscard]] std::optional<std::pair<const char*, const char*>> second_pass() const override {
    return {{"method", method_.name().c_str()}};
  }

  [[nodiscard]] Index sample_capacity(const Table& inputs, bool /*once*/) const override {
    return method_.sample_rows.value_or(
        std::clamp(3 * affordable_rows(inputs), kLeastSample, kUsualSample));
  }

  [[nodiscard]] std::size_t maps() const override { return 0; }

  Plan plan(Context& context, Survey& survey, bool open) const override {
    Plan plan = plan_inputs(context, survey, method_, open);
    const Dataset sample = survey.sampled_rows();
    RowSet rows = usable_rows(sample);
    const Targets targets(sample.targets, plan.targets, rows, sample.exposure);
    method_.fit_encoded(context, sample, targets, Division(rows, method_.seed).searched, {},
                        plan.model);
    return plan;
  }

  Tally tally(Context& context, const Plan& plan, const Pass& pass, const Block& block,
              const std::vector<double>& /*carry*/,
              std::span<const Array<double>> /*grams*/) const override {
    const PlannedRows planned(plan, block.data, [](Index /*row*/) { return 0; });
    Tally tally{planned.rows.count, planned.rows.total_weight()};
    if (tally.rows == 0) return tally;
    ModelParts parts = plan.model;
    for (const Job& job : pass.jobs) parts.members.at(job.map).coefficients = job.given.at(0);
    const ModelState model(std::move(parts));
    const SlopedRows rows{planned.table, planned.rows,
                          Fitted(context, model, planned, planned.rows, pass.unit).slopes()};
    for (const Job& job : pass.jobs)
      tally.sums.push_back(gradient_of(context, map_of(model.members[job.map]), rows));
    return tally;
  }

  void solve(Context& context, const Plan& plan, Survey& survey, const Passes& passes,
             ModelParts& parts) const override {
    Refinement(context, plan, survey).run(passes.run, parts);
  }

 private:
  const TableMethod& method_;
};

}  // namespace

std::shared_ptr<const Summing> search_summing(const TableMethod& method) {
  return std::make_shared<const SearchSumming>(method);
}

}  // namespace randlearn
