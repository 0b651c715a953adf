#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"
#include "randlearn/options.h"
#include "randlearn/progress.h"
#include "randlearn/table.h"

namespace randlearn {

/// A model of the method "features" has no task: it is a hidden layer without a readout.
enum class Task { regression, classification, none };

struct InputInfo {
  std::string name;  ///< Empty if the model was fitted on unnamed columns.
  bool categorical = false;
  bool used = true;                 ///< False if the column was left out.
  std::vector<std::string> levels;  ///< The categories that the model tells apart.
  bool date = false;
  Notation notation = {};
  /// For Auto: whether the levels have fitted effects, or a frequency, in place of indicators.
  bool effects = false;
  bool frequency = false;
  bool text = false;    ///< Whether its words have effects.
  bool series = false;  ///< Whether it is a channel of a case.
  std::vector<Index> partners =
      {};  ///< The inputs whose levels have effects in pairs with its own.
};

/// What a model's readout minimised; see docs/losses.md.
struct LossInfo {
  std::string name = "squared";
  double power = 0;  ///< Under a log link, that of the mean which the variance follows.
  std::vector<double> quantiles = {};
  /// In the target's units: the error at which the Huber loss turns straight, or that over which
  /// the corner of the quantile loss was rounded off.
  double width = 0;
  /// For a regression under another loss than the squared one: what each output would be without
  /// any input, for a unit of exposure.
  std::vector<double> baseline = {};
};

/// What the command remembers of the file that it fitted a model on, to read others likewise.
struct FileHabits {
  std::vector<std::string> columns;  ///< All its names, for a file that has none.
  std::vector<std::string> missing;  ///< The user's spellings of "missing".
  bool decimal_comma = false;
  std::vector<std::string> steps = {};  ///< The columns that made a series of each row.
};

/// One ELM of an ensemble. The four options, with the ensemble's others, fit it again on its own.
/// For a member of Auto, `activation` is its family.
struct MemberInfo {
  double weight = 0;
  Index n_neurons = 0;
  std::string activation;
  double weight_scale = 1;
  Index random_state = 0;
  double alpha = 0;
  double loo_error = 0;
};

/// One size that a pruned or growing model tried. Errors are mean squares, as `loo_error` is.
struct PathStep {
  Index neurons = 0;
  double training_error = 0;
  std::optional<double> loo_error;
};

/// The error of Auto's best model after some time, measured as `loo_error` is.
struct SearchPoint {
  double seconds = 0;
  double error = 0;
};

/// A row's first target, or the position of its class, beside what was predicted without the row.
struct LeftOutRow {
  double actual = 0;
  double predicted = 0;
  double probability = 0;  ///< Of the second of two classes, or else of the predicted one.
  double weight = 1;
  double exposure = 1;
};

/// The error for rows of a kind that the training rows do not stand for.
struct Outlook {
  std::string column;  ///< That gives a row's time, or names its entity.
  Index rows = 0;      ///< Behind the figures.
  double error = 0;    ///< Measured as `loo_error` is.
  std::optional<double> accuracy;
  double standard_error = 0;  ///< As in `FitReport`.
};

/// What a fit chose, and how well it did.
struct FitReport {
  Index rows = 0;  ///< Rows with a positive weight and a target.
  Index rows_without_target = 0;
  double alpha = 0;            ///< In an ensemble, that of the member with the most weight.
  bool alpha_at_edge = false;  ///< The tuned penalty lies at an end of the searched range.
  /// Leave-one-out mean squared error, in the targets' units; classes are coded -1 and 1. For a
  /// method that chooses by the targets, it is that of rows which took no part in the choice. A
  /// regression under another loss has the mean deviance or pinball loss of held-out rows instead.
  std::optional<double> loo_error;
  std::optional<double> loo_accuracy;
  Index loo_rows = 0;  ///< Rows behind those two figures.
  /// Those of the same rows that `evaluate` has for classes, or for the loss, such as "auc".
  std::map<std::string, double> measures;
  /// Of the estimated accuracy, the root of the estimated squared error, or the deviance.
  std::optional<double> standard_error;
  /// Of always answering with the mean, or with the commonest class.
  std::optional<double> baseline_error;
  std::optional<double> baseline_accuracy;
  bool beats_baseline = true;
  bool weighted = false;  ///< Whether rows count by their weights in these figures.
  Index copies = 0;       ///< Rows that were held out together with one that they repeat.
  std::optional<Outlook> later_rows;
  std::optional<Outlook> new_entity;
  /// If a sample set the model up and tuned it, the number of its rows; or else 0.
  Index sample_rows = 0;
  std::string precision;  ///< Of the sums: "int8", "float32" or "float64".
  /// "cholesky", "tridiagonal", "eigen", "qr", "dual-eigen", "dual-svd", "cg", "nnls", "newton" or
  /// "l-bfgs".
  std::string solver;
  std::optional<Index> sketch_size;
  std::optional<double> plasticity_mean;
  std::vector<MemberInfo> members;          ///< In the order of their neurons in the model.
  std::vector<MemberInfo> dropped_members;  ///< Fitted, but left without weight.
  std::vector<PathStep> path;               ///< Not kept in the model file.
  std::vector<SearchPoint> search;          ///< Nor this.
  std::vector<LeftOutRow> left_out;         ///< Nor this, which has up to 20,000 rows.
  std::string recipe;          ///< The steps that Auto ran, for the option of that name.
  std::string stopped_by;      ///< What ended growth: "loo", "bic", "target_error" or "size".
  std::optional<double> cost;  ///< An SVM's `C`.
  std::optional<double> epsilon;
  std::optional<Index> support_vectors;
  std::map<std::string, double> settings;  ///< A reservoir's numeric options, tuned or given.
  std::string mapping;                     ///< From the states of a sequence or tree to one row.
  bool ordered = false;                    ///< Whether the order of a node's children counts.
  std::optional<Index> washout;
  Index sequences = 0;  ///< Or trees.
  /// The mean squared error on held-out steps, running free if there is feedback.
  std::optional<double> validation_error;
  std::optional<double> validation_accuracy;
  Index validation_rows = 0;
  std::vector<std::string> warnings;
};

struct ModelInfo {
  Task task = Task::regression;
  std::vector<InputInfo> inputs;
  std::vector<std::string> targets;
  std::vector<std::string> labels;  ///< The classes, in the order of the model's outputs.
  std::vector<std::string> weightless_labels;  ///< Classes whose rows all had no weight.
  LabelType label_type = LabelType::text;
  Index neurons = 0;
  bool per_sequence = false;  ///< Whether a reservoir has one output for a whole sequence or tree.
  std::string sequence_column;  ///< That named the sequences of the fit, if any did.
  LossInfo loss;
  std::optional<std::string> exposure;  ///< The name of that column, if the fit had one.
  FileHabits file;
  /// The options of the fit, without those that only concern the machine.
  Options options;
  FitReport report;
};

struct ModelState;

/// A fitted model. It is immutable: copies are cheap, and any number of threads may use one.
///
/// Input columns are matched by name if both the model and the table have names, and by position
/// otherwise. Of the options, prediction reads only `n_jobs` and `device`.
class Model {
 public:
  explicit Model(std::shared_ptr<const ModelState> state) : state_(std::move(state)) {}

  static Model load(const std::string& path);
  /// Replaces the file in one step: if it fails, the old file is whole.
  void save(const std::string& path) const;

  /// The contents of the model file.
  static Model from_bytes(std::string_view bytes);
  [[nodiscard]] std::string to_bytes() const;

  [[nodiscard]] const ModelInfo& info() const;

  /// outputs × neurons. There is an output for each target, quantile or class, but just one for two
  /// classes. Under a log link they give the logarithm of the prediction.
  /// Auto has no single hidden layer, and so no neurons here, and no `features`.
  [[nodiscard]] const Matrix& coefficients() const;
  [[nodiscard]] const std::vector<double>& intercepts() const;

  /// rows × outputs: the predicted targets, or the class scores. With `info().per_sequence`, there
  /// is a row for each sequence or tree. Under a log link, the prediction is for each row's
  /// `exposure`, or without that column for a unit of it.
  [[nodiscard]] Matrix predict(const Table& inputs, const Options& options = {},
                               const Monitor& monitor = {}, const Table& exposure = {}) const;

  /// rows × neurons: the hidden layer, of which `predict` is a linear function. For a reservoir
  /// they are its states, and for trees the mapped states of each.
  [[nodiscard]] Matrix features(const Table& inputs, const Options& options = {},
                                const Monitor& monitor = {}) const;

  /// What is odd about these inputs: columns with values far outside those of the training rows,
  /// with many unknown categories, or suddenly empty. As `predict` does, it refuses a column that
  /// is plainly in another unit.
  [[nodiscard]] std::vector<std::string> check_inputs(const Table& inputs) const;

  /// From the class scores of `predict`, each row's position in `info().labels`.
  [[nodiscard]] std::vector<std::int32_t> classify(const Matrix& scores) const;

  /// From the class scores of `predict`, rows × classes.
  [[nodiscard]] Matrix probabilities(const Matrix& scores) const;

 private:
  friend const ModelState& state_of(const Model& model);
  friend class RowPredictor;
  std::shared_ptr<const ModelState> state_;
};

/// Predicts one row at a time, without allocating. Use one for each thread.
class RowPredictor {
 public:
  explicit RowPredictor(const Model& model);

  /// `row` has a value for each of `info().inputs`: a number, NaN if it is missing, for a date
  /// its seconds since 1970, or for a category its position in `levels` (-1 if it is not there).
  /// For a model of series, it is a case of any length, one channel after another.
  /// The result is a row of `Model::predict`, and lasts until the next call.
  std::span<const double> operator()(std::span<const double> row);

  /// The same with a text for each input too. Where that is not empty, it is the value of a
  /// category or of a column of text, and the number is ignored. This call may allocate.
  std::span<const double> operator()(std::span<const double> row,
                                     std::span<const std::string_view> texts);

 private:
  struct Spellings;

  std::span<const double> predict(std::span<const double> row,
                                  std::span<const std::string_view> texts);

  std::shared_ptr<const ModelState> state_;
  std::shared_ptr<const Spellings> spellings_;
  std::vector<double> row_;
  std::vector<std::string_view> texts_;
  std::pair<std::vector<float>, std::vector<double>> encoded_;
  std::vector<double> outputs_;
  std::vector<double> sums_;
  std::vector<float> scratch_;
};

}  // namespace randlearn
