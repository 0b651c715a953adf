#include "models/streaming/pass.h"

#include "models/streaming/reservoir_rows.h"
#include "readout/conjugate.h"
#include "readout/leave_one_out.h"

namespace randlearn {
namespace {

template <class T>
Matrix answer(Context& context, const Problem& problem, const Job& job,
              std::vector<double>& scores) {
  const auto backend = make_backend<T>(context);
  const DesignPtr<T> design = problem.design(*backend, {});
  if (job.kind == Job::Kind::reduce) return reduce(*design, job.rung);
  if (job.kind == Job::Kind::multiply)
    return gram_times(*design, job.given.at(0), job.given.at(1), scores);
  const Scoring scoring{job.given.at(0), job.given.at(1), job.given.at(2)};
  return matrix_of(view_of(leave_one_out_sums(design, scoring, problem.facts().scales)));
}

Matrix answer(Context& context, const Problem& problem, const Job& job,
              std::vector<double>& scores) {
  return (job.rung == Rung::float32 ? answer<float> : answer<double>)(context, problem, job,
                                                                      scores);
}

RowSample outliers_of(const Block& block, const RowSet& rows, const std::vector<double>& scores,
                      Index most) {
  RowSample outliers(most);
  Index next = 0;
  outliers.offer(block.data, [&](Index row) {
    if (next == rows.count || rows[next] != row) return RowSample::Mark();
    const double score = std::isnan(scores[next]) ? 1e300 : std::min(scores[next], 1e300);
    ++next;
    return score > 1 ? RowSample::Mark{-score, block.first + row} : RowSample::Mark();
  });
  return outliers;
}

}  // namespace

std::string_view Pass::stage() const {
  if (jobs[0].kind == Job::Kind::reduce) return "summing";
  return jobs[0].kind == Job::Kind::multiply ? "iterating" : "scoring";
}

void Tally::merge(Context& context, const Pass& pass, Tally later) {
  outliers.merge(later.outliers);
  if (!later.carry.empty()) carry = std::move(later.carry);
  rows += later.rows;
  weight += later.weight;
  if (sums.empty()) std::swap(sums, later.sums);
  for (std::size_t j = 0; j < later.sums.size(); ++j) {
    Matrix& part = later.sums[j];
    if (pass.jobs[j].kind == Job::Kind::reduce) {
      merge_reduced(context, pass.jobs[j].rung, sums[j], std::move(part));
    } else {
      add_multiple(1.0, part.data(), sums[j].data(), part.rows() * part.cols());
    }
  }
}

Matrix reduce(Context& context, const Problem& problem, Rung rung) {
  std::vector<double> unused;
  return answer(context, problem, {.rung = rung}, unused);
}

Tally tally_block(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  const std::vector<double>& carry) {
  if (block.rows() == 0) return {};
  if (plan.model.recurrence) return tally_sequences(context, plan, pass, block, carry);
  PlannedRows planned(plan, block.data,
                      [&](Index row) { return pass.now - 1 - block.first - row; });
  const RowSet& rows = planned.rows();
  Tally tally{rows.count, rows.total_weight()};
  if (rows.count == 0) return tally;
  planned.training(pass.unit);
  for (Index j = 0; j < std::ssize(pass.jobs); ++j) {
    std::optional<Context::Part> part;
    if (pass.jobs.size() > 1) part.emplace(context, pass.stage(), j, std::ssize(pass.jobs));
    const Job& job = pass.jobs[j];
    std::vector<double> scores;
    tally.sums.push_back(
        answer(context, *planned.problem(plan.maps.at(job.map), rows.count), job, scores));
    if (!scores.empty()) tally.outliers = outliers_of(block, rows, scores, pass.outliers);
  }
  return tally;
}

}  // namespace randlearn
