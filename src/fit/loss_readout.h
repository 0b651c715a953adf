// Readouts under a loss or under constraints, and what is done to their models afterwards.
#pragma once

#include "fit/network.h"
#include "readout/loss_folds.h"

namespace randlearn {

/// Gives the network its readout, with the errors of held-out rows. The `problem` is that of its
/// map on the training's rows, which may be a sample of `all`.
Network fit_loss_readout(Context& context, const Training& training,
                         std::shared_ptr<const Problem> problem, const LossPtr& loss,
                         const RidgeOptions& ridge, Network network, const AllRows* all = nullptr);

/// From the sums of some of the training's rows, without their offsets.
LeaveOneOut errors_of_sums(const Training& training, const Loss& loss, Positions positions,
                           In<double> sums);

/// Moves the intercepts, and the left-out errors with them. Under a log link, the predictions for
/// the training rows then add up to their targets. A quantile gets its share of the left-out rows
/// below it, as far as they can tell.
void calibrate(Context& context, ModelParts& parts, const Training& training,
               std::optional<LeaveOneOut>& loo);

}  // namespace randlearn
