#include "model/sequences/run.h"

#include "core/fail.h"
#include "core/option_table.h"
#include "data/moments.h"
#include "data/targets.h"
#include "features/reservoir/liquid.h"
#include "features/reservoir/pooling.h"
#include "model/sequences/step_order.h"

namespace randlearn {
namespace {

void refuse_gpu(const Context& context) {
  if (context.on_gpu())
    fail<UsageError>("a reservoir runs on the CPU alone, so `device` must be cpu");
}

// One run of a model over some sequences.
class Runner {
 public:
  Runner(const ModelParts& model, const Table& inputs, const Start& start)
      : model_(model),
        recurrence_(recurrence_of(model)),
        order_(inputs, step_times(model, inputs)),
        inputs_(model.encoder, order_.sorted(inputs), false, start.teacher.rows()),
        teacher_(order_.sorted(start.teacher)),
        pieces_(whole_sequences(inputs_.groups().starts)) {
    if (start.state.rows() > 0 && start.state.rows() != std::ssize(pieces_)) {
      fail<UsageError>("there are {} states for {} sequences", start.state.rows(), pieces_.size());
    }
    for (Index i = 0; i < start.state.rows(); ++i) {
      check_state(recurrence_, start.state.row(i));
      pieces_[i].state = start.state.row(i).data();
    }
    runs_free_ = recurrence_.fed() > 0;
    if (start.teacher.cols() > 0) check_teacher();
  }

  [[nodiscard]] Index steps() const { return inputs_.table().rows(); }

  // With `states`, the outputs are computed only if they are fed back.
  Run run(Context& context, const std::optional<Sink>& states = {}) {
    refuse_gpu(context);
    const bool with_outputs = !states || recurrence_.fed() > 0;
    result_ = {Matrix(with_outputs ? steps() : 0, model_.outputs()),
               Matrix(std::ssize(pieces_), recurrence_.state_size())};
    for (Index overlap = runs_free_ ? 0 : recurrence_.overlap;; overlap = 0) {
      Sweep sweep(
          context, *recurrence_.reservoir, pieces_, [this](const Step& step) { feed(step); },
          overlap);
      if (states) sweep.write_to(*states, with_outputs);
      sweep.finish("running", [&](const Step& step, Index /*position*/) {
        if (with_outputs) read_out(step);
        if (step.row + 1 < pieces_[step.piece->id].end) return;
        double* state = result_.state.row(step.piece->id).data();
        step.engine->store(step.lane, state);
        feed_back(step.row, state + recurrence_.reservoir->state_size());
        state[recurrence_.state_size() - 1] =
            std::min(age_of(step) + 1, static_cast<double>(recurrence_.opening.steps));
      });
      if (sweep.agreed()) break;
    }
    if (states) {
      std::visit([&](auto values) { order_.restore(values); }, *states);
    } else {
      apply_floors(model_, view_of(result_.outputs));
      order_.restore(view_of(result_.outputs));
    }
    return std::move(result_);
  }

 private:
  void check_teacher() {
    const Table& teacher = teacher_;
    if (recurrence_.fed() == 0)
      fail<UsageError>("this model has no `feedback`, so it takes no true outputs");
    if (teacher.rows() != steps() || teacher.cols() != recurrence_.fed()) {
      fail<UsageError>(
          "the true outputs are {} x {}, but must be {} x {}; put NaN where the model is to run "
          "free",
          teacher.rows(), teacher.cols(), steps(), recurrence_.fed());
    }
    require_numeric_targets(teacher);
    ThreadPool serial(1);
    const std::vector<Moments> moments = column_moments(serial, teacher, {steps()});
    runs_free_ =
        std::ranges::any_of(moments, [](const Moments& one) { return one.missing_share > 0; });
  }

  [[nodiscard]] double taught(Index row, Index output) const {
    return teacher_.cols() > 0 ? teacher_[output].number(row) : NAN;
  }

  void feed_back(Index row, double* out) const {
    for (Index k = 0; k < recurrence_.fed(); ++k) {
      out[k] = recurrence_.feedback[k].encode(std::isnan(taught(row, k)) ? result_.outputs(row, k)
                                                                         : taught(row, k));
    }
  }

  void feed(const Step& step) const {
    inputs_.read(step.row, step.drives);
    double* fed = step.drives + inputs_.encoded().width();
    if (step.row > step.piece->begin || !step.piece->fresh) return feed_back(step.row - 1, fed);
    const double* state = step.piece->state;
    for (Index k = 0; k < recurrence_.fed(); ++k)
      fed[k] = state != nullptr ? state[recurrence_.reservoir->state_size() + k] : 0;
  }

  // The steps before this one.
  [[nodiscard]] double age_of(const Step& step) const {
    const Piece& whole = pieces_[step.piece->id];
    return static_cast<double>(step.row - whole.begin) +
           (whole.state != nullptr ? whole.state[recurrence_.state_size() - 1] : 0);
  }

  void read_out(const Step& step) {
    const bool opens = age_of(step) < static_cast<double>(recurrence_.opening.steps);
    for (Index k = 0; k < result_.outputs.cols(); ++k) {
      const double output =
          opens ? recurrence_.opening_output(k, step.outputs, step.drives)
                : recurrence_.activate(model_.intercepts[k] +
                                       recurrence_.sum(model_.members[0].coefficients.row(k),
                                                       step.outputs, step.drives));
      result_.outputs(step.row, k) = output;
      if (recurrence_.fed() > 0 && std::isnan(taught(step.row, k)) &&
          !recurrence_.feedback[k].holds(output)) {
        refuse_divergence(inputs_.table().place(step.row), recurrence_.feedback[k], output);
      }
      if (!std::isfinite(output))
        fail<DataError>("{}: the inputs are so large that the model overflows",
                        inputs_.table().place(step.row));
    }
  }

  const ModelParts& model_;
  const Recurrence& recurrence_;
  RowOrder order_;
  StepInputs inputs_;
  Table teacher_;
  std::vector<Piece> pieces_;
  bool runs_free_ = false;
  Run result_;
};

Array<double> pooled_states(Context& context, const ModelParts& model, const Table& table) {
  refuse_gpu(context);
  const Recurrence& recurrence = recurrence_of(model);
  const StepInputs inputs(model.encoder, oldest_first(model, {table}).inputs, recurrence.trees);
  std::vector<Index> all(inputs.groups().count());
  std::iota(all.begin(), all.end(), 0);
  const FitReport& report = model.info.report;
  return pool_states(
      context, *recurrence.reservoir, inputs.groups(), all,
      [&](Index row, double* out) { inputs.read(row, out); },
      Mapping(report.mapping, report.ordered), report.washout.value_or(0));
}

}  // namespace

const Recurrence& recurrence_of(const ModelParts& model, bool per_step) {
  const auto* recurrence = model.map_as<Recurrence>();
  if (recurrence == nullptr)
    fail<UsageError>("a model of the `method` {} has no reservoir",
                     method_kind(model.info.options).name);
  if (per_step && model.info.per_sequence) {
    fail<UsageError>("this model has one output for each {}, not one at each step",
                     recurrence->trees ? "tree" : "sequence");
  }
  return *recurrence;
}

void check_state(const Recurrence& recurrence, std::span<const double> state) {
  if (std::ssize(state) != recurrence.state_size()) {
    fail<UsageError>("the state has {} values, but this model's has {}", state.size(),
                     recurrence.state_size());
  }
  const auto bad = std::ranges::find_if(state, [](double value) { return !std::isfinite(value); });
  if (bad != state.end())
    fail<DataError>("value {} of the state is not finite", bad - state.begin());
  if (state.back() < 0)
    fail<DataError>("the last value of a state counts steps, so it cannot be {}", state.back());
}

void refuse_divergence(const std::string& place, const FeedbackCode& code, double output) {
  fail<DataError>(
      "{}: the free run diverges; its output is {:.4g}, and the bounds are {:.4g} and {:.4g}. Give "
      "true outputs for the first steps, or fit with more `alpha`, `noise` or `horizon`",
      place, output, code.low, code.high);
}

Run run(const Model& model, const Table& inputs, const Start& start, const Options& options,
        const Monitor& monitor) {
  recurrence_of(state_of(model), true);
  Context context(options, monitor);
  return Runner(state_of(model), inputs, start).run(context);
}

Matrix run_states(const Model& model, const Table& inputs,
                  std::variant<std::span<float>, std::span<double>> out, const Start& start,
                  const Options& options, const Monitor& monitor) {
  Runner runner(state_of(model), inputs, start);
  Context context(options, monitor);
  const Index units = model.info().neurons;
  const auto fill = [&]<class T>(std::span<T> values) {
    if (std::ssize(values) != runner.steps() * units)
      fail<UsageError>("the output must hold {} x {} values", runner.steps(), units);
    return runner.run(context, View<T>{values.data(), runner.steps(), units, units}).state;
  };
  return std::visit(fill, out);
}

Matrix Recurrence::outputs(Context& context, const ModelParts& model, const Table& inputs) const {
  if (pools == 0) return Runner(model, inputs, {}).run(context).outputs;
  const Array<double> pooled = pooled_states(context, model, inputs);
  Matrix result(pooled.rows, model.outputs());
  for (Index i = 0; i < pooled.rows; ++i) {
    for (Index k = 0; k < result.cols(); ++k)
      result(i, k) = model.intercepts[k] +
                     dot(model.members[0].coefficients.row(k).data(), pooled.row(i), pooled.cols);
  }
  return result;
}

Matrix Recurrence::features(Context& context, const ModelParts& model, const Table& inputs) const {
  if (trees) return matrix_of(pooled_states(context, model, inputs));
  Runner runner(model, inputs, {});
  Matrix states(runner.steps(), neurons());
  runner.run(context, view_of(states));
  return states;
}

Matrix spike_times(const Model& model, const Table& inputs) {
  const auto* liquid = dynamic_cast<const Liquid*>(recurrence_of(state_of(model)).reservoir.get());
  if (liquid == nullptr) fail<UsageError>("only a liquid of integrate-and-fire neurons has spikes");
  const StepInputs steps(state_of(model).encoder, oldest_first(state_of(model), {inputs}).inputs,
                         false);
  if (steps.groups().count() != 1)
    fail<UsageError>("spikes are recorded for one sequence, not {}", steps.groups().count());
  std::vector<double> spikes;
  const std::unique_ptr<Engine> engine = liquid->start_recording(&spikes);
  const Array<double> drives(1, liquid->drives());
  for (Index row = 0; row < steps.table().rows(); ++row) {
    steps.read(row, drives.data);
    engine->advance(drives, false);
  }
  return matrix_of(View<double>{spikes.data(), std::ssize(spikes) / 2, 2, 2});
}

}  // namespace randlearn
