#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "calls.h"
#include "columns.h"
#include "core/file.h"
#include "fit/row_source.h"
#include "fit/sums/messages.h"
#include "fit/sums/state_file.h"
#include "methods/forecast/state.h"
#include "methods/projection/state.h"
#include "model/model_file.h"

namespace randlearn::python {
namespace {

using namespace nb::literals;

std::vector<std::string_view> views_of(const std::vector<nb::bytes>& all) {
  std::vector<std::string_view> views;
  views.reserve(all.size());
  for (const nb::bytes& bytes : all) views.push_back(bytes_in(bytes));
  return views;
}

// Python's threads may share an estimator, and they work without the GIL.
class SharedLearning {
 public:
  explicit SharedLearning(Learning learning) : learning_(std::move(learning)) {}

  template <class Work>
  auto use(const Work& work) {
    return without_gil([&] {
      const std::scoped_lock lock(mutex_);
      return work(learning_);
    });
  }

 private:
  std::mutex mutex_;
  Learning learning_;
};

void add_rows(SharedLearning& shared, const Dataset& data, bool continues, const Options& machine,
              bool verbose) {
  shared.use([&](Learning& learning) {
    require_one_pass(*learning.method, "partial_fit");
    FitSession session(machine, interruptible(verbose));
    learning.add(session.context, {data, learning.survey.rows, continues});
  });
}

void bind_learning(nb::module_& module) {
  nb::class_<SharedLearning>(module, "Learning")
      .def("__init__",
           [](SharedLearning* self, const Options& options) {
             new (self) SharedLearning({method_of(options)});
           })
      .def("add", add_rows)
      .def("solve",
           [](SharedLearning& shared, const Options& changes, bool verbose) {
             return shared.use([&](Learning& learning) {
               FitSession session(changes, interruptible(verbose));
               return model_of(learning.solve(session.context, changes));
             });
           })
      .def("save",
           [](SharedLearning& shared, const nb::bytes& path, const Model& model) {
             const std::string name = path.c_str();
             shared.use([&](const Learning& learning) {
               write_file(name, encode_learning(learning, &state_of(model)));
             });
           })
      .def("__getstate__",
           [](SharedLearning& shared) {
             return bytes_of(shared.use(
                 [](const Learning& learning) { return encode_learning(learning, nullptr); }));
           })
      .def("__setstate__", [](SharedLearning* self, const nb::bytes& bytes) {
        new (self) SharedLearning(decode_learning({bytes_in(bytes), "the estimator"}));
      });
}

nb::tuple with_rest(const Model& model, std::optional<Learning> rest) {
  if (!rest) return nb::make_tuple(model, nb::none());
  return nb::make_tuple(
      model, nb::cast(new SharedLearning(std::move(*rest)), nb::rv_policy::take_ownership));
}

nb::tuple fit_arrays(const Data& data, const Options& options, bool verbose, const Model* start,
                     bool goes_on) {
  std::optional<Learning> rest;
  const Model model = without_gil([&] {
    return start != nullptr ? grow(*start, data.dataset(), options, interruptible(verbose))
                            : fit_data(data.dataset(), options, interruptible(verbose),
                                       {.since = data.inputs.made()}, goes_on ? &rest : nullptr);
  });
  return with_rest(model, std::move(rest));
}

// What the file holds, and the sums to go on from, if it has any.
nb::tuple load_any(const nb::bytes& path) {
  const SavedFile saved = SavedFile::load(path.c_str());
  if (saved.kind() == FileKind::forecaster)
    return nb::make_tuple(decode_forecaster(saved), nb::none());
  if (saved.kind() == FileKind::projection)
    return nb::make_tuple(decode_projection(saved), nb::none());
  const Model model = decode_model(saved);
  return with_rest(model,
                   holds_learning(saved) ? std::optional(decode_learning(saved)) : std::nullopt);
}

Model fit_remotely(const nb::bytes& survey, const Options& options, bool verbose,
                   const nb::callable& ask) {
  const std::string_view message = bytes_in(survey);
  const auto answer = [&](const std::string& plan, const std::string& pass) {
    const nb::gil_scoped_acquire gil;
    return std::string(bytes_in(nb::cast<nb::bytes>(ask(bytes_of(plan), bytes_of(pass)))));
  };
  return without_gil(
      [&] { return messages::fit(message, options, interruptible(verbose), answer); });
}

void bind_messages(nb::module_& module) {
  module.def("check_summed", [](const Options& options, std::string_view who) {
    require_summed(*method_of(options), who);
  });
  module.def("survey", [](const Dataset& data, const Options& options, Index first, Index total,
                          double reach) {
    return bytes_of(without_gil([&] {
      return messages::survey({data, first}, options, total, reach);
    }));
  });
  module.def("merge_surveys", [](const std::vector<nb::bytes>& surveys) {
    const std::vector<std::string_view> views = views_of(surveys);
    return bytes_of(without_gil([&] { return messages::merge_surveys(views); }));
  });
  module.def("survey_counts", [](const nb::bytes& message) {
    const Survey survey = messages::open_survey(bytes_in(message));
    return nb::make_tuple(survey.sample.size(), survey.sample.capacity());
  });
  module.def("tally", [](const nb::bytes& plan, const nb::bytes& pass, const Dataset& data,
                         Index first, const Options& machine) {
    const std::array views = {bytes_in(plan), bytes_in(pass)};
    return bytes_of(without_gil([&] {
      return messages::tally(views[0], views[1], {data, first}, machine);
    }));
  });
  module.def("merge_tallies", [](const nb::bytes& pass, const std::vector<nb::bytes>& tallies) {
    const std::string_view question = bytes_in(pass);
    const std::vector<std::string_view> views = views_of(tallies);
    return bytes_of(without_gil([&] { return messages::merge_tallies(question, views); }));
  });
  module.def("fit_survey", fit_remotely);
}

}  // namespace

void bind_fits(nb::module_& module) {
  nb::class_<Data>(module, "Data")
      .def(nb::init<Columns, Columns, Columns, Columns, Columns>())
      .def_ro("inputs", &Data::inputs)
      .def_ro("targets", &Data::targets);
  module.def("match_labels",
             [](std::vector<std::string> labels, const std::vector<std::string>& known) {
               return match_levels(Column::categories("", {}, std::move(labels)), known);
             });
  module.def("load", load_any);
  bind_learning(module);
  bind_messages(module);
  module.def("fit", fit_arrays, "data"_a, "options"_a, "verbose"_a, "start"_a.none(), "goes_on"_a);
}

}  // namespace randlearn::python
