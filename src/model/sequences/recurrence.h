#pragma once

#include <cmath>

#include "features/reservoir/reservoir.h"
#include "model/model_state.h"

namespace randlearn {

/// How an output is fed back, and the range beyond which a free run has diverged.
struct FeedbackCode {
  double centre = 0;
  double scale = 1;
  double low = 0;
  double high = 0;

  [[nodiscard]] double encode(double output) const { return (output - centre) * scale; }
  [[nodiscard]] bool holds(double output) const { return output >= low && output <= high; }
};

/// The readout for the first steps of a run from rest. The main one has never seen such states, and
/// with a low penalty it would give wild outputs for them.
struct Opening {
  Index steps = 0;
  Matrix coefficients = {};
  std::vector<double> intercepts = {};
};

/// The feature map of a reservoir model. The reservoir's drives are the encoded inputs, and then
/// the encoded outputs of the step before.
struct Recurrence final : SequenceMap {
  [[nodiscard]] std::string_view kind() const override { return "reservoir"; }
  [[nodiscard]] Index neurons() const override { return reservoir->units(); }
  [[nodiscard]] Index width() const override {
    return pools > 0 ? pools * neurons() : step_features();
  }
  void write(Safetensors& file, const std::string& prefix) const override;
  Matrix outputs(Context& context, const ModelParts& model, const Table& inputs) const override;
  Matrix features(Context& context, const ModelParts& model, const Table& inputs) const override;

  std::shared_ptr<const Reservoir> reservoir;
  bool trees = false;
  Index pools = 0;      ///< With an output for each sequence or tree, the parts of its mapping.
  bool direct = false;  ///< Whether the readout sees the drives too, after the units.
  Activation output = Activation::linear;
  std::vector<FeedbackCode> feedback;
  Index overlap = 0;  ///< See `Sweep`.
  Opening opening = {};
  std::vector<Index> clock = {};  ///< The encoder's columns whose times put the steps in order.

  [[nodiscard]] Index fed() const { return std::ssize(feedback); }
  [[nodiscard]] Index inputs() const { return reservoir->drives() - fed(); }
  [[nodiscard]] Index step_features() const {
    return reservoir->units() + (direct ? reservoir->drives() : 0);
  }
  /// The reservoir's, then what is fed back next, and then the steps taken within the opening.
  [[nodiscard]] Index state_size() const { return reservoir->state_size() + fed() + 1; }

  /// What the readout gives before the output activation.
  [[nodiscard]] double sum(std::span<const double> coefficients, const double* units,
                           const double* drives) const {
    const Index count = reservoir->units();
    return dot(coefficients.data(), units, count) +
           dot(coefficients.data() + count, drives, std::ssize(coefficients) - count);
  }

  [[nodiscard]] double opening_output(Index output, const double* units,
                                      const double* drives) const {
    return activate(opening.intercepts[output] +
                    sum(opening.coefficients.row(output), units, drives));
  }

  [[nodiscard]] double activate(double sum) const {
    if (output == Activation::linear) return sum;
    return output == Activation::tanh ? std::tanh(sum) : 1 / (1 + std::exp(-sum));
  }

  /// Not finite outside the activation's range.
  [[nodiscard]] double invert(double value) const {
    if (output == Activation::linear) return value;
    return output == Activation::tanh ? std::atanh(value) : std::log(value / (1 - value));
  }
};

MapPtr read_recurrence(const MapSource& source);

/// A table's steps or nodes as a reservoir's inputs. It refuses missing values.
class StepInputs {
 public:
  /// A table without groups is one sequence; without columns too, it has `steps` steps. The encoder
  /// must outlive this.
  StepInputs(const Encoder& encoder, const Table& table, bool trees, Index steps = 0);
  StepInputs(const StepInputs&) = delete;
  StepInputs& operator=(const StepInputs&) = delete;
  ~StepInputs() = default;

  [[nodiscard]] const Table& table() const { return table_; }
  [[nodiscard]] const Groups& groups() const { return *table_.groups(); }
  [[nodiscard]] const EncodedTable& encoded() const { return encoded_; }

  void read(Index row, double* out) const {
    encoded_.read<double>(rows_, row, {out, 1, encoded_.width(), 0});
  }

 private:
  Table table_;
  RowSet rows_;
  EncodedTable encoded_;
};

/// The table with groups: its own, or one sequence.
Table with_steps(const Table& table, bool trees, Index steps);

/// The first row that differs from the first of its sequence, or -1.
Index first_change(const Table& table, const Groups& groups);

/// From values that are repeated at every step to a row for each sequence, unless it has just that.
Table one_for_each(const Table& table, const Groups& groups);

void refuse_gaps(const Table& table, Index col);

}  // namespace randlearn
