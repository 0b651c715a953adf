// What an export must know of a model, and cannot work out from the model's file alone.

#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "core/file.h"
#include "data/values.h"
#include "data/zone.h"
#include "fit/files/outputs.h"
#include "model/model_file.h"

namespace randlearn::python {
namespace {

std::pair<std::map<std::string, std::string>, Tensors> model_contents(const Model& model) {
  Safetensors file;
  write_parts(file, "", state_of(model));
  return {std::move(file.metadata), std::move(file.tensors)};
}

// The `level_slot` of each spelling, in one of the model's columns of categories.
std::vector<Index> spelling_slots(const Model& model, std::size_t col,
                                  const std::vector<std::string>& spellings) {
  const ColumnCode& code = state_of(model).encoder.columns.at(col);
  const auto own_code = [](Index i) { return static_cast<std::int32_t>(i); };
  const Column column = input_categories(
      Column::categories("", vector_of(std::ssize(spellings), own_code), spellings), code);
  const std::vector<std::int32_t> positions = code.match(column);
  return vector_of(column.rows(), [&](Index i) {
    return column.is_missing(i) ? kMissingSlot : level_slot(positions[i]);
  });
}

// The offset at `first`, and then each instant up to `last` from which there is another.
std::vector<std::pair<Moment, Moment>> clock_changes(const std::string& name, Moment first,
                                                     Moment last) {
  const Zone zone(name);
  std::vector<std::pair<Moment, Moment>> changes = {{first, zone.offset_at(first)}};
  for (Moment day = first; day < last; day += kDay) {
    const Moment offset = changes.back().second;
    if (zone.offset_at(day + kDay) == offset) continue;
    Moment before = day;
    for (Moment step = Moment{1} << 16; step > 0; step /= 2)
      before += zone.offset_at(before + step) == offset ? step : 0;
    changes.emplace_back(before + 1, zone.offset_at(before + 1));
  }
  return changes;
}

}  // namespace

void bind_export(nb::module_& module) {
  module.def("model_contents", model_contents);
  module.def("spelling_slots", spelling_slots);
  module.def("clock_changes", clock_changes);
  module.def("write_export",
             [](const nb::bytes& path, const nb::bytes& content, const nb::bytes& source) {
               files::check_outputs({path.c_str()}, {source.c_str()});
               write_file(path.c_str(), bytes_in(content));
             });
}

}  // namespace randlearn::python
