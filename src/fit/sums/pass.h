#pragma once

// One question that is put to every row, and its answer. Answers for different rows add up.

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "fit/sums/plan.h"
#include "readout/problem.h"

namespace randlearn {

struct Job {
  enum class Kind {
    reduce,    ///< See `reduce`.
    multiply,  ///< `gram_times`, given the vectors and the probes.
    score,     ///< `leave_one_out_sums`, given a `Scoring`.
    slope,     ///< `LossRows::slope`, given the solution and the loss's width.
    pull,      ///< `gradient_of` a member of the plan's model, given its coefficients.
  };

  Kind kind = Kind::reduce;
  Index map = 0;
  Rung rung = Rung::float64;
  std::vector<Matrix> given = {};
};

struct Pass {
  std::vector<Job> jobs;
  double unit = 1;     ///< Of the weights.
  Index now = 0;       ///< The number of all rows, from which each one's age follows.
  Index outliers = 0;  ///< The most to keep of the rows that probes find.

  /// For a progress bar.
  [[nodiscard]] std::string_view stage() const;
};

/// The answer for some rows.
struct Tally {
  Index rows = 0;
  double weight = 0;
  std::vector<Matrix> sums;  ///< For each job, once there is a row.
  RowSample outliers;
  std::vector<double> carry;  ///< What a reservoir needs to go on with its last sequence.

  void merge(Context& context, const Pass& pass, Tally later);
};

/// How many of the plan's maps to work on at once.
Index lanes_for(const Context& context, const Plan& plan);

/// `carry` is that of the rows before the block.
Tally tally_block(Context& context, const Plan& plan, const Pass& pass, const Block& block,
                  const std::vector<double>& carry = {});

/// Adds block after block to a tally. Meanwhile its Gram matrices stay in the device's memory,
/// since moving one can take ten times as long as a GPU needs for a block.
class RunningTally {
 public:
  /// The arguments must outlive it. The tally is whole only after a `fetch`.
  RunningTally(Context& context, const Plan& plan, const Pass& pass, Tally& tally);

  /// The block has rows. If it throws, the sums may hold a part of the block.
  void add(Context& context, const Block& block);

  /// Brings the tally's Gram matrices up to date. How often that is done does not change a bit.
  void fetch();

 private:
  const Plan& plan_;
  const Pass& pass_;
  Tally& tally_;
  std::unique_ptr<Backend<double>> backend_;
  std::vector<Array<double>> grams_;  // for each job, and empty if it has none
};

/// Puts a pass to all rows, wherever they are.
using RunPass = std::function<std::shared_ptr<const Tally>(const Pass&)>;

}  // namespace randlearn
