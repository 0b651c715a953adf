#include <array>
#include <deque>
#include <utility>

#include "command.h"
#include "core/fail.h"
#include "data/watch.h"
#include "fit/files/model_data.h"
#include "fit/files/outputs.h"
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
};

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
  PredictionWriter(const Model& model, const Wishes& wishes, const std::string& path)
      : model_(model), info_(model.info()), wishes_(wishes), out_(path) {}

  // A line that is no data gets empty cells, so that the output still lines up with the file.
  void see(const FileBlock& block) {
    if (block.opens_file) state_ = {};
    if (info_.per_sequence) return;
    const std::span<const Index> lines = block.table.lines();
    for (const Index line : block.report.left_out)
      blanks_.push_back(rows_read_ +
                        (std::lower_bound(lines.begin(), lines.end(), line) - lines.begin()));
    rows_read_ += block.table.rows();
  }

  void write(const files::ModelData& data) {
    const bool classifies = info_.task == Task::classification;
    require_same_units(state_of(model_).encoder, data.inputs);
    watch_.add(data.inputs);
    Matrix numbers = outputs(data);
    if (!info_.per_sequence) data.order.restore(view_of(numbers));
    const Groups* groups = data.inputs.groups();
    const bool named = info_.per_sequence && groups != nullptr && !groups->ids.empty();
    std::vector<std::int32_t> classes;
    if (classifies) {
      classes = model_.classify(numbers);
      numbers = wishes_.probabilities ? model_.probabilities(numbers) : Matrix(numbers.rows(), 0);
    }

    if (std::exchange(width_, numbers.cols() + (classifies ? 1 : 0)) == 0) {
      if (named) out_.cell(groups->column);
      write_header();
    }
    for (Index row = 0; row < numbers.rows(); ++row, ++rows_written_) {
      write_blanks();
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
  Matrix outputs(const files::ModelData& data) {
    const auto& [probabilities, level, teacher, online, learning, options] = wishes_;
    if (level)
      return interleaved(predict_interval(model_, data.inputs, *level, options, data.monitor));
    const bool has_steps = info_.report.sequences > 0 && !info_.per_sequence;
    if (!online && !teacher && !has_steps)
      return model_.predict(data.inputs, options, data.monitor);
    const Table truth = online || teacher ? data.columns.select(info_.targets) : Table();
    if (online) return Stepper(model_, {}, learning).learn(data.inputs, truth);
    Run result = run(model_, data.inputs, {state_, truth}, options, data.monitor);
    if (data.inputs.groups() == nullptr) state_ = std::move(result.state);
    return std::move(result.outputs);
  }

  void write_header() {
    for (std::size_t k = 0; k < info_.targets.size(); ++k) {
      const std::string unnamed =
          info_.targets.size() == 1 ? "prediction" : fmt::format("prediction_{}", k + 1);
      const std::string& name = info_.targets[k].empty() ? unnamed : info_.targets[k];
      out_.cell(name);
      if (!wishes_.level) continue;
      out_.cell(name + "_lower");
      out_.cell(name + "_upper");
    }
    if (wishes_.probabilities) {
      for (const std::string& label : info_.labels) out_.cell("p_" + label);
    }
    out_.end_row();
  }

  void write_blanks() {
    for (; !blanks_.empty() && blanks_.front() <= rows_written_; blanks_.pop_front())
      out_.empty_row(width_);
  }

  const Model& model_;
  const ModelInfo& info_;
  const Wishes& wishes_;
  CsvWriter out_;
  InputWatch watch_{state_of(model_).encoder};
  std::deque<Index> blanks_;  // for each line that is no data, the rows of data before it
  Index rows_read_ = 0;
  Index rows_written_ = 0;
  Index width_ = 0;  // until the header is written
  Matrix state_;     // of a reservoir, after the file's rows so far
};

}  // namespace

void predict_command(Arguments& arguments) {
  std::string path;
  DataFiles data;
  std::string output = "-";
  Wishes wishes;
  arguments.required("MODEL", path, "A model file.");
  arguments.several("DATA", data.paths,
                    "Data files with the model's inputs, or - for standard input.");
  arguments.optional("-o,--output", output, "The CSV file to write, or - for standard output.");
  arguments.flag("--probabilities", wishes.probabilities, "Add a column for each class.");
  arguments.number("--interval", wishes.level, real(0.01, 0.999),
                   "Add bounds that hold this share of true values, such as 0.9.");
  arguments.settings(data, {"sequence", "separate_files"});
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
  files::check_outputs({output}, {path});
  files::check_outputs({output}, data.paths);
  const Model model = Model::load(path);
  const ModelInfo& info = model.info();
  const bool classifies = info.task == Task::classification;
  if (wishes.probabilities && !classifies)
    fail<UsageError>("--probabilities needs classes, but {} is a regression model", path);
  ReadPlan plan = files::read_plan_of(data, wishes.options);
  const bool reads_targets = wishes.teacher || wishes.online;
  // Only a reservoir reads other columns than its inputs.
  plan.others = info.report.sequences > 0 ? Wanted::texts : Wanted::nothing;
  if (info.report.sequences > 0 && !reads_targets) plan.unused = info.targets;
  plan.keep_empty_rows = true;
  if (reads_targets && !classifies) files::add_columns(plan.amounts, info.targets);
  PredictionWriter writer(model, wishes, output);
  files::read_for_model(
      model, data, plan, terminal(), std::bind_front(&PredictionWriter::write, &writer),
      {.one_piece = wishes.online, .see = std::bind_front(&PredictionWriter::see, &writer)});
  writer.finish();
}

}  // namespace randlearn::cli
