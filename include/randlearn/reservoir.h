#pragma once

// What models of the methods "esn", "r2sp", "lsm" and "tree-esn" can do beyond `Model`.

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "randlearn/model.h"

namespace randlearn {

/// Where a run starts from, and what it is told on the way.
struct Start {
  /// A row for each sequence, as an earlier run left it. Empty for rest.
  Matrix state = {};
  /// For a model with feedback: the true outputs, which are fed back in place of its own. After a
  /// NaN it runs free. With no columns, it always does.
  Table teacher = {};
};

struct Run {
  Matrix outputs;  ///< A row for each step.
  Matrix state;    ///< At the end of each sequence.
};

/// As `Model::predict`, for a model with an output at each step.
Run run(const Model& model, const Table& inputs, const Start& start = {},
        const Options& options = {}, const Monitor& monitor = {});

/// As `Model::features`, into the caller's steps × neurons values. Returns the state at the end.
Matrix run_states(const Model& model, const Table& inputs,
                  std::variant<std::span<float>, std::span<double>> out, const Start& start = {},
                  const Options& options = {}, const Monitor& monitor = {});

/// How a `Stepper` learns. After n steps, its readout β minimises the squared errors, each times
/// `forgetting` to the power of its age, plus forgettingⁿ · alpha · ‖β − the model's β‖².
struct OnlineOptions {
  double forgetting = 1;
  double alpha = 1;
};

/// Runs one sequence a step at a time. After its construction, the calls on one step allocate
/// nothing. Use one for each thread.
class Stepper {
 public:
  /// `state` is a row of `Run::state`, or empty for rest. Only with `online` can it `learn`.
  explicit Stepper(const Model& model, std::span<const double> state = {},
                   std::optional<OnlineOptions> online = {});
  Stepper(Stepper&& other) noexcept;
  Stepper& operator=(Stepper&& other) noexcept;
  ~Stepper();

  /// `row` is as `RowPredictor` takes it, without gaps. The outputs last until the next call.
  std::span<const double> step(std::span<const double> row);

  /// Gives the true outputs of the last step, to be fed back in place of the model's own.
  void teach(std::span<const double> outputs);

  /// The same, and updates the readout by recursive least squares. Classes are coded -1 and 1.
  /// O(features²). Steps that the opening readout serves teach it nothing.
  void learn(std::span<const double> outputs);

  /// Steps through the rows of one sequence, and learns from each whose targets are all there.
  /// Returns each step's outputs from before it learnt.
  Matrix learn(const Table& inputs, const Table& targets);

  [[nodiscard]] std::vector<double> state() const;

  /// The model with the readout as it is now.
  [[nodiscard]] Model model() const;

 private:
  struct Parts;
  std::span<const double> advance();

  std::unique_ptr<Parts> parts_;
};

/// The reservoir's weights by name; docs/reservoirs.md lists them.
std::map<std::string, Matrix> reservoir_weights(const Model& model);

/// For a liquid on one sequence: the neuron and the time in ms of each spike, a row each.
Matrix spike_times(const Model& model, const Table& inputs);

/// Measures of the recurrent matrix W of tanh units. They say nothing about a free run.
struct EchoConditions {
  double spectral_radius = 0;
  double leaky_radius = 0;  ///< Of (1 − leak) · I + leak · W. Below 1 is necessary at zero input.
  double spectral_norm = 0;    ///< Below 1 is sufficient, as for the next two.
  double absolute_radius = 0;  ///< The spectral radius of W without its signs.
  double scaled_norm = 0;      ///< Buehner and Young's bound.
  std::string verdict;         ///< "guaranteed", "possible" or "unstable at rest".
};

struct Diagnostics {
  std::optional<EchoConditions> conditions;
  /// The steps in which the start is forgotten to five digits, if that happens within 5000.
  std::optional<Index> washout;
  /// The sum over the delays from 1 of the share of a random input that the states recall.
  std::optional<double> memory_capacity;
  std::vector<double> variance_shares;  ///< Of the states' principal components, falling.
  double effective_dimension = 0;       ///< 1 / Σ share².
  Matrix components;                    ///< The first ten directions, a row each.
};

/// The principal components are those of the states on the first rows of `inputs`, or without any
/// on random inputs.
Diagnostics diagnose(const Model& model, const Table& inputs = {}, const Table& teacher = {},
                     const Options& options = {}, const Monitor& monitor = {});

/// The variance shares, as an SVG picture.
std::string plot(const Diagnostics& diagnostics);

}  // namespace randlearn
