#include "fit/sums/pass.h"

#include "core/side_by_side.h"
#include "fit/sums/summing.h"

namespace randlearn {

Index lanes_for(const Context& context, const Plan& plan) {
  Index widest = 0;
  for (const PlannedMap& map : plan.maps) widest = std::max(widest, std::ssize(map.shift));
  return gpu_lanes(context, widest);
}

std::string_view Pass::stage() const {
  if (jobs[0].kind == Job::Kind::reduce) return "summing";
  return jobs[0].kind == Job::Kind::score ? "scoring" : "iterating";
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

Tally tally_block(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  const std::vector<double>& carry) {
  if (block.rows() == 0) return {};
  return plan.method->summing()->tally(context, plan, pass, block, carry, {});
}

RunningTally::RunningTally(Context& context, const Plan& plan, const Pass& pass, Tally& tally)
    : plan_(plan),
      pass_(pass),
      tally_(tally),
      backend_(make_backend<double>(context)),
      grams_(pass.jobs.size()) {
  for (std::size_t j = 0; j < grams_.size(); ++j) {
    const Job& job = pass.jobs[j];
    if (job.kind != Job::Kind::reduce || job.rung == Rung::factor || !plan.maps.at(job.map).map)
      continue;
    const Index cols = plan.cols(plan.maps.at(job.map));
    const Matrix start = tally.sums.empty() ? Matrix(cols, cols) : std::exchange(tally.sums[j], {});
    grams_[j] = backend_->upload(view_of(start));
  }
  backend_->wait();
}

void RunningTally::add(Context& context, const Block& block) {
  tally_.merge(context, pass_,
               plan_.method->summing()->tally(context, plan_, pass_, block, tally_.carry, grams_));
}

void RunningTally::fetch() {
  for (std::size_t j = 0; j < std::min(grams_.size(), tally_.sums.size()); ++j) {
    Array<double> buffer;
    if (!grams_[j].empty()) tally_.sums[j] = lower_triangle(backend_->on_host(grams_[j], buffer));
  }
}

}  // namespace randlearn
