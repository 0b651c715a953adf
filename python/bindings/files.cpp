#include "randlearn/files.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "calls.h"
#include "core/converter.h"
#include "fit/files/settings.h"
#include "randlearn/error.h"
#include "randlearn/report.h"

namespace randlearn::python {
namespace {

Model fit_paths(const std::vector<nb::bytes>& paths,
                const std::map<std::string, files::Texts>& settings, const Options& options,
                const std::tuple<nb::bytes, nb::bytes, bool, double, nb::bytes>& given,
                bool verbose, nb::list warnings) {
  DataFiles data;
  for (const nb::bytes& path : paths) data.paths.emplace_back(path.c_str());
  for (const auto& [name, texts] : settings) files::add_setting(data, name, texts);
  const auto& [output, checkpoint, resume, seconds, start] = given;
  const FileJob job{output.c_str(), checkpoint.c_str(), resume, seconds, start.c_str()};
  const auto warn = [&](const std::vector<std::string>& messages) {
    const nb::gil_scoped_acquire gil;
    for (const std::string& message : messages) warnings.append(text_of(message));
  };
  Listener listener;
  listener.monitor = interruptible(verbose);
  listener.warn = warn;
  Model model = without_gil([&] { return fit_files(data, options, job, listener); });
  warn(model.info().report.warnings);
  return model;
}

void report_to(const nb::bytes& path, const Model& model, const Dataset& rows,
               const Options& options, bool verbose) {
  const std::string name = path.c_str();
  without_gil([&] { write_report(name, model, rows, {}, options, interruptible(verbose)); });
}

}  // namespace

void bind_files(nb::module_& module) {
  nb::list names;
  for (const auto& [name, unset] : files::settings_of({})) names.append(name);
  module.attr("file_settings") = names;
  module.def("use_converter", [](const nb::bytes& command) { Converter::use(bytes_in(command)); });
  module.def("fit_files", fit_paths);
  module.def("write_report", report_to);
}

}  // namespace randlearn::python
