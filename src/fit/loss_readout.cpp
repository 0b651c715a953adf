#include "fit/loss_readout.h"

#include <cmath>

#include "data/split.h"
#include "data/values.h"
#include "fit/honesty.h"
#include "model/classes.h"

namespace randlearn {
namespace {

// With so few, each row may be the only evidence of its kind, and a held one says nothing.
constexpr Index kLeastTuningRows = 8;

// For each of the training's rows, and a unit of exposure.
Matrix fitted_values(Context& context, const ModelParts& parts, const Training& training) {
  const Table& inputs = training.table.raw();
  const std::vector<Index>& rows = training.rows.indices;
  return predict(context, ModelState(parts), rows.empty() ? inputs : take_rows(inputs, rows));
}

void keep_total(Context& context, ModelParts& parts, const Training& training,
                std::optional<LeaveOneOut>& loo) {
  const RowSet& rows = training.rows;
  const Targets& targets = training.targets;
  const Matrix rates = fitted_values(context, parts, training);
  double actual = 0;
  double predicted = 0;
  for (Index i = 0; i < rows.count; ++i) {
    actual += rows.weight(i) * targets.value(rows[i], 0);
    predicted += rows.weight(i) * targets.exposure(rows[i]) * rates(i, 0);
  }
  if (actual == 0) return;
  parts.intercepts[0] += std::log(actual / predicted);
  if (!loo) return;
  const Matrix before = left_out_outputs(training, *loo).predicted;
  for (Index i = 0; i < before.rows(); ++i)
    loo->residuals(i, 0) -= (actual / predicted - 1) * before(i, 0) / targets.scales()[0];
}

// Rounding the corner off moves a quantile away from where the targets are dense. The fitted rows
// show by how much.
void sharpen_quantiles(Context& context, ModelParts& parts, const Training& training,
                       std::optional<LeaveOneOut>& loo) {
  const RowSet& rows = training.rows;
  const Matrix fitted = fitted_values(context, parts, training);
  const std::vector<double> weights =
      vector_of(rows.count, [&](Index i) { return rows.weight(i); });
  for (Index k = 0; k < parts.outputs(); ++k) {
    const std::vector<double> errors = vector_of(
        rows.count, [&](Index i) { return training.targets.value(rows[i], k) - fitted(i, k); });
    const double shift = weighted_quantile(errors, weights, parts.info.loss.quantiles[k]);
    parts.intercepts[k] += shift;
    if (!loo) continue;
    for (Index i = 0; i < loo->residuals.rows(); ++i)
      loo->residuals(i, k) -= shift / training.targets.scales()[k];
  }
}

// A fit has its share of its own rows below it, but lies nearer to those than to new ones, the more
// so with many neurons for its rows. A miss counts as far as that makes it likely, or chance cannot
// explain it.
void keep_shares(ModelParts& parts, const Training& training, LeaveOneOut& loo) {
  const Index count = loo.residuals.rows();
  const std::vector<double> weights =
      vector_of(count, [&](Index i) { return training.rows.weight(loo.position(i)); });
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  const double rows = total * total / dot(weights.data(), weights.data(), count);
  double crowding = 0;
  for (const Member& member : parts.members) crowding += static_cast<double>(member.map->neurons());
  crowding = std::min(1.0, crowding / static_cast<double>(std::max(parts.info.report.rows, count)));
  for (Index k = 0; k < parts.outputs(); ++k) {
    const double wanted = parts.info.loss.quantiles[k];
    const std::vector<double> errors =
        vector_of(count, [&](Index i) { return loo.residuals(i, k); });
    double share = 0;
    for (Index i = 0; i < count; ++i) share += errors[i] <= 0 ? weights[i] / total : 0;
    const double miss = std::pow(wanted - share, 2);
    const double chance = wanted * (1 - wanted) / rows;
    const double likely = std::pow(std::max(0.1, std::abs(0.5 - wanted)) * crowding, 2);
    const double trust = std::max(1 - 5 * chance / (miss + 1e-300),
                                  likely / (likely + chance) * miss / (miss + chance));
    const double shift = trust * weighted_quantile(errors, weights, wanted);
    parts.intercepts[k] += shift * training.targets.scales()[k];
    for (Index i = 0; i < count; ++i) loo.residuals(i, k) -= shift;
  }
}

}  // namespace

Network fit_loss_readout(Context& context, const Training& training,
                         std::shared_ptr<const Problem> problem, const LossPtr& loss,
                         const RidgeOptions& ridge, Network network, const AllRows* all) {
  const Index rows = training.rows.count;
  LossFold whole;
  whole.problem = std::move(problem);
  whole.directions = network.map->directions(training.table.directions());
  const Index count = folds_to_test(
      std::lround(static_cast<double>(rows) * worth_of(*loss, training.targets, training.rows)));
  std::vector<LossFold> folds;
  Positions held;
  for (Index number = 0; number < count && ridge.loo_rows != 0; ++number) {
    LossFold fold = whole;
    std::tie(fold.learning, fold.held) = fold_of(rows, number, ridge.seed);
    held.insert(held.end(), fold.held.begin(), fold.held.end());
    if (!fold.held.empty()) folds.push_back(std::move(fold));
  }
  if (folds.empty())
    folds.emplace_back(std::move(whole)).learning = vector_of(rows, std::identity());

  const Responses responses =
      responses_of(*loss, training.targets, training.rows, training.mean_weight());
  // The quantile loss grows with the target's scale, but the penalty with its square.
  std::optional<double> penalty = ridge.settings(training).penalty;
  const double unit = loss->info.quantiles.empty() ? 1 : training.targets.scales()[0];
  if (penalty) *penalty *= unit;
  LossReadouts fitted = fit_loss_folds(context, folds,
                                       {.loss = loss,
                                        .responses = responses,
                                        .penalty = penalty,
                                        .tunes = rows >= kLeastTuningRows,
                                        .one_readout = true,
                                        .single = ridge.precision != Precision::float64,
                                        .all = all});
  network.readout = std::move(fitted.readouts[0]);
  network.readout.penalty /= unit;
  network.loss = fitted.loss;
  if (!held.empty())
    network.readout.loo =
        errors_of_sums(training, *loss, std::move(held), view_of(fitted.held_out));
  return network;
}

LeaveOneOut errors_of_sums(const Training& training, const Loss& loss, Positions positions,
                           In<double> sums) {
  const TargetCode code = code_for(loss, training.targets.code());
  Matrix outputs(sums.rows, sums.cols);
  for (Index i = 0; i < sums.rows; ++i) {
    const double offset = std::log(training.targets.exposure(training.rows[positions[i]]));
    for (Index k = 0; k < sums.cols; ++k)
      outputs(i, k) = code.means[k] + code.scales[k] * sums(i, k) + offset;
    loss.expect(outputs.row(i));
  }
  return errors_of(training, std::move(positions), outputs);
}

void calibrate(Context& context, ModelParts& parts, const Training& training,
               std::optional<LeaveOneOut>& loo) {
  const bool at_hand = parts.info.report.sample_rows == 0;
  if (make_loss(parts.info.loss)->link() == Loss::Link::log && at_hand)
    keep_total(context, parts, training, loo);
  if (parts.info.loss.quantiles.empty()) return;
  // Auto has far more neurons and held-out rows, so those are its better guide.
  if (parts.only() != nullptr) sharpen_quantiles(context, parts, training, loo);
  if (loo) keep_shares(parts, training, *loo);
}

}  // namespace randlearn
