#include "convert.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "core/text.h"

namespace randlearn::python {
namespace {

OptionValue to_option(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::dict>(value)) return nb::cast<ClassWeights>(value);
  if (nb::ndarray_check(value)) return to_matrix(nb::cast<MatrixIn>(value));
  return std::string(nb::str(value).c_str());  // whole numbers too, which may exceed 64 bits
}

nb::list to_python(const std::vector<MemberInfo>& members) {
  nb::list list;
  for (const MemberInfo& member : members) {
    nb::dict fields;
    fields["weight"] = member.weight;
    fields["n_neurons"] = member.n_neurons;
    fields["activation"] = member.activation;
    fields["weight_scale"] = member.weight_scale;
    fields["random_state"] = member.random_state;
    fields["alpha"] = member.alpha;
    fields["loo_error"] = member.loo_error;
    list.append(fields);
  }
  return list;
}

nb::object to_python(const std::optional<Outlook>& outlook) {
  if (!outlook) return nb::none();
  nb::dict fields;
  fields["column"] = outlook->column;
  fields["rows"] = outlook->rows;
  fields["error"] = outlook->error;
  fields["accuracy"] = outlook->accuracy;
  fields["standard_error"] = outlook->standard_error;
  return fields;
}

nb::dict to_python(const FitReport& report) {
  nb::dict fields;
  fields["rows"] = report.rows;
  fields["rows_without_target"] = report.rows_without_target;
  fields["alpha"] = report.alpha;
  fields["alpha_at_edge"] = report.alpha_at_edge;
  fields["loo_error"] = report.loo_error;
  fields["loo_accuracy"] = report.loo_accuracy;
  fields["loo_rows"] = report.loo_rows;
  fields["standard_error"] = report.standard_error;
  fields["baseline_error"] = report.baseline_error;
  fields["baseline_accuracy"] = report.baseline_accuracy;
  fields["weighted"] = report.weighted;
  fields["copies"] = report.copies;
  fields["later_rows"] = to_python(report.later_rows);
  fields["new_entity"] = to_python(report.new_entity);
  fields["sample_rows"] = report.sample_rows;
  fields["precision"] = report.precision;
  fields["solver"] = report.solver;
  fields["sketch_size"] = report.sketch_size;
  fields["plasticity_mean"] = report.plasticity_mean;
  fields["members"] = to_python(report.members);
  fields["dropped_members"] = to_python(report.dropped_members);
  nb::dict path;
  for (const PathStep& step : report.path) {
    const auto add = [&](const char* name, auto value) {
      path.attr("setdefault")(name, nb::list()).attr("append")(value);
    };
    add("neurons", step.neurons);
    add("training_error", step.training_error);
    add("loo_error", step.loo_error);
  }
  fields["path"] = path;
  nb::list search;
  for (const SearchPoint& point : report.search)
    search.append(nb::make_tuple(point.seconds, point.error));
  fields["search"] = search;
  fields["recipe"] = report.recipe.empty() ? nb::none() : nb::cast(report.recipe);
  fields["stopped_by"] = report.stopped_by.empty() ? nb::none() : nb::cast(report.stopped_by);
  fields["C"] = report.cost;
  fields["epsilon"] = report.epsilon;
  fields["support_vectors"] = report.support_vectors;
  fields["settings"] = report.settings;
  fields["ordered"] = report.ordered;
  fields["washout"] = report.washout;
  fields["sequences"] = report.sequences;
  fields["validation_error"] = report.validation_error;
  fields["validation_accuracy"] = report.validation_accuracy;
  fields["validation_rows"] = report.validation_rows;
  fields["mapping"] = report.mapping.empty() ? nb::none() : nb::cast(report.mapping);
  fields["warnings"] = python::to_python(report.warnings);
  return fields;
}

}  // namespace

nb::object message_of(std::string message) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 10> kWaysOut = {
      {{"list the column in `numeric`", "add a constant to the column"},
       {"convert it with `multiply`, by 1 if need be", "write it as in training"},
       {"convert it with `multiply`", "convert it"},
       {"list it in `missing`", "replace it with NaN"},
       {"list them in `missing`", "replace them with NaN"},
       {"list the column in `categorical`", "give the column a categorical type"},
       {"list it in `numeric`", "convert it to floats"},
       {"name the `decimal` mark", "convert the column to numbers"},
       {"name the `date_order`", "convert the column to dates"},
       {"set `date_order` to dmy or mdy", "convert the column to dates"}}};
  for (const auto& [of_files, of_frames] : kWaysOut) replace_all(message, of_files, of_frames);
  return nb::steal(PyUnicode_DecodeFSDefault(message.c_str()));  // a file's name need not be UTF-8
}

nb::list to_python(const std::vector<std::string>& messages) {
  nb::list list;
  for (const std::string& message : messages) list.append(message_of(message));
  return list;
}

Matrix to_matrix(const MatrixIn& array) {
  Matrix matrix(static_cast<Index>(array.shape(0)), static_cast<Index>(array.shape(1)));
  std::copy_n(array.data(), array.size(), matrix.data());
  return matrix;
}

nb::object to_array(Matrix matrix) {
  auto* kept = new Matrix(std::move(matrix));
  const nb::capsule owner(kept,
                          [](void* pointer) noexcept { delete static_cast<Matrix*>(pointer); });
  return nb::cast(nb::ndarray<nb::numpy, double>(
      kept->data(),
      {static_cast<std::size_t>(kept->rows()), static_cast<std::size_t>(kept->cols())}, owner));
}

Options to_options(const nb::dict& values) {
  Options options;
  for (const auto& [name, value] : values) {
    options.set(nb::cast<std::string>(name), to_option(value));
  }
  return options;
}

nb::object to_python(const OptionValue& value) {
  if (value == OptionValue("true") || value == OptionValue("false"))
    return nb::bool_(value == OptionValue("true"));
  const auto convert = []<class T>(const T& held) -> nb::object {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return nb::none();
    } else if constexpr (std::is_same_v<T, Matrix>) {
      return to_array(held);
    } else {
      return nb::cast(held);
    }
  };
  return std::visit(convert, value);
}

nb::dict to_python(const Options& options) {
  nb::dict values;
  for (const OptionInfo& option : describe_options())
    values[option.name.c_str()] = to_python(options[option.name]);
  return values;
}

nb::dict to_python(const ModelInfo& info) {
  nb::list inputs;
  for (const InputInfo& input : info.inputs) {
    inputs.append(nb::make_tuple(
        input.name, input.categorical || input.date ? nb::cast(input.levels) : nb::none()));
  }

  nb::dict fields;
  fields["task"] = std::array{"regression", "classification", "none"}[static_cast<int>(info.task)];
  fields["inputs"] = inputs;
  fields["neurons"] = info.neurons;
  fields["per_sequence"] = info.per_sequence;
  fields["labels"] = info.labels;
  fields["weightless_labels"] = info.weightless_labels;
  fields["label_type"] = info.label_type;
  fields["options"] = to_python(info.options);
  fields["report"] = to_python(info.report);
  return fields;
}

}  // namespace randlearn::python
