#include "fit/ridge_method.h"

#include "core/fail.h"
#include "fit/loss_readout.h"
#include "readout/map_problem.h"

namespace randlearn {

bool Entrant::survives(const std::function<void()>& work) {
  try {
    work();
  } catch (const DataError& error) {
    failure = error.what();
  } catch (const SolverError& error) {
    failure = error.what();
  }
  return failure.empty();
}

RidgeMethod::RidgeMethod(OptionReader& read, bool summed)
    : TableMethod(read), ridge(read, seed), summed_(summed) {
  scores = ridge.loo_rows != 0;
  // A byte's rounding error follows its row's weight, and so would give the class away.
  if (ridge.precision == Precision::int8 && targets.weighs_classes())
    fail<UsageError>("`precision` cannot be int8 with `class_weight`; set it to auto");
  if (!ridge.alpha) ridge.require_scoring("alpha");
  if (ridge.sketch && !ridge.sketch_size) ridge.require_scoring("sketch_size");
  if (!summed) return;
  read_summing(read);
  solver =
      read(choice_of(
               "solver", "--solver", {"auto", "exact", "cg"},
               "For more rows than the sample's: exact sums the Gram matrix, and cg runs conjugate "
               "gradients over the rows instead. auto takes cg where it is far faster."))
          .choice<Solver>();
}

Network RidgeMethod::fit_network(Context& context, const Training& training,
                                 const Circumstances& /*given*/, FitReport& /*report*/) const {
  Network network = draw(context, training);
  if (loss.reweights()) {
    auto problem = std::make_shared<const MapProblem>(training, network.map, training.rows);
    return fit_loss_readout(context, training, std::move(problem), loss.or_squared(), ridge,
                            std::move(network));
  }
  return network.readout.loo ? std::move(network)
                             : fit_readout(context, training, ridge, std::move(network));
}

void RidgeMethod::require_room(Context& context, const FitShape& shape) const {
  require_fit_memory(context, shape,
                     {neurons(), ridge.sketch_size, ridge.precision == Precision::float32,
                      summed_ && !ridge.sketch});
}

std::vector<Entrant> RidgeMethod::entrants() const {
  std::vector<Entrant> one;
  one.push_back({shared<RidgeMethod>()});
  return one;
}

}  // namespace randlearn
