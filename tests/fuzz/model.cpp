// The checksum is put right, so that altered files get past it, and whatever loads is used.

#include "fuzz.h"
#include "models/envelope.h"
#include "randlearn/randlearn.h"

namespace randlearn::fuzz {
namespace {

constexpr Index kRows = 4;

Table rows_for(const ModelInfo& info) {
  std::vector<Column> columns;
  for (const InputInfo& input : info.inputs) {
    const Column numbers = Column::numbers(input.name, {0, 1, -2, 3});
    columns.push_back(input.date ? numbers.read_as(Reading::seconds) : numbers);
  }
  Table table(std::move(columns));
  if (info.options["method"] != OptionValue("tree-esn")) return table;
  return table.with_groups({.starts = {0, kRows}, .parents = {-1, 0, 0, 1}});
}

}  // namespace

void try_bytes(std::string_view bytes) {
  Safetensors file = Safetensors::from_bytes(bytes);
  file.metadata.erase("checksum");
  file.metadata.emplace("checksum", file.checksum());
  const std::string sealed = file.to_bytes();
  const Options serial{{"n_jobs", 1}};
  const FileKind kind = kind_of_file(sealed, "model");
  if (kind == FileKind::model) {
    const Model model = Model::from_bytes(sealed);
    const Table rows = rows_for(model.info());
    static_cast<void>(model.features(rows, serial));
    static_cast<void>(model.probabilities(model.predict(rows, serial)));
  } else if (kind == FileKind::forecaster) {
    const Forecaster forecaster = Forecaster::from_bytes(sealed);
    static_cast<void>(forecaster.plot(forecaster.forecast(kRows)));
  } else if (const Projection map = Projection::from_bytes(sealed); map.info().inputs < 1000) {
    static_cast<void>(map.transform(rows_of(Matrix(kRows, map.info().inputs)), serial));
  }
}

}  // namespace randlearn::fuzz
