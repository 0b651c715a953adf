#pragma once

#include "backend/backend.h"
#include "core/clock.h"
#include "core/option_table.h"
#include "data/outcomes.h"
#include "model/model_state.h"
#include "randlearn/fit.h"

namespace randlearn {

class Summing;

enum class Takes { rows, sequences, trees };

/// What only some methods heed.
struct Circumstances {
  const ModelParts* start = nullptr;       ///< To grow from.
  Clock::time_point since = Clock::now();  ///< When the `time_budget` began.
  double share = 1;                        ///< Of that budget, which is for the model itself.
  Table groups = {};
};

/// Values by name, for the summary of a fit.
using Figure =
    std::variant<std::monostate, Index, double, std::string, std::map<std::string, double>>;
using Figures = std::vector<std::pair<std::string, Figure>>;

template <class T>
Figure figure_of(const std::optional<T>& value) {
  return value ? Figure(*value) : Figure();
}

/// A way to make a model. Its constructor reads its options, and says what it can do.
class Method : public Configured {
 public:
  using Configured::Configured;

  /// With all rows at hand.
  virtual ModelParts fit(Context& context, const Dataset& data,
                         const Circumstances& given) const = 0;

  /// How it learns from rows that pass by in blocks. Null if it needs them all at hand. The method
  /// must outlive the result.
  [[nodiscard]] virtual std::shared_ptr<const Summing> summing() const { return nullptr; }

  /// Its own part of the summary of a model that it made.
  [[nodiscard]] virtual Figures figures(const ModelInfo& /*info*/) const { return {}; }

  /// The same method, or with a `method` among the changes another.
  template <class Class = Method>
  [[nodiscard]] std::shared_ptr<const Class> with(const Options& changes) const {
    return std::dynamic_pointer_cast<const Class>(configure(changed(given, changes)));
  }

  template <class Class = Method>
  [[nodiscard]] std::shared_ptr<const Class> shared() const {
    return std::static_pointer_cast<const Class>(shared_from_this());
  }

  /// Unless it takes them.
  void refuse_groups() const;
  void refuse_sequences(const Table& inputs) const;

  [[nodiscard]] const std::string& name() const { return method_kind(given).name; }

  Takes takes = Takes::rows;
  bool takes_series = false;  ///< Whether each of its rows is a case, whose cells are series.
  bool takes_groups = false;
  bool grows = false;
  /// Whether it has a model to show at any time, and makes do with a sample if memory is short.
  bool anytime = false;
  bool in_time = false;  ///< Whether the last rows are the ones that it holds out.
  bool on_gpu = false;

  TargetRules targets;
  LossRules loss;
  std::optional<Index> sample_rows;
  double forgetting = 1;

 protected:
  /// The options of a method that has a `summing`.
  void read_summing(OptionReader& read);
  void read_sample_rows(OptionReader& read);
  void read_device(OptionReader& read);
};

using MethodPtr = std::shared_ptr<const Method>;

/// The door of every fit. Refuses a `method` that makes no model.
MethodPtr method_of(const Options& options);

/// The names of those with a readout that pass the test, with their options at the defaults.
Methods methods_that(const std::function<bool(const Method&)>& test);

/// Those for tables whose size is set by `n_neurons`.
Methods sized_methods();

/// The resources of a fit. While it lives, BLAS stays on one thread and a GPU keeps its memory.
struct FitSession {
  FitSession(const Options& machine, const Monitor& monitor);

  Context context;
  std::unique_ptr<Backend<float>> backend;
};

}  // namespace randlearn
