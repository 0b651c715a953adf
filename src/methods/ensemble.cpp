#include "methods/ensemble.h"

#include <cmath>
#include <numeric>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/side_by_side.h"
#include "features/select_neurons.h"
#include "fit/stacking.h"
#include "methods/members.h"

namespace randlearn {
namespace {

constexpr std::string_view kStage = "fitting members";

using Member = EnsembleMember;

void keep_left_out(const Training& training, Member& member) {
  LeaveOneOut& loo = member.network.readout.loo.value();
  if (!std::isfinite(loo.error)) fail<DataError>("its leave-one-out error is not finite");
  member.left_out = left_out_predictions(training, loo);
  loo = {.error = loo.error};
}

void fit_member(Context& context, const Training& training, Member& member) {
  member.survives([&] {
    member.network = fit_elm(context, training, member.options);
    keep_left_out(training, member);
  });
}

// A small fit has serial steps, so such members run side by side, each on its share of the threads.
// A large one uses all threads well, and one at a time needs less memory and cancels sooner.
Index members_at_once(const Context& context, const Training& training,
                      const std::vector<Member>& members) {
  const auto neurons = static_cast<double>(neurons_of(members.front().options));
  const auto rows = static_cast<double>(training.rows.count);
  Index most = rows * neurons * std::min(rows, neurons) < 3e10 ? context.threads() : 1;
  if (context.on_gpu()) most = gpu_lanes(context, static_cast<Index>(neurons));
  return std::clamp<Index>(std::ssize(members) / 2, 1, most);
}

void fit_members(Context& context, const Training& training, std::vector<Member>& members) {
  const Index count = std::ssize(members);
  const Index lanes = members_at_once(context, training, members);
  // The widest go first, so that the lanes end together.
  std::vector<Index> order(count);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](Index a, Index b) {
    return neurons_of(members[a].options) > neurons_of(members[b].options);
  });
  side_by_side(context, kStage, lanes, count,
               [&](Context& share, Index i) { fit_member(share, training, members[order[i]]); });
}

void skip_failures(std::vector<Member>& members, FitReport& report) {
  const auto failed = [](const Member& member) { return !member.failure.empty(); };
  if (std::all_of(members.begin(), members.end(), failed)) {
    fail<DataError>("every member failed; the first because {}", members.front().failure);
  }
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (!failed(members[i])) continue;
    report.warnings.push_back(fmt::format(
        "member {} ({} {} neurons) was skipped: {}", i + 1, neurons_of(members[i].options),
        word_option(members[i].options, "activation"), members[i].failure));
  }
  std::erase_if(members, failed);
}

Network join(const std::vector<Member>& members, const std::vector<double>& weights) {
  const Network& heaviest =
      members[std::max_element(weights.begin(), weights.end()) - weights.begin()].network;
  std::vector<const Layer*> layers;
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (weights[m] > 0) layers.push_back(&members[m].network.layer);
  }
  Layer layer = join_layers(layers);
  const Index outputs = heaviest.readout.coefficients.rows();
  Readout readout{.coefficients = Matrix(outputs, layer.neurons()),
                  .intercepts = std::vector<double>(outputs),
                  .penalty = heaviest.readout.penalty,
                  .at_edge = heaviest.readout.at_edge,
                  .single_precision = true,
                  .solver = "nnls",
                  .warnings = heaviest.readout.warnings};
  Index first = 0;
  for (std::size_t m = 0; m < members.size(); ++m) {
    if (weights[m] == 0) continue;
    const Network& part = members[m].network;
    readout.single_precision = readout.single_precision && part.readout.single_precision;
    for (Index k = 0; k < outputs; ++k) {
      readout.intercepts[k] += weights[m] * part.readout.intercepts[k];
      for (Index j = 0; j < part.layer.neurons(); ++j) {
        readout.coefficients(k, first + j) = weights[m] * part.readout.coefficients(k, j);
      }
    }
    first += part.layer.neurons();
  }
  return {std::move(layer), std::move(readout)};
}

}  // namespace

bool EnsembleMember::survives(const std::function<void()>& work) {
  try {
    work();
  } catch (const DataError& error) {
    failure = error.what();
  } catch (const SolverError& error) {
    failure = error.what();
  }
  return failure.empty();
}

Network fit_ensemble(Context& context, const Training& training, const Options& options,
                     FitReport& report) {
  std::vector<Member> members;
  for (Options& planned : plan_members(options)) members.push_back({std::move(planned)});
  fit_members(context, training, members);
  return join_members(context, training, members, report);
}

Network join_members(Context& context, const Training& training, std::vector<Member>& members,
                     FitReport& report) {
  for (Member& member : members) {
    if (member.failure.empty() && member.left_out.empty())
      member.survives([&] { keep_left_out(training, member); });
  }
  skip_failures(members, report);

  std::vector<View<const float>> predictions;
  std::vector<double> errors;
  for (const Member& member : members) {
    predictions.push_back(member.left_out);
    errors.push_back(member.network.readout.loo_error());
  }
  Stacking stacking = stack(context, training, predictions, errors);

  for (std::size_t m = 0; m < members.size(); ++m) {
    const Member& member = members[m];
    (stacking.weights[m] > 0 ? report.members : report.dropped_members)
        .push_back({.weight = stacking.weights[m],
                    .n_neurons = neurons_of(member.options),
                    .activation = std::string(word_option(member.options, "activation")),
                    .weight_scale = real_option(member.options, "weight_scale").value(),
                    .random_state = static_cast<Index>(seed_option(member.options)),
                    .alpha = member.network.readout.penalty * training.mean_weight(),
                    .loo_error = errors[m]});
  }
  Network network = join(members, stacking.weights);
  network.readout.loo = std::move(stacking.loo);
  return network;
}

}  // namespace randlearn
