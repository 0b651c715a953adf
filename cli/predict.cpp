#include <array>
#include <deque>
#include <utility>

#include "command.h"
#include "core/fail.h"
#include "core/text.h"
#include "data/split.h"
#include "data/values.h"
#include "data/watch.h"
#include "fit/files/examine.h"
#include "fit/files/model_data.h"
#include "fit/files/outputs.h"
#include "kept_columns.h"
#include "model/measures.h"
#include "model/model_state.h"
#include "output.h"
#include "randlearn/insight.h"
#include "randlearn/reservoir.h"

namespace randlearn::cli {
namespace {

// What the flags ask for, beside the predictions.
struct Wishes {
  bool probabilities = false;
  std::optional<double> level;
  bool teacher = false;
  bool online = false;
  OnlineOptions learning;
  Options options;
  std::optional<double> threshold;
  bool explain = false;
  Table background;
  std::string exposure;
  std::vector<std::string> keep;
};

// Each output's shares and base value come after the `numbers`.
Matrix with_shares(const Matrix& numbers, const std::vector<Matrix>& shares) {
  Matrix all(numbers.rows(), numbers.cols() + std::ssize(shares) * shares[0].cols());
  for (Index row = 0; row < all.rows(); ++row) {
    auto out = std::ranges::copy(numbers.row(row), all.row(row).begin()).out;
    for (const Matrix& own : shares) out = std::ranges::copy(own.row(row), out).out;
  }
  return all;
}

// Each prediction, and then its two bounds.
Matrix interleaved(const Intervals& found) {
  Matrix all(found.values.rows(), 3 * found.values.cols());
  for (Index row = 0; row < all.rows(); ++row) {
    for (Index col = 0; col < all.cols(); ++col)
      all(row, col) =
          (*std::array{&found.values, &found.lower, &found.upper}[col % 3])(row, col / 3);
  }
  return all;
}

class PredictionWriter {
 public:
  PredictionWriter(const Model& model, const Wishes& wishes, const std::string& path,
                   const std::string& source)
      : model_(model), info_(model.info()), wishes_(wishes), out_(path, source) {}

  // A line that is no data gets empty cells, so that the output still lines up with the file.
  void see(const FileBlock& block) {
    if (block.opens_file) state_ = {};
    kept_.add(block);
    if (per_case()) return;
    const std::span<const Index> lines = block.table.lines();
    for (const Index line : block.report.left_out)
      blanks_.push_back(rows_read_ +
                        (std::lower_bound(lines.begin(), lines.end(), line) - lines.begin()));
    rows_read_ += block.table.rows();
  }

  void write(const files::ModelData& data) {
    const bool classifies = info_.task == Task::classification;
    const Table exposure = exposure_of(data.columns);
    const Table inputs = files::without_exposure(info_, data.inputs, exposure);
    require_same_units(state_of(model_).encoder, inputs);
    watch_.add(inputs);
    Matrix numbers = outputs(data, inputs, exposure);
    if (!info_.per_sequence) data.order.restore(view_of(numbers));
    const Groups* groups = data.inputs.groups();
    const bool named = per_case() && groups != nullptr && !groups->ids.empty();
    const bool joins_rows = named || numbers.rows() != data.columns.rows();
    if (joins_rows || !kept_.has_rows()) kept_.give_up(named ? groups->column : "");
    const std::vector<std::int32_t> classes =
        classifies ? classify(numbers) : std::vector<std::int32_t>();
    if (wishes_.explain) {
      numbers = with_shares(numbers, explain(model_, inputs, {wishes_.background, exposure},
                                             wishes_.options, data.monitor));
    }

    if (std::exchange(width_, numbers.cols() + (classifies ? 1 : 0)) == 0) {
      if (named) out_.cell(groups->column);
      for (const std::string& name : kept_.names()) out_.verbatim(name);
      write_header();
    }
    for (Index row = 0; row < numbers.rows(); ++row, ++rows_written_) {
      write_blanks();
      kept_.write_next(out_);
      if (!empty_.empty() && empty_[row]) {
        out_.empty_row(width_);
        continue;
      }
      if (named) out_.cell(groups->ids[row]);
      if (classifies) out_.cell(info_.labels[classes[row]]);
      for (const double number : numbers.row(row)) out_.cell(number);
      out_.end_row();
    }
  }

  void finish() {
    write_blanks();
    out_.finish();
    warn(watch_.warnings());
  }

 private:
  [[nodiscard]] bool per_case() const {
    return info_.per_sequence || state_of(model_).encoder.takes_series();
  }

  // The scores become the probabilities, or nothing.
  std::vector<std::int32_t> classify(Matrix& scores) const {
    std::vector<std::int32_t> classes = model_.classify(scores);
    if (wishes_.probabilities || wishes_.threshold) scores = model_.probabilities(scores);
    for (Index row = 0; row < scores.rows() && wishes_.threshold; ++row)
      classes[row] = scores(row, 1) >= wishes_.threshold ? 1 : 0;
    if (!wishes_.probabilities) scores = Matrix(scores.rows(), 0);
    return classes;
  }

  // Without the model's own column, the predictions are rates.
  Table exposure_of(const Table& columns) {
    if (wishes_.exposure.empty() && !info_.exposure) return {};
    const std::string name =
        wishes_.exposure.empty() ? info_.exposure.value_or("") : wishes_.exposure;
    const bool rates = wishes_.exposure.empty() && (name.empty() || !columns.find(name));
    if (width_ > 0 && rates != rates_) {
      fail<DataError>("{}: only some of the files have the `exposure` column {}; add it to all",
                      columns.place(), quote(name));
    }
    rates_ = rates;
    if (!rates) return with_empty_rows(files::exposure_in(columns, name), columns);
    if (width_ == 0) {
      warn({fmt::format(
          "{}: there is no `exposure` column {}, so each prediction is for one unit of it",
          columns.place(), quote(name))});
    }
    return {};
  }

  Table with_empty_rows(const Table& exposure, const Table& columns) {
    if (exposure[0].is_categorical()) return exposure;
    std::vector<double> values = numbers_in(exposure[0]);
    empty_.assign(values.size(), false);
    for (Index row = 0; row < columns.rows(); ++row) {
      empty_[row] = std::ranges::all_of(
          columns.columns(), [&](const Column& column) { return column.is_missing(row); });
      if (empty_[row]) values[row] = 1;
    }
    return with_columns(exposure, {Column::numbers(exposure[0].name(), std::move(values))});
  }

  Matrix outputs(const files::ModelData& data, const Table& inputs, const Table& exposure) {
    const Options& options = wishes_.options;
    const bool teacher = wishes_.teacher;
    const bool online = wishes_.online;
    if (const std::optional<double> level = wishes_.level)
      return interleaved(predict_interval(model_, inputs, *level, options, data.monitor, exposure));
    const bool has_steps = info_.report.sequences > 0 && !info_.per_sequence;
    if (!online && !teacher && !has_steps)
      return model_.predict(inputs, options, data.monitor, exposure);
    const Table truth = online || teacher ? data.columns.select(info_.targets) : Table();
    if (online) return Stepper(model_, {}, wishes_.learning).learn(data.inputs, truth);
    Run result = run(model_, data.inputs, {state_, truth}, options, data.monitor);
    if (data.inputs.groups() == nullptr) state_ = std::move(result.state);
    return std::move(result.outputs);
  }

  // The true target may be kept beside its prediction.
  void write_name(std::string name) {
    while (contains(kept_.names(), name)) name += "_predicted";
    out_.cell(name);
  }

  void write_header() {
    const std::vector<std::string> names = output_names(info_);
    for (const std::string& name : names) {
      write_name(name);
      if (!wishes_.level) continue;
      write_name(name + "_lower");
      write_name(name + "_upper");
    }
    if (wishes_.probabilities) {
      for (const std::string& label : info_.labels) write_name("p_" + label);
    }
    if (wishes_.explain) write_share_names(info_.labels.size() > 2 ? info_.labels : names);
    out_.end_row();
  }

  void write_share_names(const std::vector<std::string>& outputs) {
    for (const std::string& output : outputs) {
      const std::string end = outputs.size() > 1 ? "_for_" + output : "";
      for (std::size_t col = 0; col < info_.inputs.size(); ++col) {
        const std::string& name = info_.inputs[col].name;
        write_name(fmt::format("share_{}{}", name.empty() ? std::to_string(col + 1) : name, end));
      }
      write_name("base" + end);
    }
  }

  void write_blanks() {
    for (; !blanks_.empty() && blanks_.front() <= rows_written_; blanks_.pop_front())
      out_.empty_row(std::ssize(kept_.names()) + width_);
  }

  const Model& model_;
  const ModelInfo& info_;
  const Wishes& wishes_;
  CsvWriter out_;
  KeptColumns kept_{wishes_.keep};
  InputWatch watch_{state_of(model_).encoder};
  std::deque<Index> blanks_;  // for each line that is no data, the rows of data before it
  Index rows_read_ = 0;
  Index rows_written_ = 0;
  Index width_ = 0;  // until the header is written
  bool rates_ = false;
  std::vector<bool> empty_;  // for each row of a block with an exposure, whether it has no value
  Matrix state_;             // of a reservoir, after the file's rows so far
};

}  // namespace

void predict_command(Arguments& arguments) {
  std::string path;
  DataFiles data;
  std::string output = "-";
  std::string background;
  Wishes wishes;
  arguments.required("MODEL", path, "A model file.");
  arguments.several("DATA", data.paths,
                    "Data files with the model's inputs, or - for standard input.");
  arguments.optional("-o,--output", output, kOutputHelp);
  arguments.repeated(
      "--keep", wishes.keep,
      "A column, such as an id, to copy into the output as it is written. Repeatable.");
  arguments.flag("--probabilities", wishes.probabilities, "Add a column for each class.");
  arguments.number("--interval", wishes.level, real(0.01, 0.999),
                   "Add bounds that hold this share of true values, such as 0.9.");
  arguments.number("--threshold", wishes.threshold, real(0, 1),
                   "Of two classes, take the second from this probability up.");
  arguments.flag("--explain", wishes.explain,
                 "Add each input's share of the prediction, and the base value.");
  arguments.optional(
      "--background", background,
      "With --explain, a file of rows to compare with, in place of the model's own.");
  arguments.settings(data, {"exposure", "sequence", "separate_files", "wide"});
  arguments.flag(
      "--teacher", wishes.teacher,
      "Feed a model with feedback the targets in the file. It runs free where they are missing.");
  arguments.flag("--online", wishes.online,
                 "After each step, update a reservoir's readout from the targets in the file.");
  arguments.number("--forgetting", wishes.learning.forgetting, real(1e-3, 1),
                   "With --online, the factor by which old errors fade at each step.");
  arguments.number("--online-alpha", wishes.learning.alpha, real(1e-30, 1e30),
                   "With --online, how firmly the readout keeps to the model's own.");
  for (const char* name : {"device", "n_jobs"}) arguments.option(name, wishes.options);
  arguments.reading(data, false);
  arguments.parse();

  if (!wishes.online && (wishes.learning.forgetting != 1 || wishes.learning.alpha != 1))
    fail<UsageError>("--forgetting and --online-alpha need --online");
  if (!background.empty() && !wishes.explain) fail<UsageError>("--background needs --explain");
  files::check_outputs({output}, {path, background});
  files::check_outputs({output}, data.paths);
  const Model model = Model::load(path);
  const ModelInfo& info = model.info();
  const bool classifies = info.task == Task::classification;
  if (wishes.probabilities && !classifies)
    fail<UsageError>("--probabilities needs classes, but {} is a regression model", path);
  if (wishes.threshold && info.labels.size() != 2)
    fail<UsageError>("--threshold needs two classes, but {} has {}", path, info.labels.size());
  if (!background.empty())
    wishes.background =
        files::sample_for(model, {.paths = {background}, .read = data.read}, terminal());
  ReadPlan plan = files::read_plan_of(data, wishes.options);
  wishes.exposure = data.exposure;
  const std::string exposure = files::exposure_for(info, data);
  if (!exposure.empty()) files::add_columns(plan.amounts, {exposure});
  const bool reads_targets = wishes.teacher || wishes.online;
  // Only a reservoir reads other columns than its inputs.
  plan.others = info.report.sequences > 0 ? Wanted::texts : Wanted::nothing;
  if (info.report.sequences > 0 && !reads_targets) plan.unused = info.targets;
  plan.keep_empty_rows = true;
  if (reads_targets && !classifies) files::add_columns(plan.amounts, info.targets);
  files::add_columns(plan.verbatim, wishes.keep);
  PredictionWriter writer(model, wishes, output, data.paths[0]);
  files::read_for_model(
      model, data, plan, terminal(), std::bind_front(&PredictionWriter::write, &writer),
      {.one_piece = wishes.online, .see = std::bind_front(&PredictionWriter::see, &writer)});
  writer.finish();
}

}  // namespace randlearn::cli
