#include "data/values.h"
#include "fit/files/file_fit.h"
#include "fit/files/settings.h"

namespace randlearn {
namespace {

struct TimedFit {
  ModelParts parts;
  FitDetails details;
};

// Growth and trees need all rows at once.
TimedFit fit_one_file(const DataFiles& data, const Method& method,
                      const std::optional<Model>& earlier, const Listener& listener) {
  FileHabits habits;
  const Dataset rows = files::read_labelled(data, method, listener, habits);
  const Clock::time_point start = Clock::now();
  ModelParts parts = state_of(earlier ? grow(*earlier, rows, method.given, listener.monitor)
                                      : fit(rows, method.given, listener.monitor));
  parts.info.file = std::move(habits);
  return {std::move(parts), {rows.inputs, seconds_since(start)}};
}

TimedFit fit_blocks(const DataFiles& data, const Method& method, files::Checkpoint& checkpoint,
                    const Listener& listener) {
  const Circumstances given;
  files::FileFit blocks(data, files::labelled_plan(data, method), method, checkpoint, listener);
  const std::optional<Dataset> whole = blocks.single_block();
  const Clock::time_point start = Clock::now();
  ModelParts parts;
  if (whole) {
    parts = state_of(fit_data(*whole, method.given, listener.monitor, given));
  } else {
    FitSession session(method.given, listener.monitor);
    parts = fit_source(session.context, method, blocks, given);
  }
  parts.info.file = blocks.habits();
  const std::vector<std::string>& names = parts.info.file.columns;
  if (method.takes_series && !data.sequence.empty()) {
    const auto numbers = [&](Index col) { return Column::numbers(names[col], {}); };
    parts.info.sequence_column =
        files::column_names(Table(vector_of(std::ssize(names), numbers)), {data.sequence})[0];
  }
  return {
      std::move(parts),
      {whole ? whole->inputs : blocks.survey(method).sample.rows().inputs, seconds_since(start)}};
}

}  // namespace

Model fit_files(const DataFiles& data, const Options& options, const FileJob& job,
                const Listener& listener, FitDetails* details) {
  const std::optional<Model> earlier =
      job.grow.empty() ? std::nullopt : std::optional(Model::load(job.grow));
  const Options settled =
      changed(earlier ? earlier->info().options : Options{{"method", "auto"}}, options);
  files::word_of("`method`", method_kind(settled).name, methods_making(Product::model));
  const MethodPtr method = method_of(settled);
  files::Checkpoint checkpoint(data, settled, job, "fit");
  TimedFit found = earlier || method->takes == Takes::trees
                       ? fit_one_file(data, *method, earlier, listener)
                       : fit_blocks(data, *method, checkpoint, listener);
  Model model = model_of(std::move(found.parts));
  if (!job.output.empty()) model.save(job.output);
  checkpoint.remove();
  if (details != nullptr) *details = std::move(found.details);
  return model;
}

}  // namespace randlearn
