#include "convert.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "columns.h"
#include "report/summaries.h"

namespace randlearn::python {
namespace {

Matrix to_matrix(nb::handle value) {
  const auto array =
      nb::cast<nb::ndarray<const double, nb::ndim<2>, nb::c_contig, nb::device::cpu>>(value);
  Matrix matrix(static_cast<Index>(array.shape(0)), static_cast<Index>(array.shape(1)));
  std::copy_n(array.data(), array.size(), matrix.data());
  return matrix;
}

OptionValue to_option(nb::handle value) {
  if (value.is_none()) return {};
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::dict>(value)) return nb::cast<ClassWeights>(value);
  if (nb::ndarray_check(value)) return to_matrix(value);
  return std::string(nb::str(value).c_str());  // whole numbers too, which may exceed 64 bits
}

}  // namespace

void from_python(nb::handle value, Matrix& matrix) { matrix = to_matrix(value); }
void from_python(nb::handle value, Table& table) { table = nb::cast<Columns&>(value).table(); }
void from_python(nb::handle value, Dataset& data) { data = nb::cast<Data&>(value).dataset(); }

void from_python(nb::handle value, Options& options) {
  for (const auto& [name, given] : nb::cast<nb::dict>(value))
    options.set(nb::cast<std::string>(name), to_option(given));
}

nb::object text_of(const std::string& message) {
  return nb::steal(PyUnicode_DecodeFSDefault(message.c_str()));
}

nb::list to_python(const std::vector<std::string>& messages) {
  nb::list list;
  for (const std::string& message : messages) list.append(text_of(message));
  return list;
}

nb::object to_python(Matrix matrix) {
  auto* kept = new Matrix(std::move(matrix));
  const nb::capsule owner(kept,
                          [](void* pointer) noexcept { delete static_cast<Matrix*>(pointer); });
  return nb::cast(nb::ndarray<nb::numpy, double>(
      kept->data(),
      {static_cast<std::size_t>(kept->rows()), static_cast<std::size_t>(kept->cols())}, owner));
}

nb::object to_python(const Table& numbers) {
  Matrix values(numbers.rows(), numbers.cols());
  for (Index row = 0; row < numbers.rows(); ++row) {
    for (Index col = 0; col < numbers.cols(); ++col) values(row, col) = numbers[col].number(row);
  }
  return to_python(std::move(values));
}

nb::object to_python(const OptionValue& value) {
  if (value == OptionValue("true") || value == OptionValue("false"))
    return nb::bool_(value == OptionValue("true"));
  const auto convert = []<class T>(const T& held) -> nb::object {
    if constexpr (std::is_same_v<T, std::monostate>) {
      return nb::none();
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

nb::object to_python(const Report& report) {
  if (report.is_object()) {
    nb::dict fields;
    for (const auto& [name, value] : report.items()) fields[name.c_str()] = to_python(value);
    return fields;
  }
  if (report.is_array()) {
    nb::list items;
    for (const Report& item : report) items.append(to_python(item));
    return items;
  }
  if (report.is_string()) return nb::cast(report.get<std::string>());
  if (report.is_boolean()) return nb::bool_(report.get<bool>());
  if (report.is_number_float()) return nb::float_(report.get<double>());
  return report.is_null() ? nb::none() : nb::cast(report.get<Index>());
}

nb::dict to_python(const ModelInfo& info) {
  nb::list inputs;
  nb::list left_out;
  for (const InputInfo& input : info.inputs) {
    if (!input.used) left_out.append(inputs.size());
    inputs.append(nb::make_tuple(
        input.name, input.categorical || input.date ? nb::cast(input.levels) : nb::none()));
  }
  nb::list search;
  for (const SearchPoint& point : info.report.search)
    search.append(nb::make_tuple(point.seconds, point.error));
  const nb::object report = to_python(full_fit_report(info));
  report["search"] = search;
  report["warnings"] = to_python(info.report.warnings);

  nb::dict fields;
  fields["task"] = report["task"];
  fields["inputs"] = inputs;
  fields["left_out"] = left_out;
  fields["neurons"] = info.neurons;
  fields["per_sequence"] = info.per_sequence;
  fields["labels"] = info.labels;
  fields["weightless_labels"] = info.weightless_labels;
  fields["label_type"] = info.label_type;
  fields["options"] = info.options;
  fields["report"] = report;
  return fields;
}

}  // namespace randlearn::python
