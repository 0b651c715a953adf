#pragma once

// Options that unrelated methods have in common.

#include <array>

#include "core/option_reader.h"

namespace randlearn {

/// From the coarsest up.
enum class Precision { automatic, int8, float32, float64 };

std::string name_of(Precision precision);

inline constexpr std::array<const char*, 6> kSketches = {"gaussian",    "achlioptas", "very-sparse",
                                                         "sparse-sign", "fjlt",       "srht"};

Index read_neurons(OptionReader& read);
std::optional<Matrix> read_biases(OptionReader& read);
double read_weight_scale(OptionReader& read);
Precision read_precision(OptionReader& read);
Index read_oversampling(OptionReader& read);
Index read_power_iterations(OptionReader& read);

// Each of these is nothing for auto.
std::optional<double> read_epsilon(OptionReader& read);
std::optional<Index> read_horizon(OptionReader& read);

}  // namespace randlearn
