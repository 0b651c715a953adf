#include "core/shared_options.h"

namespace randlearn {

Index read_neurons(OptionReader& read) {
  return read(number(1000, "n_neurons", "--neurons", whole(1, 1e7),
                     "The width of the hidden layer: of an ensemble's widest, before pruning, or "
                     "at which growth ends. For a reservoir, all its units. A matrix of weights "
                     "sets its own."))
      .whole();
}

std::optional<Matrix> read_biases(OptionReader& read) {
  return read(array_option(
                  "biases", "--biases",
                  "With your own weights, a value for each neuron. By default 0, and 1 for rbf."))
      .as<Matrix>();
}

double read_weight_scale(OptionReader& read) {
  return read(number(1.0, "weight_scale", "--weight-scale", real(1e-6, 1e6),
                     "A factor on drawn weights. Above 1, neurons are sharper, and a liquid is "
                     "livelier."))
      .real();
}

std::string name_of(Precision precision) {
  return std::array{"auto", "int8", "float32", "float64"}.at(static_cast<std::size_t>(precision));
}

Precision read_precision(OptionReader& read) {
  return read(choice_of("precision", "--precision", {"auto", "int8", "float32", "float64"},
                        "Of the sums over the rows. auto takes the fastest that costs no accuracy. "
                        "For a reservoir it concerns the states alone, and auto is float64."))
      .choice<Precision>();
}

Index read_oversampling(OptionReader& read) {
  return read(number(10, "oversampling", "--oversampling", whole(0, 1e7),
                     "Extra columns in the sketch, dropped after the SVD."))
      .whole();
}

Index read_power_iterations(OptionReader& read) {
  return read(number(0, "power_iterations", "--power-iterations", whole(0, 100),
                     "Extra passes that sharpen the sketch's basis."))
      .whole();
}

std::optional<double> read_epsilon(OptionReader& read) {
  return read(number_or("auto", "epsilon", "--epsilon", real(0),
                        "In SVM regression, the error that costs nothing, in the target's units; "
                        "auto follows the noise. In a projection, the relative error allowed in "
                        "squared distances, which sets the dimensions."))
      .as<double>();
}

std::optional<Index> read_horizon(OptionReader& read) {
  return read(number_or("auto", "horizon", "--horizon", whole(1, 1e6),
                        "The steps of the free runs that validate a model with feedback. auto is "
                        "100, or for a forecast one season and at least 12."))
      .as<Index>();
}

}  // namespace randlearn
