#pragma once

#include <memory>
#include <vector>

#include "core/safetensors.h"
#include "data/encoder.h"

namespace randlearn {

/// Tells the rows that lie after the training rows, or are of a new entity, and how much larger
/// their errors are.
class Novelty {
 public:
  /// For each output, what such rows add to the mean squared error. Under another loss it is the
  /// share that they add.
  using Excess = std::vector<double>;

  /// `inputs` are positions among the encoder's. The `excess` is the mean over a `horizon` of time.
  void set_time(std::vector<Index> inputs, double last, double horizon, Excess excess);
  void set_entity(Index input, const Column& column, const RowSet& rows, Excess excess);

  /// Null if the file has none.
  static std::shared_ptr<const Novelty> read(const Safetensors& file, Index inputs, Index outputs);
  void write(Safetensors& file) const;

  /// rows × outputs. A row that does not show its time or its entity counts as new.
  [[nodiscard]] Matrix excess(const Encoder& encoder, const Table& table, Index outputs) const;

 private:
  std::vector<Index> time_inputs_;
  double last_ = 0;
  double horizon_ = 1;
  Excess later_;

  Index entity_input_ = -1;
  std::vector<double> entities_;  // the sorted checksums of their names
  Excess unseen_;
};

/// The times that those inputs give the table's rows, or none if it lacks one.
std::vector<double> times_for(const Encoder& encoder, const std::vector<Index>& inputs,
                              const Table& table);

}  // namespace randlearn
