#pragma once

#include "fit/sums/learning.h"

namespace randlearn {

/// Where a fit's rows are: in arrays, in files, or on other machines.
class RowSource {
 public:
  virtual ~RowSource() = default;

  /// All the rows, if they are in memory.
  virtual const Dataset* whole() { return nullptr; }

  /// Looks at every row once.
  virtual Survey& survey(const Method& method) = 0;

  /// After `survey`. A source that keeps checkpoints may have one already.
  virtual std::shared_ptr<const Plan> plan(Context& context, const Method& method) {
    return std::make_shared<const Plan>(make_plan(context, survey(method), method, false));
  }

  /// Puts the pass to every row.
  virtual std::shared_ptr<const Tally> run(Context& context, const Plan& plan,
                                           const Pass& pass) = 0;
};

/// The one fit. Few rows are fitted as they are. Of many, a sample sets the model up, and passes
/// over all give its readout. If it can go on with more rows at little cost, `rest` gets what that
/// takes.
ModelParts fit_source(Context& context, const Method& method, RowSource& source,
                      const Circumstances& given = {}, std::optional<Learning>* rest = nullptr);

/// Its way with few rows, for those of a survey's sample.
ModelParts fit_surveyed(Context& context, const Method& method, Survey& survey,
                        const Circumstances& given = {});

/// `fit_source` for rows in memory.
Model fit_data(const Dataset& data, const Options& options, const Monitor& monitor,
               const Circumstances& given, std::optional<Learning>* rest = nullptr);

}  // namespace randlearn
