#pragma once

#include "methods/recurrent/sequence_data.h"
#include "readout/problem.h"

namespace randlearn {

/// A reservoir as it behaves on the data.
struct Candidate {
  Candidate(const SequenceData& data, std::shared_ptr<const Reservoir> reservoir);
  /// As it behaved on other data.
  Candidate(Recurrence recurrence, Index washout, std::vector<double> typical)
      : recurrence(std::move(recurrence)), washout(washout), typical(std::move(typical)) {}

  Recurrence recurrence;
  Index washout;
  std::vector<double> typical;  ///< The units' outputs at some step, or empty.
};

/// The most steps that a sequence can spare for a washout, or the number that the options give.
Index washout_limit(const SequenceData& data);

/// The steps of some pieces as a least-squares problem, for the CPU's back end. The reservoir runs
/// again in each pass, so nothing grows with their length. Rows come in the order of a `Sweep`,
/// and a design always has all of them.
class StepProblem final : public Problem {
 public:
  /// The data and the candidate must outlive it.
  StepProblem(Context& context, const SequenceData& data, const Candidate& candidate,
              std::vector<Piece> pieces);

  /// Readouts see weights divided by this, and so penalties too.
  [[nodiscard]] double mean_weight() const { return mean_weight_; }

  /// Whether in every pass so far, the parts of cut pieces met.
  [[nodiscard]] bool agreed() const { return agreed_; }

  /// From now on, a pass that comes to this row leaves the reservoir's state after it there.
  void store_state(Index row, double* state) {
    stored_row_ = row;
    stored_state_ = state;
  }

  DesignPtr<float> design(Backend<float>& backend, const Positions& positions) const override;
  DesignPtr<double> design(Backend<double>& backend, const Positions& positions) const override;

 private:
  template <class T>
  DesignPtr<T> design_of(Backend<T>& backend) const;
  template <class T>
  void write_row(const Step& step, T* out) const;

  const SequenceData& data_;
  const Recurrence& recurrence_;
  std::vector<Piece> pieces_;
  double mean_weight_;
  Index stored_row_ = -1;
  double* stored_state_ = nullptr;
  mutable bool agreed_ = true;
};

}  // namespace randlearn
