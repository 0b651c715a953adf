#include "readout/stagewise.h"

#include <cmath>

#include "core/clock.h"
#include "data/values.h"

namespace randlearn {
namespace {

// A rare class has hardly any curvature at first, so classes have a fixed unit, and may have leaves
// of a few badly fitted rows.
StagewiseRules in_units(StagewiseRules rules, In<float> pulls, const Loss& loss) {
  constexpr double kClassUnit = 0.08;
  constexpr double kLeastOfClasses = 0.1;
  double curvature = 1e-30;
  for (Index i = 1; i < pulls.cols; i += 2) curvature += pulls(0, i);
  const bool classes = loss.link() == Loss::Link::logit;
  const double unit = classes ? kClassUnit : 2 * curvature / static_cast<double>(pulls.cols);
  rules.shape.penalty *= unit;
  rules.shape.least *= classes ? kLeastOfClasses * unit : unit;
  return rules;
}

}  // namespace

StageSums::StageSums(PackedRows rows)
    : rows_(std::move(rows)),
      sums_(converted<float>(rows_.starts())),
      pulls_(sums_.rows, 2 * sums_.cols),
      values_(sums_.rows) {}

In<float> StageSums::pull(const Loss& loss) {
  rows_.slopes(loss, sums_, nullptr, [&](Index first, In<float> gradients, In<float> curvatures) {
    for (Index k = 0; k < sums_.rows; ++k)
      cpu::weigh_pulls(std::span(rows_.weights).subspan(first, gradients.cols), gradients.row(k),
                       curvatures.row(k), &pulls_(k, 2 * first));
  });
  return pulls_;
}

void StageSums::add(const Stage& stage, const std::uint8_t* leaves, const LeafRules& rules) {
  const Index count = std::ssize(stage) + 1;
  for (Index k = 0; k < sums_.rows; ++k) {
    const LeafValues own =
        solve_leaves(stage, sum_leaves(pulls_.row(k), {leaves, leaves + sums_.cols}, count), rules);
    cpu::add_leaves(own, count, leaves, {sums_.row(k), sums_.row(k + 1)});
    values_[k].insert(values_[k].end(), own.begin(), own.begin() + count);
  }
}

Matrix StageSums::values() const {
  Matrix all(sums_.rows, std::ssize(values_[0]));
  for (Index k = 0; k < all.rows(); ++k) std::ranges::copy(values_[k], all.row(k).begin());
  return all;
}

StagewiseFit::StagewiseFit(const StagewiseRows& rows, LossPtr loss, const StagewiseRules& rules,
                           Stream stream)
    : rows_(rows),
      held_(*loss, rows.responses, rows.constant, rows.first_held, rows.held),
      loss_(std::move(loss)),
      sums_(packed(rows.held)) {
  settle_width();
  rules_ = in_units(rules, sums_.pull(*loss_), *loss_);
  drawer_.emplace(rows.binned, sums_.sums().cols, held_.outputs(), rules_.shape, stream);
}

PackedRows StagewiseFit::packed(Index skipped) const {
  PackedRows all(*loss_, rows_.responses, rows_.constant, 0, rows_.count, cpu::kStageLanes);
  std::fill_n(all.weights.begin() + rows_.first_held, skipped, 0.0F);
  return all;
}

// It is that for a single row, since a wide corner keeps Newton's steps short.
void StagewiseFit::settle_width() {
  if (loss_->width_for(1, 1) == 0) return;
  const Responses held =
      rows_.responses.subset(vector_of(rows_.held, [&](Index i) { return rows_.first_held + i; }));
  loss_ = loss_->with_width(width_of(*loss_, held, converted<double>(held_out(mark())), 1));
}

LeafRules StagewiseFit::sum_rules() const {
  return {rules_.rate, rules_.shape.penalty, loss_->link(), rows_.binned.directions};
}

void StagewiseFit::advance(Index stages) {
  constexpr double kRouting = 1.3;  // since `finish` must also find the leaves
  const LeafRules rules = sum_rules();
  for (Index s = 0; s < stages; ++s) {
    Clock::time_point start = Clock::now();
    const In<float> pulls = sums_.pull(*loss_);
    solving_seconds_ += kRouting * seconds_since(start);
    Stage stage = drawer_->draw(pulls);
    if (stage.empty()) continue;
    start = Clock::now();
    sums_.add(stage, drawer_->leaves(), rules);
    solving_seconds_ += kRouting * seconds_since(start);
    stages_.push_back(std::move(stage));
    losses_.push_back(loss_);
  }
  settle_width();
}

StagewiseFit::Mark StagewiseFit::mark() const {
  return {std::ssize(stages_),
          converted<float>(sums_.sums().col_range(rows_.first_held, rows_.held))};
}

Array<float> StagewiseFit::held_out(const Mark& mark) const {
  Array<float> sums(rows_.held, held_.outputs());
  for (Index k = 0; k < sums.cols; ++k) {
    for (Index i = 0; i < sums.rows; ++i)
      sums(i, k) = static_cast<float>(rows_.constant[k]) + (mark.sums(k, i) - held_.starts()(k, i));
  }
  return sums;
}

std::pair<RowMapPtr, Matrix> StagewiseFit::finish(const Mark& mark) const {
  StageSums sums(packed(0));
  std::vector<std::uint8_t> leaves(sums.sums().cols);
  const LeafRules rules = sum_rules();
  for (Index s = 0; s < mark.stages; ++s) {
    sums.pull(*losses_[s]);
    cpu::find_leaves(stages_[s], rows_.binned.bins.col_range(0, std::ssize(leaves)), leaves.data());
    sums.add(stages_[s], leaves.data(), rules);
  }
  return {Stages::compact(rows_.binned.binning, {stages_.begin(), stages_.begin() + mark.stages}),
          sums.values()};
}

}  // namespace randlearn
