#include "fit/sums/pass.h"

#include "core/side_by_side.h"
#include "methods/recurrent/sums.h"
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

template <class T>
void add_gram(Context& context, const Problem& problem, View<double> gram) {
  const auto backend = make_backend<T>(context);
  problem.design(*backend, {})->for_each("summing", [&](Index /*first*/, In<T> block) {
    backend->accumulate(block, block, gram, true);
  });
  backend->wait();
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

// A job that has a matrix among the `grams` adds to that, and leaves its own sums empty.
Tally tally_table(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  std::span<const Array<double>> grams) {
  PlannedRows planned(plan, block.data,
                      [&](Index row) { return pass.now - 1 - block.first - row; });
  const RowSet& rows = planned.rows();
  Tally tally{rows.count, rows.total_weight()};
  if (rows.count == 0) return tally;
  planned.training(pass.unit);
  const Index jobs = std::ssize(pass.jobs);
  tally.sums.resize(jobs);
  side_by_side(context, pass.stage(), lanes_for(context, plan), jobs, [&](Context& share, Index j) {
    const Job& job = pass.jobs[j];
    const auto problem = planned.problem(plan.maps.at(job.map), rows.count);
    if (!grams.empty() && !grams[j].empty()) {
      (job.rung == Rung::float32 ? add_gram<float> : add_gram<double>)(share, *problem, grams[j]);
      return;
    }
    std::vector<double> scores;  // which only a pass of one job has
    tally.sums[j] = answer(share, *problem, job, scores);
    if (!scores.empty()) tally.outliers = outliers_of(block, rows, scores, pass.outliers);
  });
  return tally;
}

}  // namespace

Index lanes_for(const Context& context, const Plan& plan) {
  Index widest = 0;
  for (const PlannedMap& map : plan.maps) widest = std::max(widest, map.layer.neurons());
  return gpu_lanes(context, widest);
}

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
    if (part.rows() == 0) continue;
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
  return tally_table(context, plan, pass, block, {});
}

RunningTally::RunningTally(Context& context, const Plan& plan, const Pass& pass, Tally& tally)
    : plan_(plan),
      pass_(pass),
      tally_(tally),
      backend_(make_backend<double>(context)),
      grams_(plan.model.recurrence ? 0 : pass.jobs.size()) {
  for (std::size_t j = 0; j < grams_.size(); ++j) {
    const Job& job = pass.jobs[j];
    if (job.kind != Job::Kind::reduce || job.rung == Rung::factor) continue;
    const Index cols = plan.cols(plan.maps.at(job.map));
    const Matrix start = tally.sums.empty() ? Matrix(cols, cols) : std::exchange(tally.sums[j], {});
    grams_[j] = backend_->upload(view_of(start));
  }
  backend_->wait();
}

void RunningTally::add(Context& context, const Block& block) {
  tally_.merge(context, pass_,
               grams_.empty() ? tally_block(context, plan_, pass_, block, tally_.carry)
                              : tally_table(context, plan_, pass_, block, grams_));
}

void RunningTally::fetch() {
  for (std::size_t j = 0; j < std::min(grams_.size(), tally_.sums.size()); ++j) {
    Array<double> buffer;
    if (!grams_[j].empty()) tally_.sums[j] = lower_triangle(backend_->on_host(grams_[j], buffer));
  }
}

}  // namespace randlearn
