#include "checkpoint.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/option_table.h"
#include "fit/sums/state_file.h"
#include "output.h"
#include "values.h"

namespace randlearn::cli {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cursor, blocks, rows, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, name, signature, first, rows, sequences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, question, finished)

namespace {

using Json = nlohmann::json;

// Enough to notice a change in rows that have not been read yet.
std::string stamps_of(const std::vector<std::string>& paths) {
  std::string stamps;
  for (const std::string& path : paths) {
    const std::optional<std::size_t> size = size_of_file(path);
    std::error_code absent;
    const auto time = std::filesystem::last_write_time(path, absent).time_since_epoch().count();
    stamps += size ? fmt::format("{} {};", *size, time) : ";";
  }
  return stamps;
}

std::string answer_prefix(std::size_t number) { return fmt::format("answers.{}.", number); }

// Empty if there is none.
std::string first_difference(const Options& before, const Options& now) {
  for (const OptionSpec& spec : option_table()) {
    if (spec.saved && before[spec.name] != now[spec.name])
      return fmt::format("`{}` {}", spec.name, to_string(before[spec.name]));
  }
  return {};
}

}  // namespace

void write_shards(Safetensors& file, const std::string& key, const std::vector<Shard>& shards) {
  file.metadata[key] = json_text(shards);
}

std::vector<Shard> read_shards(const Safetensors& file, const std::string& key) {
  return Json::parse(file.metadata.at(key));
}

Checkpoint::Checkpoint(Arguments& arguments) {
  arguments.start_group("Checkpoints (of large files, with elm, ensemble or esn)");
  arguments.flag("--resume", resume_, "Go on from the checkpoint, if there is one.");
  arguments.optional("--checkpoint", path_,
                     "Its file. By default that of -o, with .checkpoint added.");
  arguments.optional("--checkpoint-seconds", interval_,
                     "The least time between two. Large ones come more seldom.");
  arguments.end_group();
}

std::optional<Progress> Checkpoint::open(const std::string& output, const Options& options,
                                         const LabelledData& data, const std::string& job) {
  seconds_ = number_of("--checkpoint-seconds", interval_, 0, 1e9);
  std::error_code absent;
  if (path_ == "-" || is_same_file(path_, output))
    fail<UsageError>("--checkpoint needs a file of its own");
  if (path_.empty() && !output.empty() && !is_stream(output)) path_ = output + ".checkpoint";
  if (resume_ && path_.empty()) fail<UsageError>("--resume needs -o or --checkpoint");
  refuse_overwriting(path_, data.paths());
  options_ = options;
  job_ = job + data.flags_as_typed();
  stamps_ = stamps_of(data.paths());
  const bool exists = std::filesystem::exists(path_, absent);
  if (resume_ && exists) return load();
  if (resume_) complain("note", fmt::format("there is no {}, so the fit starts afresh", path_));
  if (!why_not_summed(options).empty()) {
    path_.clear();
  } else if (exists) {
    if (kind_of_file(read_file(path_), path_) != FileKind::checkpoint)
      fail<UsageError>("{}: this is no checkpoint; give --checkpoint another file", path_);
    warn({fmt::format("{} will be replaced; to go on from it instead, give --resume", path_)});
  }
  return std::nullopt;
}

Progress Checkpoint::load() const {
  Progress progress;
  std::string other;
  bool unchanged = false;
  unseal(read_file(path_), path_, FileKind::checkpoint,
         [&](const Safetensors& file, const Options& options) {
           const Json json = Json::parse(file.metadata.at("progress"));
           other = first_difference(options, options_);
           if (other.empty() && json.at("job") != Json::parse(json_text(job_)))
             other = fmt::format("{} in place of {}", json.at("job").get<std::string>(), job_);
           progress = {
               json.at("cursor"), {}, read_shards(file, "shards"), read_survey(file, "survey.")};
           if (json.contains("end")) progress.end = json.at("end");
           unchanged = progress.end || json.at("fault") || json.at("stamps") == stamps_;
           if (has_state(file, "plan."))
             progress.plan = std::make_shared<const Plan>(read_plan(file, "plan.", options));
           progress.answers = json.at("answers");
           for (std::size_t i = 0; i < progress.answers.size(); ++i)
             progress.answers[i].tally =
                 std::make_shared<Tally>(read_tally(file, answer_prefix(i)));
           if (has_state(file, "learner."))
             progress.learning = read_learning(file, "learner.", options);
         });
  if (!other.empty()) {
    fail<UsageError>(
        "{}: this is the checkpoint of another command, with {}; repeat that, or drop --resume",
        path_, other);
  }
  if (!unchanged) refuse_changed();
  return progress;
}

void Checkpoint::save(const Progress& progress, bool fault) {
  if (path_.empty()) return;
  const Clock::time_point start = Clock::now();
  Safetensors file;
  Json json = {{"job", job_},
               {"stamps", stamps_},
               {"fault", fault},
               {"cursor", progress.cursor},
               {"answers", progress.answers}};
  if (progress.end) json["end"] = *progress.end;
  file.metadata["progress"] = json_text(json);
  write_shards(file, "shards", progress.shards);
  write_state(file, "survey.", progress.survey);
  if (progress.plan) write_state(file, "plan.", *progress.plan);
  for (std::size_t i = 0; i < progress.answers.size(); ++i)
    write_state(file, answer_prefix(i), *progress.answers[i].tally);
  if (progress.learning) write_state(file, "learner.", *progress.learning);
  write_file(path_, seal(std::move(file), options_, FileKind::checkpoint));
  writing_ = seconds_since(start);
  saved_ = Clock::now();
}

bool Checkpoint::is_due() const {
  return !path_.empty() &&
         (seconds_ == 0 || seconds_since(saved_) >= std::max(seconds_, 50 * writing_));
}

void Checkpoint::remove() const {
  std::error_code absent;
  if (!path_.empty()) std::filesystem::remove(path_, absent);
}

void Checkpoint::refuse_changed() const {
  fail<DataError>("{}: the data has changed since this checkpoint; to start afresh, drop --resume",
                  path_);
}

}  // namespace randlearn::cli
