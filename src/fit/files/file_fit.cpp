#include "fit/files/file_fit.h"

#include <algorithm>

#include "core/fail.h"
#include "core/machine.h"
#include "fit/sums/state_file.h"

namespace randlearn::files {
namespace {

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

FileFit::FileFit(const DataFiles& data, ReadPlan plan, const Method& method, Checkpoint& checkpoint,
                 const Listener& listener)
    : data_(data),
      read_plan_(std::move(plan)),
      method_(method),
      checkpoint_(checkpoint),
      listener_(listener) {
  std::optional<Progress> resumed = checkpoint.open(listener);
  // Other methods read their rows only once.
  for (const std::string& path : data.paths) {
    if (why_not_summed(method, !data.group.empty()).empty() && !size_behind(path) &&
        !PipeCopy::of(path))
      spools_.emplace_back(path);
  }
  first_ = std::make_unique<DataStream>(data, read_plan_, method_, listener);
  single_block_ = first_->front().last && !resumed;
  if (find_all_columns(read_plan_, data, first_->front()))
    first_ = std::make_unique<DataStream>(data, read_plan_, method_);
  if (resumed) progress_ = std::move(*resumed);
  if (progress_.learning) progress_.learning->method = method.shared();
  if (progress_.end && !(first_->skip_to(*progress_.end) && first_->latest().last))
    checkpoint_.refuse_changed();
  if (progress_.end) habits_ = std::exchange(first_, {})->habits(read_plan_);
}

std::optional<Dataset> FileFit::single_block() {
  if (!single_block_) return std::nullopt;
  const std::unique_ptr<DataStream> stream = start_reading();
  Dataset data = stream->next().value().data;
  habits_ = stream->habits(read_plan_);
  return data;
}

std::unique_ptr<DataStream> FileFit::start_reading() {
  std::unique_ptr<DataStream> stream =
      first_ ? std::move(first_) : std::make_unique<DataStream>(data_, read_plan_, method_);
  if (!stream->skip_to(progress_.cursor)) checkpoint_.refuse_changed();
  return stream;
}

void FileFit::add_shard(const Shard& shard) {
  const auto earlier = std::ranges::find(progress_.shards, shard.signature, &Shard::signature);
  if (earlier != progress_.shards.end() && !shard.signature.empty())
    listener_.warn({fmt::format("{}: it starts with the same rows as {}; is it given twice?",
                                shard.name, earlier->name)});
  progress_.shards.push_back(shard);
}

// Only the first reading takes note of the files.
void FileFit::take(Context& context, const DataStream& stream, Block block, const Visit& visit) {
  const FileBlock& latest = stream.latest();
  std::vector<Shard>& known = progress_.shards;
  const Index rows = progress_.end ? 0 : stream.rows_read();
  const bool opens = !progress_.end && latest.opens_file && (rows > 0 || !latest.ends_file);
  Shard fresh{input_name(data_.paths[latest.file]), latest.signature,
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
  constexpr Index kBlocksBetweenReleases = 4;  // more often would cost a tenth in page faults
  release_free_memory();
  const std::unique_ptr<DataStream> stream = start_reading();
  std::string label = stage;
  double done = stream->latest().done;
  FitSession session(method_.given, [&](std::string_view /*stage*/, double /*part*/) {
    if (listener_.monitor) listener_.monitor(label, done);
  });
  try {
    while (std::optional<Block> block = stream->next()) {
      const FileBlock& latest = stream->latest();
      take(session.context, *stream, std::move(*block), visit);
      if (progress_.cursor.blocks % kBlocksBetweenReleases == 0) release_free_memory();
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
    fail<DataError>("{}: the data changed while it was being read", files_name(data_.paths));
  habits_ = stream->habits(read_plan_);
  release_free_memory();
  progress_.end = std::exchange(progress_.cursor, {});
}

Survey& FileFit::survey(const Method& method) {
  if (progress_.learning) progress_ = {};  // sums of one pass are of no use to a full fit
  Survey& survey = progress_.survey;
  if (progress_.end) return survey;
  const std::string why_not = why_not_summed(method, !data_.group.empty());
  std::optional<Index> capacity;
  read("reading", [&](Context& /*context*/, const Block& block, const Shard& /*shard*/) {
    const Table& inputs = block.data.inputs;
    if (!capacity)
      capacity = why_not.empty() ? method.summing()->sample_capacity(inputs, false)
                                 : rows_in_memory(inputs);
    // Only a survey that is saved has to be whole after a fault.
    Survey next = why_not.empty() ? survey : std::move(survey);
    next.add(block, method, *capacity);
    survey = std::move(next);
    if (!why_not.empty() && !method.anytime && !survey.complete()) {
      fail<UsageError>("{}: memory holds about {} of these rows; for more, {}",
                       files_name(data_.paths), *capacity, why_not);
    }
  });
  if (survey.rows == 0) fail<DataError>("{}: there are no rows", files_name(data_.paths));
  if (!survey.complete()) checkpoint_.save(progress_);
  return survey;
}

std::shared_ptr<const Plan> FileFit::plan(Context& context, const Method& method) {
  if (!progress_.plan) progress_.plan = RowSource::plan(context, method);
  return progress_.plan;
}

// The solver asks the same questions each time, so a resumed one finds its answers ready. With
// other threads its rounding may differ, and with it a later question.
std::shared_ptr<const Tally> FileFit::run(Context& context, const Plan& plan, const Pass& pass) {
  std::vector<Answer>& answers = progress_.answers;
  const std::string question = checksum_of(pass);
  const std::size_t number = passes_++;
  if (number == answers.size() || answers[number].question != question) {
    answers.resize(number);
    answers.push_back({question, std::make_shared<Tally>()});
    progress_.cursor = {};
  }
  Answer& answer = answers[number];

  check_tally(plan, pass, *answer.tally);
  if (answer.finished) return answer.tally;
  const std::string stage(pass.stage());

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

Learning& FileFit::learn(Learning start, const std::function<Index(const Shard&)>& place) {
  if (!progress_.learning) progress_.learning = std::move(start);
  Learning& learning = *progress_.learning;
  read_once();
  read("summing", [&](Context& context, Block block, Shard& shard) {
    block.first += place(shard) - shard.first;
    learning.add(context, block);
    if (const Groups* groups = block.data.inputs.groups();
        groups != nullptr && !data_.separate_files)
      shard.sequences.insert(shard.sequences.end(), groups->ids.begin(), groups->ids.end());
  });
  return learning;
}

}  // namespace randlearn::files
