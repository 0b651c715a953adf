#include "file_fit.h"

#include "core/fail.h"
#include "core/machine.h"
#include "core/option_access.h"
#include "fit/sums/state_file.h"
#include "output.h"

namespace randlearn::cli {
namespace {

// Other methods read their rows only once.
std::list<Spool> spools_for(const std::vector<std::string>& paths, const Options& options) {
  std::list<Spool> spools;
  for (const std::string& path : paths) {
    if (why_not_summed(options).empty() && !size_of_file(path) && !PipeCopy::of(path))
      spools.emplace_back(path);
  }
  return spools;
}

bool can_be_read_again(const std::vector<std::string>& paths) {
  return std::all_of(paths.begin(), paths.end(), [](const std::string& path) {
    return size_of_file(path) || PipeCopy::of(path);
  });
}

// The rows that a method which cannot be summed may hold, with room for copies and its own work.
Index rows_in_memory(const Table& inputs) {
  return static_cast<Index>(free_memory() / 8 / (8 * static_cast<double>(inputs.cols()) + 64));
}

std::string checksum_of(const Pass& pass) {
  Safetensors file;
  write_state(file, "", pass);
  return file.checksum();
}

}  // namespace

FileFit::FileFit(const LabelledData& data, ReadPlan plan, Options options, Checkpoint& checkpoint,
                 std::optional<Progress> resumed)
    : data_(data),
      read_plan_(std::move(plan)),
      options_(std::move(options)),
      checkpoint_(checkpoint),
      resumed_(resumed.has_value()),
      progress_(resumed ? std::move(*resumed) : Progress()),
      spools_(spools_for(data.paths(), options_)),
      first_(std::make_unique<DataStream>(data, read_plan_, options_, true)),
      monitor_(terminal_progress()) {
  single_block_ = first_->front().last;
  // Zeros leave no trace in LIBSVM, so one block does not show all the columns.
  if (first_->front().report.format == "libsvm" && !single_block_ && read_plan_.expected.empty() &&
      can_be_read_again(data.paths())) {
    read_plan_.expected = outermost_inputs(data.paths(), read_plan_);
    first_ = std::make_unique<DataStream>(data, read_plan_, options_, false);
  }
  if (progress_.learning) progress_.learning->options = options_;
  if (progress_.end && !(first_->skip_to(*progress_.end) && first_->latest().last))
    checkpoint_.refuse_changed();
  if (progress_.end) habits_ = std::exchange(first_, {})->habits(read_plan_);
}

std::optional<Dataset> FileFit::whole() {
  if (!single_block_ || resumed_) return std::nullopt;
  const std::unique_ptr<DataStream> stream = start_reading();
  Dataset data = stream->next().value().data;
  habits_ = stream->habits(read_plan_);
  return data;
}

std::unique_ptr<DataStream> FileFit::start_reading() {
  std::unique_ptr<DataStream> stream =
      first_ ? std::move(first_) : std::make_unique<DataStream>(data_, read_plan_, options_, false);
  if (!stream->skip_to(progress_.cursor)) checkpoint_.refuse_changed();
  return stream;
}

void FileFit::add_shard(const Shard& shard) {
  const auto same = [&](const Shard& other) { return other.signature == shard.signature; };
  const auto earlier = std::find_if(progress_.shards.begin(), progress_.shards.end(), same);
  if (earlier != progress_.shards.end() && !shard.signature.empty())
    warn({fmt::format("{}: it starts with the same rows as {}; is it given twice?", shard.name,
                      earlier->name)});
  progress_.shards.push_back(shard);
}

// Only the first reading takes note of the files.
void FileFit::take(Context& context, const DataStream& stream, Block block, const Visit& visit) {
  const FileBlock& latest = stream.latest();
  std::vector<Shard>& known = progress_.shards;
  const Index rows = progress_.end ? 0 : stream.rows_read();
  const bool opens = !progress_.end && latest.opens_file && (rows > 0 || !latest.ends_file);
  Shard fresh{input_name(data_.paths()[latest.file]), latest.signature,
              known.empty() ? 0 : known.back().first + known.back().rows};
  if (block.rows() > 0)
    visit(context, std::move(block), opens || known.empty() ? fresh : known.back());
  progress_.cursor = stream.cursor();
  if (opens) add_shard(fresh);
  if (rows > 0) known.back().rows += rows;
}

void FileFit::save_if_due(RunningTally* running) {
  if (!checkpoint_.is_due()) return;
  if (running != nullptr) running->fetch();
  checkpoint_.save(progress_);
}

// `visit` either takes a block whole, or throws and leaves the progress as it was. Only one
// that adds to a `running` tally need not.
void FileFit::read(const std::string& stage, const Visit& visit, RunningTally* running) {
  const std::unique_ptr<DataStream> stream = start_reading();
  std::string label = stage;
  double done = stream->latest().done;
  FitSession session(
      options_, !monitor_ ? Monitor() : [&](std::string_view /*stage*/, double /*part*/) {
        monitor_(label, done);
      });
  try {
    while (std::optional<Block> block = stream->next()) {
      const FileBlock& latest = stream->latest();
      take(session.context, *stream, std::move(*block), visit);
      done = latest.done;
      if (done == 0) label = fmt::format("{}, {} rows", stage, progress_.cursor.rows);
      session.context.report(stage, done);
      if (!latest.last) save_if_due(running);
    }
  } catch (const DataError&) {
    if (progress_.cursor.blocks > 0 && running == nullptr) checkpoint_.save(progress_, true);
    throw;
  }
  if (progress_.end && progress_.cursor != progress_.end)
    fail<DataError>("{}: the data changed while it was being read", data_.name());
  habits_ = stream->habits(read_plan_);
  progress_.end = std::exchange(progress_.cursor, {});
}

Survey& FileFit::survey() {
  Survey& survey = progress_.survey;
  if (progress_.end) return survey;
  const std::string why_not = why_not_summed(options_);
  const bool may_sample = why_not.empty() || word_option(options_, "method") == "auto";
  std::optional<Index> capacity;
  read("reading", [&](Context& /*context*/, const Block& block, const Shard& /*shard*/) {
    const Table& inputs = block.data.inputs;
    if (!capacity)
      capacity = why_not.empty() ? sample_capacity(options_, inputs) : rows_in_memory(inputs);
    // Only a survey that is saved has to be whole after a fault.
    Survey next = why_not.empty() ? survey : std::move(survey);
    next.add(block, options_, *capacity);
    survey = std::move(next);
    if (!may_sample && !survey.complete()) {
      fail<UsageError>("{}: memory holds about {} of these rows; for more, {}", data_.name(),
                       *capacity, why_not);
    }
  });
  if (survey.rows == 0) fail<DataError>("{}: there are no rows", data_.name());
  if (!survey.complete()) checkpoint_.save(progress_);
  return survey;
}

std::shared_ptr<const Plan> FileFit::plan() {
  if (progress_.plan) return progress_.plan;
  FitSession session(options_, monitor_);
  progress_.plan =
      std::make_shared<const Plan>(make_plan(session.context, survey(), options_, false));
  return progress_.plan;
}

// The solver asks the same questions each time, so a resumed one finds its answers ready. With
// other threads its rounding may differ, and with it a later question.
std::shared_ptr<const Tally> FileFit::run(const Pass& pass) {
  std::vector<Answer>& answers = progress_.answers;
  const std::string question = checksum_of(pass);
  const std::size_t number = passes_++;
  if (number == answers.size() || answers[number].question != question) {
    answers.resize(number);
    answers.push_back({question, std::make_shared<Tally>()});
    progress_.cursor = {};
  }
  Answer& answer = answers[number];
  const Plan& plan = *progress_.plan;
  check_tally(plan, pass, *answer.tally);
  if (answer.finished) return answer.tally;
  const std::string stage(pass.stage());
  Context context(options_);
  RunningTally running(context, plan, pass, *answer.tally);
  read(
      number == 0 ? stage : fmt::format("{} (pass {})", stage, number + 1),
      [&](Context& reading, const Block& block, const Shard& /*shard*/) {
        running.add(reading, block);
      },
      &running);
  running.fetch();
  answer.finished = true;
  save_if_due(nullptr);
  return answer.tally;
}

ModelParts FileFit::model() {
  if (progress_.learning) progress_ = {};  // sums of one pass are of no use to a full fit
  Survey& found = survey();
  FitSession session(options_, monitor_);
  if (found.complete()) return fit_surveyed(session.context, found, options_);
  return solve_by_passes(session.context, *plan(), found, options_,
                         [&](const Pass& pass) { return run(pass); });
}

Learning& FileFit::learn(Learning start, const std::function<Index(const Shard&)>& place) {
  if (!progress_.learning) progress_.learning = std::move(start);
  Learning& learning = *progress_.learning;
  read_once();
  read("summing", [&](Context& context, Block block, Shard& shard) {
    block.first += place(shard) - shard.first;
    learning.add(context, block);
    if (const Groups* groups = block.data.inputs.groups();
        groups != nullptr && !data_.separate_files())
      shard.sequences.insert(shard.sequences.end(), groups->ids.begin(), groups->ids.end());
  });
  return learning;
}

Dataset FileFit::sample() {
  return (progress_.learning ? progress_.learning->survey : progress_.survey).sampled_rows();
}

}  // namespace randlearn::cli
