#pragma once

// The JSON form of the parts of a model. Each part lists its fields once, for reading and writing.

#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "model/model_state.h"

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& out, const std::optional<T>& value) {
    out = value ? json(*value) : json();
  }
  static void from_json(const json& in, std::optional<T>& value) {
    value = in.is_null() ? std::nullopt : std::optional(in.get<T>());
  }
};

namespace randlearn {

inline auto enum_names(Activation /*tag*/) { return kActivationNames; }

inline auto enum_names(Task /*tag*/) { return std::array{"regression", "classification", "none"}; }

inline auto enum_names(LabelType /*tag*/) { return std::array{"text", "number", "boolean"}; }

inline auto enum_names(Scaling /*tag*/) { return std::array{"soft", "standard", "none"}; }

inline auto enum_names(Reading /*tag*/) {
  return std::array{"as_is", "automatic", "dmy", "mdy", "ymd", "seconds"};
}

template <class E>
concept NamedEnum = requires(E value) {
  enum_names(value);
};

}  // namespace randlearn

template <randlearn::NamedEnum E>
struct nlohmann::adl_serializer<E> {
  static void to_json(json& out, E value) {
    out = enum_names(value)[static_cast<std::size_t>(value)];
  }
  static void from_json(const json& in, E& value) {
    const auto names = enum_names(value);
    const auto found = std::find(names.begin(), names.end(), in.get<std::string>());
    if (found == names.end()) {
      randlearn::fail<randlearn::DataError>("the name {} is unknown", in.dump());
    }
    value = static_cast<E>(found - names.begin());
  }
};

namespace randlearn {

// NOLINTBEGIN(misc-definitions-in-headers)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Notation, unit, decimal, zone, vouched)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, low, high, reach, small, usual, large, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outlook, column, rows, error, accuracy, standard_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ColumnCode, name, categorical, used, low, high,
                                                centre, scale, fill, dates, periods, levels, shares,
                                                missing_share, first_year, gap_code, gap_share,
                                                notation, profile, direction, steps)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LossInfo, name, power, quantiles, width, baseline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Encoder, scaling, columns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemberInfo, weight, n_neurons, activation, weight_scale,
                                   random_state, alpha, loo_error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(FileHabits, columns, missing, decimal_comma, steps)
// A file may lack the fields of methods other than its own.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(
    FitReport, rows, rows_without_target, alpha, alpha_at_edge, loo_error, loo_accuracy, loo_rows,
    sample_rows, precision, solver, sketch_size, plasticity_mean, members, dropped_members, recipe,
    stopped_by, cost, epsilon, support_vectors, settings, mapping, ordered, washout, sequences,
    validation_error, validation_accuracy, validation_rows, warnings, standard_error,
    baseline_error, baseline_accuracy, beats_baseline, weighted, copies, later_rows, new_entity,
    measures)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ModelInfo, task, targets, labels, label_type,
                                                per_sequence, sequence_column, file, report,
                                                weightless_labels, loss, exposure)
// NOLINTEND(misc-definitions-in-headers)

}  // namespace randlearn
