#pragma once

// All of a model but its readout, settled on a sample, so that any rows can be summed alike.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/fading.h"
#include "data/targets.h"
#include "data/training.h"
#include "fit/networks.h"
#include "fit/sums/survey.h"
#include "model/model_state.h"
#include "readout/problem.h"
#include "readout/totals.h"

namespace randlearn {

/// One set of features with a readout of its own: an ELM, a member of an ensemble or a reservoir.
struct PlannedMap {
  Layer layer;
  Matrix basis;               ///< Of a sketch. Empty without one.
  std::vector<double> shift;  ///< See `Problem::Facts`, as for the next.
  double magnitude = 0;
  Rung rung = Rung::float64;  ///< To start on.
  std::optional<double> plasticity_mean = {};

  [[nodiscard]] Index features() const {
    return basis.rows() > 0 ? basis.rows() : std::ssize(shift);
  }
};

struct Plan {
  /// The encoder, and the info with the options. Of a reservoir, the whole fit to the sample.
  ModelParts model;
  TargetCode targets;
  std::vector<PlannedMap> maps;
  double unit = 1;  ///< The mean weight of a row.

  [[nodiscard]] const Options& options() const { return model.info.options; }
  [[nodiscard]] Index cols(const PlannedMap& map) const {
    return map.features() + 1 + targets.outputs();
  }
};

/// Why rows cannot be summed with these options. Empty if they can.
std::string why_not_summed(const Options& options);

void require_summed(const Options& options, std::string_view who);

/// Also refuses options that need more than one pass over the rows. `who` has only one.
void require_one_pass(const Options& options, std::string_view who);

/// The options of each map.
std::vector<Options> map_options(const Options& options);

/// Sets the plan's targets, and unless it is `open` its unit. The classes and their weights come
/// from all rows, since the sample may lack a rare one.
void code_classes(Context& context, Plan& plan, const Survey& survey, const Options& options,
                  bool per_sequence, bool open);

/// The survey has seen all rows, or with `open` the first of any number.
Plan make_plan(Context& context, Survey& survey, const Options& options, bool open);

/// Rows of a table, as a plan sees them. The plan and the data must outlive it.
class PlannedRows {
 public:
  /// `age` matters only with `forgetting`.
  PlannedRows(const Plan& plan, const Dataset& data, const Age& age);

  [[nodiscard]] const RowSet& rows() const { return rows_; }

  /// See `randlearn::hold_copies_together`.
  void hold_copies_together(Context& context, const Options& options, FitReport& report,
                            double thinning) {
    randlearn::hold_copies_together(context, table_, targets_, options, rows_, report, thinning);
  }

  /// Readouts see weights in this `unit`. What it returns lasts as long as this object.
  const Training& training(double unit) {
    return training_.emplace(Training{table_, targets_, rows_, sampler_, unit});
  }

  /// With the latest `training`. It stands for `rows` rows, of which it has these at hand.
  [[nodiscard]] std::shared_ptr<const Problem> problem(const PlannedMap& map, Index rows) const;

 private:
  RowSet rows_;
  Targets targets_;
  EncodedTable table_;
  RowSampler sampler_;
  std::optional<Training> training_;
};

/// The survey's sample, and the `age` of its rows.
struct SampledRows {
  explicit SampledRows(Survey& survey);

  Dataset data;
  std::vector<Index> positions;
  Age age;
};

}  // namespace randlearn
