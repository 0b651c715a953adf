#pragma once

#include <exception>

#include "model/digest.h"
#include "model/measures.h"
#include "randlearn/evaluate.h"

namespace randlearn {

/// `evaluate`, for rows that come in blocks. Its memory does not grow with them.
class Evaluation {
 public:
  Evaluation(Model model, Options options);

  /// For a reservoir, steps without groups go on with those before.
  void add(const Dataset& data, const Monitor& monitor);

  /// Refuses labels and units that are wrong for the rows as a whole.
  std::map<std::string, double> finish(std::vector<std::string>& warnings);

 private:
  /// What shows whether a target has a code for a gap.
  struct GapSigns {
    Ends ends;
    bool leaves_range = false;
    std::exception_ptr refusal;  ///< The first that a block had on its own.
  };

  void add_steps(const Dataset& data, const Monitor& monitor);
  void score(const Matrix& outputs, const Table& targets, const RowSet& rows);
  Matrix add_values(const Matrix& outputs, const Table& given, const RowSet& rows);
  Matrix add_classes(const Matrix& outputs, const Table& targets, const RowSet& rows);
  [[nodiscard]] double exposure_of(Index row) const {
    return last_.exposure.cols() > 0 ? last_.exposure[0].number(row) : 1;
  }
  void check_values();
  void check_labels(std::vector<std::string>& warnings) const;

  Model model_;
  Options options_;
  RunningScore score_;
  Matrix state_;  // of a reservoir
  Dataset last_;
  EvenSample targets_;
  std::vector<GapSigns> gaps_;
  Measures measures_;
  std::vector<bool> present_;  // for each of the model's classes
  std::vector<std::string> unknown_;
  Index strange_ = 0;  // the rows with those labels
};

}  // namespace randlearn
