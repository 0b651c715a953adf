#include "core/fail.h"
#include "input.h"
#include "output.h"

namespace randlearn::cli {
namespace {

void write_header(CsvWriter& out, const ModelInfo& info, bool probabilities) {
  for (std::size_t k = 0; k < info.targets.size(); ++k) {
    const std::string unnamed =
        info.targets.size() == 1 ? "prediction" : fmt::format("prediction_{}", k + 1);
    out.cell(info.targets[k].empty() ? unnamed : info.targets[k]);
  }
  if (probabilities) {
    for (const std::string& label : info.labels) out.cell("p_" + label);
  }
  out.end_row();
}

class Predict {
 public:
  explicit Predict(Arguments& arguments) {
    arguments.required("MODEL", model_, "A model file.");
    arguments.required("DATA", data_,
                       "A CSV file with the model's inputs, or - for standard input.");
    arguments.optional("-o,--output", output_, "The CSV file to write, or - for standard output.");
    arguments.flag("--probabilities", probabilities_, "Add a column for each class.");
    declare_missing(arguments, csv_);
    arguments.option("device", options_);
    arguments.option("n_jobs", options_);
  }

  void run() const {
    refuse_overwriting(output_, {model_, data_});
    const Model model = Model::load(model_);
    const ModelInfo& info = model.info();
    const bool classifies = info.task == Task::classification;
    if (probabilities_ && !classifies) {
      fail<UsageError>("--probabilities needs classes, but {} is a regression model", model_);
    }
    const Table table = read_table_for(info, data_, csv_);
    warn(model.check_inputs(table));
    Matrix numbers = model.predict(table, options_, terminal_progress());
    std::vector<std::int32_t> classes;
    if (classifies) {
      classes = model.classify(numbers);
      numbers = probabilities_ ? model.probabilities(numbers) : Matrix(table.rows(), 0);
    }

    CsvWriter out(output_);
    write_header(out, info, probabilities_);
    for (Index row = 0; row < table.rows(); ++row) {
      if (classifies) out.cell(info.labels[classes[row]]);
      for (const double number : numbers.row(row)) out.cell(number);
      out.end_row();
    }
    out.finish();
  }

 private:
  std::string model_;
  std::string data_;
  std::string output_ = "-";
  bool probabilities_ = false;
  CsvOptions csv_{.infer_types = false};
  Options options_;
};

}  // namespace

Command predict_command() {
  return command_of<Predict>("predict", "Write a model's prediction for each row, as CSV.");
}

}  // namespace randlearn::cli
