#include "fit/files/file_fit.h"

namespace randlearn {
namespace {

struct TimedFit {
  ModelParts parts;
  FitDetails details;
};

// Growth and trees need all rows at once.
TimedFit fit_one_file(const DataFiles& data, const Options& options, const FileJob& job,
                      const Listener& listener) {
  const std::optional<Model> earlier =
      job.grow.empty() ? std::nullopt : std::optional(Model::load(job.grow));
  FileHabits habits;
  const Dataset rows = files::read_labelled(
      data, earlier && !options.is_set("task") ? earlier->info().options : options, listener,
      habits);
  const Clock::time_point start = Clock::now();
  ModelParts parts = state_of(earlier ? grow(*earlier, rows, options, listener.monitor)
                                      : fit(rows, options, listener.monitor));
  parts.info.file = std::move(habits);
  return {std::move(parts), {rows.inputs, seconds_since(start)}};
}

TimedFit fit_blocks(const DataFiles& data, const Options& options, files::Checkpoint& checkpoint,
                    const Listener& listener) {
  const Clock::time_point launched = Clock::now();
  files::FileFit blocks(data, files::labelled_plan(data, options), options, checkpoint, listener);
  const std::optional<Dataset> whole = blocks.whole();
  const Clock::time_point start = Clock::now();
  ModelParts parts =
      whole ? ModelParts(state_of(fit_since(launched, *whole, options, listener.monitor)))
            : blocks.model(launched);
  parts.info.file = blocks.habits();
  const Table inputs = whole ? whole->inputs : blocks.survey().sample.rows().inputs;
  return {std::move(parts), {inputs, seconds_since(start)}};
}

}  // namespace

Model fit_files(const DataFiles& data, const Options& options, const FileJob& job,
                const Listener& listener, FitDetails* details) {
  const Options settled = job.grow.empty() ? files::options_of_fit(options) : options;
  const bool at_once = !job.grow.empty() || files::MethodFacts(settled).trees;
  files::Checkpoint checkpoint(data, settled, job, "fit");
  TimedFit found = at_once ? fit_one_file(data, settled, job, listener)
                           : fit_blocks(data, settled, checkpoint, listener);
  Model model = model_of(std::move(found.parts));
  if (!job.output.empty()) model.save(job.output);
  checkpoint.remove();
  if (details != nullptr) *details = std::move(found.details);
  return model;
}

}  // namespace randlearn
