#pragma once

#include "data/training.h"
#include "fit/method.h"
#include "readout/ridge_options.h"

namespace randlearn {

/// A feature map and its readout.
struct Network {
  RowMapPtr map;
  Readout readout = {};
  std::optional<Index> sketch_size = {};
  std::optional<double> plasticity_mean = {};
  std::vector<PathStep> path = {};
  /// In place of the map and the readout's coefficients, for a sum of members within limits.
  std::vector<Member> members = {};
  /// If the readout is not a ridge. It is then fitted to the `responses_of` that loss.
  LossPtr loss = {};
};

/// With the basis taken as the options say. What the `training` refers to must outlive the result.
CompressiveSettings sampled_settings(Context& context, const Training& training,
                                     const RowMapPtr& map, const RidgeOptions& ridge);

/// Gives the network the ridge or compressive readout that the options describe.
Network fit_readout(Context& context, const Training& training, const RidgeOptions& ridge,
                    Network network);

// The last steps of every fit.

/// The task, the targets' names and the labels.
void describe(ModelInfo& info, const Table& table, const Targets& targets);

/// Makes the map and its readout the model's only member, in the targets' units.
void adopt_readout(ModelParts& parts, const TargetCode& targets, MapPtr map, Readout readout);

/// The same for the members of any network.
void adopt_members(ModelParts& parts, const TargetCode& targets, Network network);

/// The estimate of a model's error, and its probabilities or intervals. They replace any others.
void adopt_errors(Context& context, ModelParts& parts, const Training& training,
                  const Method& method, std::optional<LeaveOneOut> loo);

/// Both, and the rest of the report.
void adopt_network(Context& context, ModelParts& parts, const Training& training,
                   const Method& method, Network network);

}  // namespace randlearn
