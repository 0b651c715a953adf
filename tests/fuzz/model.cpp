// The checksum is put right, so that altered files get past it, and whatever loads is used.

#include "fit/sums/state_file.h"
#include "fuzz.h"
#include "randlearn/randlearn.h"

namespace randlearn::fuzz {
namespace {

constexpr Index kRows = 4;

Table rows_for(const ModelInfo& info) {
  std::vector<Column> columns;
  for (const InputInfo& input : info.inputs) {
    const Column numbers = Column::numbers(input.name, {0, 1, -2, 3});
    columns.push_back(input.date ? numbers.read_as(Reading::seconds) : numbers);
    if (input.series)
      columns.back() = Column::series(input.name, std::vector<double>(50, 1), {0, 1, 3, 20, 50});
  }
  Table table(std::move(columns));
  if (info.options["method"] != OptionValue("tree-esn")) return table;
  return table.with_groups({.starts = {0, kRows}, .parents = {-1, 0, 0, 1}});
}

// An altered count of neurons or members would be a long fit rather than a fault.
void go_on(Learning learning) {
  if (!learning.plan) return;
  ModelInfo info = learning.plan->model.info;
  info.inputs = describe_inputs(learning.plan->model.encoder);
  FitSession session({{"n_jobs", 1}}, {});
  const Table targets({Column::numbers("", {0, 1, 0, 1})});
  learning.add(session.context, {{rows_for(info), targets}, learning.survey.rows, true});
  static_cast<void>(learning.solve(session.context));
}

void use(const Forecaster& forecaster) {
  const Table keys = forecaster.next_rows(kRows, true);
  std::vector<Column> columns = keys.columns();
  const auto add = [&](const std::vector<std::string>& names) {
    for (const std::string& name : names)
      columns.push_back(Column::numbers(name, std::vector<double>(keys.rows(), 1)));
  };
  const ForecasterInfo& info = forecaster.info();
  add(info.known_ahead);
  const Table future = info.known_ahead.empty() ? Table() : Table(columns);
  static_cast<void>(forecaster.plot(forecaster.forecast(kRows, 0.9, future)));
  static_cast<void>(forecaster.backtest());
  for (const auto* names : {&info.channels, &info.past_inputs, &info.fixed_inputs}) add(*names);
  static_cast<void>(forecaster.update(Table(std::move(columns))));
}

}  // namespace

void try_bytes(std::string_view bytes) {
  Safetensors file = Safetensors::from_bytes(bytes);
  file.metadata.erase("checksum");
  file.metadata.emplace("checksum", file.checksum());
  const std::string sealed = file.to_bytes();
  const SavedFile saved(sealed, "model");
  const Options serial{{"n_jobs", 1}};
  const FileKind kind = saved.kind();
  if (holds_learning(saved)) {
    go_on(decode_learning(saved));
  } else if (kind == FileKind::model) {
    const Model model = Model::from_bytes(sealed);
    const Table rows = rows_for(model.info());
    if (model.info().report.recipe.empty()) static_cast<void>(model.features(rows, serial));
    static_cast<void>(model.probabilities(model.predict(rows, serial)));
  } else if (kind == FileKind::forecaster) {
    use(Forecaster::from_bytes(sealed));
  } else if (const Projection map = Projection::from_bytes(sealed); map.info().inputs < 1000) {
    static_cast<void>(map.transform(rows_of(Matrix(kRows, map.info().inputs)), serial));
  }
}

}  // namespace randlearn::fuzz
