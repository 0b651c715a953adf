#include <array>
#include <deque>
#include <utility>

#include "core/fail.h"
#include "core/option_access.h"
#include "core/option_table.h"
#include "data/files/file_blocks.h"
#include "data/watch.h"
#include "input.h"
#include "model/model_state.h"
#include "output.h"
#include "randlearn/insight.h"
#include "randlearn/reservoir.h"
#include "sequences.h"
#include "values.h"

namespace randlearn::cli {
namespace {

void write_header(CsvWriter& out, const ModelInfo& info, bool probabilities, bool intervals) {
  for (std::size_t k = 0; k < info.targets.size(); ++k) {
    const std::string unnamed =
        info.targets.size() == 1 ? "prediction" : fmt::format("prediction_{}", k + 1);
    const std::string& name = info.targets[k].empty() ? unnamed : info.targets[k];
    out.cell(name);
    if (!intervals) continue;
    out.cell(name + "_lower");
    out.cell(name + "_upper");
  }
  if (probabilities) {
    for (const std::string& label : info.labels) out.cell("p_" + label);
  }
  out.end_row();
}

class Predict {
 public:
  explicit Predict(Arguments& arguments) : flags_(arguments, false) {
    arguments.required("MODEL", model_, "A model file.");
    arguments.several("DATA", data_,
                      "Data files with the model's inputs, or - for standard input.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.flag("--probabilities", probabilities_, "Add a column for each class.");
    arguments.optional("--interval", level_,
                       "Add bounds that hold this share of true values, such as 0.9.");
    declare_sequence(arguments, sequence_);
    declare_separate_files(arguments, separate_files_);
    arguments.flag("--teacher", teacher_,
                   "Feed a model with feedback the targets in the file. It runs free\nwhere they "
                   "are missing.");
    arguments.flag("--online", online_,
                   "After each step, update a reservoir's readout from the targets in\nthe file.");
    arguments.optional("--forgetting", forgetting_,
                       "With --online, the factor by which old errors fade at each step.");
    arguments.optional("--online-alpha", alpha_,
                       "With --online, how firmly the readout keeps to the model's own.");
    arguments.option("device", options_);
    arguments.option("n_jobs", options_);
  }

  void run() {
    refuse_overwriting(output_, {model_});
    refuse_overwriting(output_, data_);
    const Model model = Model::load(model_);
    const ModelInfo& info = model.info();
    const bool classifies = info.task == Task::classification;
    if (probabilities_ && !classifies) {
      fail<UsageError>("--probabilities needs classes, but {} is a regression model", model_);
    }
    ReadPlan plan = flags_.plan(options_);
    // Only a reservoir reads other columns than its inputs.
    plan.others = info.report.sequences > 0 ? Wanted::texts : Wanted::nothing;
    if (info.report.sequences > 0 && !teacher_ && !online_) plan.unused = info.targets;
    plan.keep_empty_rows = true;
    if ((teacher_ || online_) && !classifies) add_columns(plan.amounts, info.targets);
    watch_.emplace(state_of(model).encoder);
    CsvWriter out(output_);
    if (word_option(info.options, "method") == "tree-esn") {
      for (const std::string& path : data_)
        write(out, model, {model, path, flags_, plan, sequence_}, terminal_progress());
    } else {
      stream(out, model, with_types_of(info, plan));
    }
    if (!started_) fail<DataError>("{}: there are no rows", files_name(data_));
    write_blanks(out);
    out.finish();
    warn(watch_->warnings());
  }

 private:
  void stream(CsvWriter& out, const Model& model, const ReadPlan& plan) {
    const ModelInfo& info = model.info();
    const Monitor bar = terminal_progress();
    FileBlocks blocks(data_, plan, {.warn = warn, .monitor = bar});
    std::optional<WholeSequences> sequences;
    if (is_among(word_option(info.options, "method"), reservoir_methods())) {
      SequenceRules rules = sequence_rules(model, sequence_);
      rules.separate_files = separate_files_;
      rules.one_piece = rules.one_piece || online_;
      sequences.emplace(std::move(rules));
    }
    while (const std::optional<FileBlock> block = blocks.next()) {
      if (block->table.rows() > 0) flags_.check_columns(block->table);
      if (!info.per_sequence) note_blanks(*block);
      if (block->opens_file) state_ = {};
      const bool alone = block->last && !started_;
      for (const Table& rows : sequences ? sequences->take(*block) : std::vector{block->table}) {
        if (rows.rows() > 0) write(out, model, {model, rows, sequence_}, alone ? bar : Monitor());
      }
      if (bar && !alone) bar("predicting", block->done);
    }
  }

  // A line that is no data gets empty cells, so that the output still lines up with the file.
  void note_blanks(const FileBlock& block) {
    const std::span<const Index> lines = block.table.lines();
    for (const Index line : block.report.left_out)
      blanks_.push_back(rows_read_ +
                        (std::lower_bound(lines.begin(), lines.end(), line) - lines.begin()));
    rows_read_ += block.table.rows();
  }

  void write_blanks(CsvWriter& out) {
    for (; !blanks_.empty() && blanks_.front() <= rows_written_; blanks_.pop_front())
      out.empty_row(width_);
  }

  void write(CsvWriter& out, const Model& model, const ModelData& data, const Monitor& monitor) {
    const ModelInfo& info = model.info();
    const bool classifies = info.task == Task::classification;
    require_same_units(state_of(model).encoder, data.inputs);
    watch_->add(data.inputs);
    Matrix numbers = outputs(model, data, monitor);
    if (!info.per_sequence) data.order.restore(view_of(numbers));
    const Groups* groups = data.inputs.groups();
    const bool named = info.per_sequence && groups != nullptr && !groups->ids.empty();
    std::vector<std::int32_t> classes;
    if (classifies) {
      classes = model.classify(numbers);
      numbers = probabilities_ ? model.probabilities(numbers) : Matrix(numbers.rows(), 0);
    }

    if (!std::exchange(started_, true)) {
      if (named) out.cell(groups->column);
      write_header(out, info, probabilities_, !level_.empty());
    }
    width_ = numbers.cols() + (classifies ? 1 : 0);
    for (Index row = 0; row < numbers.rows(); ++row, ++rows_written_) {
      write_blanks(out);
      if (named) out.cell(groups->ids[row]);
      if (classifies) out.cell(info.labels[classes[row]]);
      for (const double number : numbers.row(row)) out.cell(number);
      out.end_row();
    }
  }

  [[nodiscard]] Matrix with_bounds(const Model& model, const Table& inputs,
                                   const Monitor& monitor) const {
    const Intervals found = predict_interval(
        model, inputs, number_of("--interval", level_, 0.01, 0.999), options_, monitor);
    Matrix all(found.values.rows(), 3 * found.values.cols());
    for (Index row = 0; row < all.rows(); ++row) {
      for (Index col = 0; col < all.cols(); ++col)
        all(row, col) =
            (*std::array{&found.values, &found.lower, &found.upper}[col % 3])(row, col / 3);
    }
    return all;
  }

  Matrix outputs(const Model& model, const ModelData& data, const Monitor& monitor) {
    const OnlineOptions online{number_of("--forgetting", forgetting_, 1e-3, 1),
                               number_of("--online-alpha", alpha_, 1e-30, 1e30)};
    if (!online_ && (online.forgetting != 1 || online.alpha != 1))
      fail<UsageError>("--forgetting and --online-alpha need --online");
    if (!level_.empty()) return with_bounds(model, data.inputs, monitor);
    const ModelInfo& info = model.info();
    const bool has_steps = info.report.sequences > 0 && !info.per_sequence;
    if (!online_ && !teacher_ && !has_steps) return model.predict(data.inputs, options_, monitor);
    const Table truth = online_ || teacher_ ? data.columns.select(info.targets) : Table();
    if (online_) return Stepper(model, {}, online).learn(data.inputs, truth);
    Run result = randlearn::run(model, data.inputs, {state_, truth}, options_, monitor);
    if (data.inputs.groups() == nullptr) state_ = std::move(result.state);
    return std::move(result.outputs);
  }

  bool started_ = false;
  std::optional<InputWatch> watch_;
  std::deque<Index> blanks_;  // for each line that is no data, the rows of data before it
  Index rows_read_ = 0;
  Index rows_written_ = 0;
  Index width_ = 0;
  Matrix state_;  // of a reservoir, after the file's rows so far
  std::string sequence_;
  std::string level_;
  bool separate_files_ = false;
  bool teacher_ = false;
  bool online_ = false;
  std::string forgetting_ = "1";
  std::string alpha_ = "1";
  std::string model_;
  std::vector<std::string> data_;
  std::string output_ = "-";
  bool probabilities_ = false;
  ReadFlags flags_;
  Options options_;
};

}  // namespace

Command predict_command() {
  return command_of<Predict>("predict", "Write a model's prediction for each row, as CSV.");
}

}  // namespace randlearn::cli
