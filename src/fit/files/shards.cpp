// The fit that a batch scheduler runs: one plan, a part for each job, and their merger.

#include <map>
#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/option_table.h"
#include "core/text.h"
#include "fit/files/file_fit.h"
#include "fit/files/outputs.h"
#include "fit/files/settings.h"
#include "fit/sums/state_file.h"

namespace randlearn {
namespace {

using SavedSettings = std::map<std::string, files::Texts>;

struct PlanFile {
  // Adds the plan's settings to `data`.
  PlanFile(const std::string& path, DataFiles& data) {
    const SavedFile opened = SavedFile::load(path);
    id = opened.checksum();
    opened.read(FileKind::plan, [&](const Safetensors& file, const Options& options) {
      plan = std::make_shared<const Plan>(read_plan(file, "plan.", options));
      shards = files::read_shards(file, "shards");

      const SavedSettings saved = nlohmann::json::parse(file.metadata.at("reading"));
      for (const auto& [name, unset] : files::settings_of({})) {
        const auto found = saved.find(files::flag_of(name));
        if (found != saved.end()) files::add_setting(data, name, found->second);
      }
    });
  }

  // Where a file's rows stand among all. A file that the plan has not seen gets a place far off.
  [[nodiscard]] Index place_of(const files::Shard& shard) const {
    for (const files::Shard& known : shards) {
      if (known.signature == shard.signature) return known.first;
    }
    return (Index{1} << 51) + (std::stol(shard.signature.substr(0, 8), nullptr, 16) << 19);
  }

  std::shared_ptr<const Plan> plan;
  std::vector<files::Shard> shards;  // that it was made from
  std::string id;
};

struct PartFile {
  explicit PartFile(const std::string& path) {
    SavedFile::load(path).read(
        FileKind::part, [&](const Safetensors& file, const Options& options) {
          learning = read_learning(file, "learner.", options);
          plan_id = file.metadata.at("plan_id");
          shards = files::read_shards(file, "shards");
          planned = files::read_shards(file, "planned");
          require_agreement(learning.plan != nullptr, "the part and its plan");
        });
  }

  Learning learning;
  std::string plan_id;
  std::vector<files::Shard> shards;   // that it has summed
  std::vector<files::Shard> planned;  // those of the plan
};

// Which part has which shards and sequences.
class Claims {
 public:
  // By the rows rather than by the name, so that a copy is known too.
  void add(const PartFile& part, const std::string& path) {
    for (const files::Shard& shard : part.shards) {
      const auto [owner, is_new] = owners_.emplace(shard.signature, Owner{path, shard.rows});
      if (is_new) continue;
      fail<DataError>("{}: the rows of {} are given twice, here and in {}; give each part once",
                      path, shard.name, owner->second.part);
    }
    for (const files::Shard& shard : part.shards) {
      for (const std::string& name : shard.sequences) {
        const auto [other, is_new] = sequences_.emplace(name, path);
        if (is_new) continue;
        fail<DataError>(
            "{}: the sequence {} has other steps in {}, which was fitted apart; give its files to "
            "one fit, or if each file has sequences of its own, plan with `separate_files`",
            path, quote(name), other->second);
      }
    }
  }

  // Empty if the parts have all planned rows.
  [[nodiscard]] std::string absence_from(const std::vector<files::Shard>& planned) const {
    std::vector<std::string> absent;
    for (const files::Shard& shard : planned) {
      const auto owner = owners_.find(shard.signature);
      if (owner == owners_.end() || owner->second.rows < shard.rows) absent.push_back(shard.name);
    }
    if (absent.empty()) return {};
    return fmt::format("no part has all the rows of {}, which the plan was made from",
                       quote_all(absent));
  }

 private:
  struct Owner {
    std::string part;
    Index rows;
  };

  std::map<std::string, Owner> owners_;           // of the shards, by their signatures
  std::map<std::string, std::string> sequences_;  // the part of each name
};

void check_shard_job(const FileJob& job) {
  if (job.output.empty()) fail<UsageError>("a plan or a part needs `output`, for its file");
  if (!job.grow.empty()) fail<UsageError>("a plan or a part cannot take `grow`");
}

void refuse_settings(const DataFiles& data, const Options& machine) {
  std::string given;
  for (const auto& [name, texts] : files::settings_of(data)) {
    if (!texts.empty()) given += fmt::format(" `{}`", name);
  }
  for (const KnownOption& spec : option_table()) {
    if (spec.saved && machine.is_set(spec.name)) given += fmt::format(" `{}`", spec.name);
  }
  if (!given.empty())
    fail<UsageError>("the plan settles the model and its columns, so leave out{}", given);
}

ReadPlan reading_by(const Plan& plan, ReadPlan labelled, const Listener& listener) {
  ModelInfo model = plan.model.info;
  model.inputs = describe_inputs(plan.model.encoder);
  ReadPlan typed = files::with_types_of(model, std::move(labelled), listener.warn);
  typed.may_be_empty = true;
  if (model.task == Task::regression) files::add_columns(typed.amounts, model.targets);
  // Two numbers were taken for classes only as a guess, which a third must not extend.
  if (model.task != Task::regression && model.label_type != LabelType::number)
    files::add_columns(typed.labels, model.targets);
  return typed;
}

}  // namespace

ShardCount plan_files(const DataFiles& data, const Options& options, const FileJob& job,
                      const Listener& listener) {
  check_shard_job(job);
  const Options settled =
      changed({{"solver", "exact"}}, Options(options).set("method", options["method"]));
  const MethodPtr method = method_of(settled);
  // Classes can be balanced, since the plan counts them.
  require_one_pass(*method->with({{"class_weight", {}}}), "a plan");
  files::Checkpoint checkpoint(data, settled, job, "plan");
  files::FileFit blocks(data, files::labelled_plan(data, *method), *method, checkpoint, listener);
  blocks.read_once();
  const Index rows = blocks.survey(*method).usable;
  FitSession session(settled, listener.monitor);
  Plan plan = *blocks.plan(session.context, *method);
  plan.model.info.file = blocks.habits();
  listener.warn(plan.model.info.report.warnings);
  SavedSettings saved;
  for (const auto& [name, texts] : files::settings_of(data)) {
    if (!texts.empty()) saved[files::flag_of(name)] = texts;
  }
  Safetensors file;
  write_state(file, "plan.", plan);
  files::write_shards(file, "shards", blocks.shards());
  file.metadata["reading"] = json_text(saved);
  write_file(job.output, seal(std::move(file), settled, FileKind::plan));
  checkpoint.remove();
  return {"", std::ssize(blocks.shards()), rows};
}

ShardCount fit_part(const DataFiles& data, const std::string& plan, const Options& machine,
                    const FileJob& job, const Listener& listener) {
  check_shard_job(job);
  refuse_settings(data, machine);
  files::check_outputs({job.output}, {plan});
  DataFiles planned = data;
  const PlanFile loaded(plan, planned);
  Learning start = Learning::by_plan(loaded.plan);
  const Options options = with_machine(start.method->given, machine);
  const MethodPtr method = start.method = method_of(options);
  files::Checkpoint checkpoint(planned, options, job, "--plan " + loaded.id);
  files::FileFit blocks(planned,
                        reading_by(*loaded.plan, files::labelled_plan(planned, *method), listener),
                        *method, checkpoint, listener);
  const Learning& learning = blocks.learn(
      std::move(start), [&](const files::Shard& shard) { return loaded.place_of(shard); });
  Safetensors file;
  write_state(file, "learner.", learning);
  file.metadata["plan_id"] = loaded.id;
  files::write_shards(file, "shards", blocks.shards());
  files::write_shards(file, "planned", loaded.shards);
  write_file(job.output, seal(std::move(file), options, FileKind::part));
  checkpoint.remove();
  return {loaded.id, std::ssize(blocks.shards()), learning.survey.usable};
}

Model merge_parts(const std::vector<std::string>& parts, const Options& changes, bool allow_missing,
                  const Monitor& monitor) {
  if (parts.empty()) fail<UsageError>("there is no part to merge");
  FitSession session(changes, monitor);
  PartFile all(parts[0]);
  Claims claims;
  claims.add(all, parts[0]);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    session.context.report("merging", static_cast<double>(i) / static_cast<double>(parts.size()));
    PartFile part(parts[i]);
    if (part.plan_id != all.plan_id) {
      fail<DataError>("{}: this part is from another plan than {}; fit all shards with one",
                      parts[i], parts[0]);
    }
    claims.add(part, parts[i]);
    all.learning.merge(session.context, std::move(part.learning));
  }
  const std::string absence = claims.absence_from(all.planned);
  if (!absence.empty() && !allow_missing)
    fail<DataError>("{}; give its part too, or pass `allow_missing`", absence);
  ModelParts model = all.learning.solve(session.context, changes);
  if (!absence.empty()) model.info.report.warnings.push_back(absence);
  return model_of(std::move(model));
}

}  // namespace randlearn
