#include "fit/files/checkpoint.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "core/fail.h"
#include "core/option_table.h"
#include "data/files/converted.h"
#include "fit/files/outputs.h"
#include "fit/files/settings.h"
#include "fit/sums/state_file.h"

namespace randlearn::files {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Cursor, blocks, rows, checksum)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, name, signature, first, rows, sequences)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Answer, question, finished)

namespace {

using Json = nlohmann::json;

// Enough to notice a change in rows that have not been read yet.
std::string stamps_of(const std::vector<std::string>& paths) {
  std::string stamps;
  for (const std::string& path : paths) {
    for (const std::string& file : files_behind(path)) {
      const std::optional<std::size_t> size = size_of_file(file);
      std::error_code absent;
      const auto time = std::filesystem::last_write_time(file, absent).time_since_epoch().count();
      stamps += size ? fmt::format("{} {};", *size, time) : ";";
    }
  }
  return stamps;
}

std::string answer_prefix(std::size_t number) { return fmt::format("answers.{}.", number); }

// Empty if there is none.
std::string first_difference(const Options& before, const Options& now) {
  for (const KnownOption& spec : option_table()) {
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

Checkpoint::Checkpoint(const DataFiles& data, Options options, FileJob job, const std::string& kind)
    : job_(std::move(job)),
      options_(std::move(options)),
      work_(kind + as_flags(data)),
      stamps_(stamps_of(data.paths)),
      summed_(why_not_summed(*method_of(options_), !data.group.empty()).empty()) {
  if (!(job_.checkpoint_seconds >= 0))
    fail<UsageError>("`checkpoint_seconds` must be 0 or more, not {}", job_.checkpoint_seconds);
  if (job_.checkpoint.empty() && !job_.output.empty() && !is_stream(job_.output))
    job_.checkpoint = job_.output + ".checkpoint";
  if (job_.resume && job_.checkpoint.empty())
    fail<UsageError>("`resume` needs `output` or `checkpoint`");
  check_outputs({"-", job_.output, job_.checkpoint}, data.paths);
}

std::optional<Progress> Checkpoint::open(const Listener& listener) {
  path_ = job_.checkpoint;
  std::error_code absent;
  const bool exists = std::filesystem::exists(path_, absent);
  if (job_.resume && exists) return load();
  if (job_.resume) listener.note({fmt::format("there is no {}, so the fit starts afresh", path_)});
  if (!summed_) {
    path_.clear();
  } else if (exists) {
    if (SavedFile::load(path_).kind() != FileKind::checkpoint)
      fail<UsageError>("{}: this is no checkpoint; give `checkpoint` another file", path_);
    listener.warn(
        {fmt::format("{} will be replaced; to go on from it instead, give `resume`", path_)});
  }
  return std::nullopt;
}

Progress Checkpoint::load() const {
  Progress progress;
  std::string other;
  bool unchanged = false;
  SavedFile::load(path_).read(FileKind::checkpoint, [&](const Safetensors& file,
                                                        const Options& options) {
    const Json json = Json::parse(file.metadata.at("progress"));
    other = first_difference(options, options_);
    if (other.empty() && json.at("job") != Json::parse(json_text(work_)))
      other = fmt::format("{} in place of {}", json.at("job").get<std::string>(), work_);
    progress = {json.at("cursor"), {}, read_shards(file, "shards"), read_survey(file, "survey.")};
    if (json.contains("end")) progress.end = json.at("end").get<Cursor>();
    unchanged = progress.end || json.at("fault") || json.at("stamps") == stamps_;
    if (has_state(file, "plan."))
      progress.plan = std::make_shared<const Plan>(read_plan(file, "plan.", options));
    progress.answers = json.at("answers");
    for (std::size_t i = 0; i < progress.answers.size(); ++i)
      progress.answers[i].tally = std::make_shared<Tally>(read_tally(file, answer_prefix(i)));
    if (has_state(file, "learner.")) progress.learning = read_learning(file, "learner.", options);
  });
  if (!other.empty()) {
    fail<UsageError>(
        "{}: this is the checkpoint of another command, with {}; repeat that, or drop `resume`",
        path_, other);
  }
  if (!unchanged) refuse_changed();
  return progress;
}

void Checkpoint::save(const Progress& progress, bool fault) {
  if (path_.empty()) return;
  const Clock::time_point start = Clock::now();
  Safetensors file;
  Json json = {{"job", work_},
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
  const double seconds = job_.checkpoint_seconds;
  return !path_.empty() &&
         (seconds == 0 || seconds_since(saved_) >= std::max(seconds, 50 * writing_));
}

void Checkpoint::remove() const {
  std::error_code absent;
  if (!path_.empty()) std::filesystem::remove(path_, absent);
}

void Checkpoint::refuse_changed() const {
  fail<DataError>("{}: the data has changed since this checkpoint; to start afresh, drop `resume`",
                  path_);
}

}  // namespace randlearn::files
