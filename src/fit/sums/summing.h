#pragma once

#include "fit/sums/pass.h"

namespace randlearn {

/// The pass that reduces the rows for each map, on its first rung.
Pass first_pass(const Plan& plan, Index now);

/// Such a pass and its answer: all that is needed of the rows, besides their sample.
struct Sums {
  Pass pass;
  Tally tally;
};

/// A solver's way to the rows.
struct Passes {
  RunPass run;
  Pass first;
  bool once = false;                    ///< Whether the answer to that one is all there is.
  std::optional<Sums>* kept = nullptr;  ///< Gets the sums of all maps, if the solver comes to them.
};

/// How a method learns from a survey and from passes over rows that may be anywhere.
class Summing {
 public:
  virtual ~Summing() = default;

  /// What the options must be like, if they rule out sums. Empty if they do not.
  [[nodiscard]] virtual std::string obstacle() const = 0;

  /// An option and its value that need a second pass, or else nothing.
  [[nodiscard]] virtual std::optional<std::pair<const char*, const char*>> second_pass() const {
    return std::nullopt;
  }

  /// Whether the user has asked for sums below float64, even where they cannot be taken again.
  [[nodiscard]] virtual bool wants_coarse_sums() const { return false; }

  /// The rows that the sample of such inputs has, for a fit that may see its rows just `once`.
  [[nodiscard]] virtual Index sample_capacity(const Table& inputs, bool once) const = 0;

  [[nodiscard]] virtual std::size_t maps() const { return 1; }

  /// As `make_plan`.
  virtual Plan plan(Context& context, Survey& survey, bool open) const = 0;

  /// As `tally_block`. It may add a job's Gram matrix to the one among the `grams`, if that is not
  /// empty, and then leaves its own sums empty.
  virtual Tally tally(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                      const std::vector<double>& carry,
                      std::span<const Array<double>> grams) const = 0;

  /// Completes the plan's model, whose labels are settled.
  virtual void solve(Context& context, const Plan& plan, Survey& survey, const Passes& passes,
                     ModelParts& parts) const = 0;
};

/// With `once`, those that can do with one pass.
Methods summed_methods(bool once);

/// Why the method's rows cannot be summed. Empty if they can. Those of a group that is held out
/// would reach the sums, so they cannot if they are `grouped`.
std::string why_not_summed(const Method& method, bool grouped = false);
void require_summed(const Method& method, std::string_view who);

/// Also refuses options that need more than one pass over the rows. `who` has only one.
void require_one_pass(const Method& method, std::string_view who);

/// The `method` is the plan's, but may have another `alpha`.
ModelParts solve_plan(Context& context, const Method& method, const Plan& plan, Survey& survey,
                      const Passes& passes);

/// The rows that a pass summed.
struct Summed {
  Index rows = 0;
  double unit = 1;  ///< Their mean weight.
};

/// Climbs the precision ladder for all maps together, with one pass for each step. `solve` returns
/// whether the job's map is done with, and may run for several at once.
Summed climb(Context& context, const Plan& plan, const Passes& passes,
             const std::function<bool(Context&, const Job&, const Totals&, Summed)>& solve);

}  // namespace randlearn
