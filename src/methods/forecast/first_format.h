// A forecaster of format version 1 holds echo state networks at the end of a series, and none of
// the rows from which the present model could be fitted. So it goes on by running them free.
#pragma once

#include "core/safetensors.h"
#include "methods/forecast/state.h"

namespace randlearn::forecasting {

class FirstFormat {
 public:
  static bool holds(const Safetensors& file) { return file.tensors.contains("tail"); }

  /// Sets the state's `info` and its panel too.
  FirstFormat(Safetensors content, ForecasterState& state);

  /// Fills in the matrices, which have their shape.
  void forecast(Forecast& out) const;

  Safetensors file;

 private:
  // It predicts the series or its logarithm, differenced at the lags.
  struct Network {
    bool logarithm;
    std::vector<Index> lags;
    Model model;
    std::vector<double> state;
    std::vector<double> low;  // with the next, the range within which its outputs are held
    std::vector<double> high;
  };

  [[nodiscard]] Network read_network(const std::string& prefix) const;
  [[nodiscard]] Matrix run_free(const Network& network, Index horizon) const;

  Matrix tail_;
  Index rows_ = 0;
  std::vector<double> periods_;  // of the waves that are the networks' inputs
  std::vector<double> floors_;
  std::vector<ErrorModel> errors_;
  bool relative_ = false;  // whether those are errors of the logarithm
  std::vector<Network> networks_;
};

}  // namespace randlearn::forecasting
