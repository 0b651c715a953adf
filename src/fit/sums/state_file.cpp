#include "fit/sums/state_file.h"

#include "core/tensor_checks.h"
#include "data/cases.h"
#include "data/sparse.h"
#include "model/map_kinds.h"
#include "model/model_file.h"
#include "model/model_json.h"
#include "model/sequences/recurrence.h"
#include "readout/loss_rows.h"

namespace randlearn {

inline auto enum_names(Rung /*tag*/) { return std::array{"int8", "float32", "float64", "factor"}; }

inline auto enum_names(Job::Kind /*tag*/) {
  return std::array{"reduce", "multiply", "score", "slope", "pull"};
}

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, low, high)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Survey, rows, usable, weight, untargeted,
                                                first_untargeted, sequences, origin, latest,
                                                sequence_column, has_classes, named_classes,
                                                class_totals, kinds, ranges, target_ranges)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(TargetCode, labels, label_type, factors, means,
                                                scales, repeats)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlannedMap, magnitude, rung, plasticity_mean)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, targets, maps, unit)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Job, kind, map, rung)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Pass, jobs, unit, now, outliers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, rows, weight)

namespace {

using Json = nlohmann::json;

constexpr const char* kFields = "fields";
constexpr const char* kLearner = "learner.";
constexpr Index kMostCounted = Index{1} << 53;

Json parsed_field(const Safetensors& file, const std::string& name) {
  return Json::parse(file.metadata.at(name));
}

std::string numbered(const std::string& prefix, std::size_t number) {
  return fmt::format("{}{}.", prefix, number);
}

bool is_saved_count(Index count) { return count >= 0 && count < kMostCounted; }

void write_matrices(Safetensors& file, const std::string& prefix, const std::vector<Matrix>& all) {
  for (std::size_t i = 0; i < all.size(); ++i) file.tensors[prefix + std::to_string(i)] = all[i];
}

std::vector<Matrix> read_matrices(const Safetensors& file, const std::string& prefix) {
  std::vector<Matrix> all;
  while (file.tensors.contains(prefix + std::to_string(all.size())))
    all.push_back(file.tensors.at(prefix + std::to_string(all.size())));
  return all;
}

// A row for each entry: its row, its column and its value.
Matrix sparse_entries(const SparseLayout& layout, Index rows) {
  std::vector<double> entries;
  for (Index row = 0; row < rows; ++row) {
    layout.for_entries(row, [&](std::int32_t col, double value) {
      entries.insert(entries.end(), {static_cast<double>(row), static_cast<double>(col), value});
    });
  }
  return matrix_of(View<double>{entries.data(), std::ssize(entries) / 3, 3, 3});
}

std::vector<Column> read_sparse(const Matrix& entries, Index rows,
                                const std::vector<std::string>& names) {
  SparseStore store{std::ssize(names)};
  for (Index at = 0; at < entries.rows(); ++at) {
    while (store.rows() < position_below(entries(at, 0), rows)) store.end_row();
    store.add(position_below(entries(at, 1), store.cols), entries(at, 2));
  }
  while (store.rows() < rows) store.end_row();
  return std::move(store).into_columns(names);
}

Column read_dense(const Json& form, std::string name, std::span<const double> values) {
  if (!form.contains("levels"))
    return Column::numbers(std::move(name), {values.begin(), values.end()});
  std::vector<std::string> levels = form.at("levels");
  std::vector<std::int32_t> codes;
  codes.reserve(values.size());
  for (const double value : values)
    codes.push_back(position_below(value + 1, std::ssize(levels) + 1) - 1);
  return Column::categories(std::move(name), std::move(codes), std::move(levels), form.at("type"));
}

void write_series(Safetensors& file, const std::string& prefix, const Column& column) {
  Matrix& ends = file.tensors[prefix + "ends"] = Matrix(1, column.rows());
  Index end = 0;
  for (Index row = 0; row < column.rows(); ++row)
    ends(0, row) = static_cast<double>(end += std::ssize(column.steps(row)));
  double* next = (file.tensors[prefix + "values"] = Matrix(1, end)).data();
  for (Index row = 0; row < column.rows(); ++row)
    next = std::ranges::copy(column.steps(row), next).out;
}

Column read_series(const Safetensors& file, const std::string& prefix, std::string name) {
  SeriesCells cells{file.values(prefix + "values")};
  for (const double end : file.values(prefix + "ends"))
    cells.starts.push_back(position_below(end, std::ssize(cells.values) + 1));
  return std::move(cells).finish(std::move(name));
}

// All of a table but its groups.
void write_table(Safetensors& file, const std::string& prefix, const Table& table) {
  if (table.cols() == 0) return;
  Json json = {{"source", table.source()}, {"names", table.names()}};
  // 0 for a row without a line.
  Matrix& lines = file.tensors[prefix + "lines"] = Matrix(1, table.rows());
  std::copy(table.lines().begin(), table.lines().end(), lines.data());
  if (const auto layout = SparseLayout::of(table.columns())) {
    file.tensors[prefix + "entries"] = sparse_entries(*layout, table.rows());
  } else {
    Matrix& values = file.tensors[prefix + "columns"] = Matrix(table.cols(), table.rows());
    for (Index col = 0; col < table.cols(); ++col) {
      const Column& column = table[col];
      Json form = {{"reading", column.reading()}, {"notation", column.notation()}};
      if (column.is_categorical())
        form.update({{"levels", column.levels()}, {"type", column.label_type()}});
      if (column.is_series()) write_series(file, numbered(prefix + "series.", col), column);
      json["forms"].push_back(std::move(form));
      for (Index row = 0; row < table.rows(); ++row)
        values.row(col)[row] = column.is_categorical() ? column.code(row) : column.number(row);
    }
  }
  file.metadata[prefix + "table"] = json_text(json);
}

Table read_saved_table(const Safetensors& file, const std::string& prefix) {
  if (!file.metadata.contains(prefix + "table")) return {};
  const Json json = Json::parse(file.metadata.at(prefix + "table"));
  const std::vector<std::string> names = json.at("names");
  std::vector<Index> lines;
  const Matrix& numbers = file.tensors.at(prefix + "lines");
  require_agreement(numbers.rows() == 1, "a table and its lines");
  for (const double line : numbers.row(0))
    lines.push_back(line >= 1 && line < 0x1p53 ? std::lround(line) : 0);
  const Index rows = std::ssize(lines);
  if (rows > 0 && lines[0] == 0) lines.clear();
  std::vector<Column> columns;
  if (file.tensors.contains(prefix + "entries")) {
    columns = read_sparse(tensor_of(file.tensors, prefix + "entries", 3), rows, names);
  } else {
    const Matrix& values = tensor_of(file.tensors, prefix + "columns", rows);
    require_agreement(values.rows() == std::ssize(names), "a table and its names");
    for (Index col = 0; col < values.rows(); ++col) {
      if (const std::string start = numbered(prefix + "series.", col);
          file.tensors.contains(start + "values")) {
        columns.push_back(read_series(file, start, names[col]));
        continue;
      }
      const Json& form = json.at("forms").at(col);
      columns.push_back(read_dense(form, names[col], values.row(col))
                            .read_as(form.at("reading"))
                            .written_as(form.value("notation", Notation())));
    }
  }
  return Table(std::move(columns), json.at("source"), std::move(lines));
}

void write_sample(Safetensors& file, const std::string& prefix, RowSample sample) {
  sample.settle();
  const Dataset data = sample.rows();
  write_table(file, prefix + "inputs.", data.inputs);
  write_table(file, prefix + "targets.", data.targets);
  write_table(file, prefix + "weights.", data.weights);
  write_table(file, prefix + "exposure.", data.exposure);
  file.metadata[prefix + "capacity"] = std::to_string(sample.capacity());
  Matrix& marks = file.tensors[prefix + "marks"] = Matrix(sample.size(), 3);
  for (Index i = 0; i < marks.rows(); ++i) {
    const RowSample::Mark& mark = sample.marks()[i];
    set_row(marks, i, mark.key, mark.position, mark.origin);
  }
}

RowSample read_sample(const Safetensors& file, const std::string& prefix) {
  Dataset data{read_saved_table(file, prefix + "inputs."),
               read_saved_table(file, prefix + "targets."),
               read_saved_table(file, prefix + "weights."),
               {},
               read_saved_table(file, prefix + "exposure.")};
  const Matrix& values = tensor_of(file.tensors, prefix + "marks", 3);
  const Index capacity = parsed_field(file, prefix + "capacity");
  const auto fits = [&](const Table& table) {
    return table.cols() == 0 || table.rows() == values.rows();
  };
  require_agreement(is_saved_count(capacity) && values.rows() <= capacity && fits(data.inputs) &&
                        data.targets.rows() == values.rows() && fits(data.weights) &&
                        data.weights.cols() <= 1 && fits(data.exposure) &&
                        data.exposure.cols() <= 1,
                    "the parts of the sample");
  std::vector<RowSample::Mark> marks;
  for (Index i = 0; i < values.rows(); ++i) {
    const auto is_position = [](double value) { return value >= 0 && value < kMostCounted; };
    require_agreement(
        std::isfinite(values(i, 0)) && is_position(values(i, 1)) && is_position(values(i, 2)),
        "the sample and its rows");
    marks.push_back({values(i, 0), std::lround(values(i, 1)), std::lround(values(i, 2))});
  }
  return {capacity, std::move(data), std::move(marks)};
}

void check_plan(const Plan& plan) {
  const TargetCode& code = plan.targets;
  const Index classes = std::ssize(code.labels);
  Index outputs = classes == 2 ? 1 : classes;
  if (classes == 0) outputs = std::max(std::ssize(plan.model.info.targets), code.repeats);
  require_agreement(outputs > 0 && code.repeats == plan.method->targets.repeats &&
                        code.outputs() == outputs && std::ssize(code.scales) == outputs &&
                        (classes > 0) == (plan.model.info.task == Task::classification),
                    "the plan and its targets");
  require_agreement(plan.maps.size() == plan.method->summing()->maps() && plan.unit > 0,
                    "the plan and its options");
  for (const PlannedMap& map : plan.maps) {
    const Index features = map.map ? map.map->width() : plan.model.members[0].map->width();
    require_agreement(std::ssize(map.shift) == features &&
                          (map.basis.rows() == 0 || (map.basis.cols() == features && map.map)),
                      "the plan and its features");
  }
}

}  // namespace

void write_state(Safetensors& file, const std::string& prefix, const Survey& survey) {
  file.metadata[prefix + kFields] = json_text(survey);
  write_table(file, prefix + "classes.", survey.classes);
  write_sample(file, prefix + "sample.", survey.sample);
}

Survey read_survey(const Safetensors& file, const std::string& prefix) {
  Survey survey = parsed_field(file, prefix + kFields);
  survey.classes = read_saved_table(file, prefix + "classes.");
  survey.sample = read_sample(file, prefix + "sample.");
  const bool classes_agree =
      survey.classes.cols() == 0
          ? survey.class_totals.empty() && !(survey.has_classes && survey.rows > 0)
          : survey.classes[0].is_categorical() && survey.classes.cols() == 1 &&
                survey.classes[0].levels().size() == survey.class_totals.size() &&
                survey.classes.rows() == std::ssize(survey.class_totals);
  require_agreement(classes_agree && is_saved_count(survey.rows) && is_saved_count(survey.usable) &&
                        is_saved_count(survey.untargeted) && is_saved_count(survey.sequences) &&
                        is_saved_count(survey.origin),
                    "the counts of rows and classes");
  return survey;
}

void write_state(Safetensors& file, const std::string& prefix, const Plan& plan) {
  file.metadata[prefix + kFields] = json_text(plan);
  if (!plan.model.members.empty()) {
    write_parts(file, prefix, plan.model);
  } else {
    file.metadata[prefix + "info"] = json_text(plan.model.info);
    file.metadata[prefix + "encoder"] = json_text(plan.model.encoder);
  }
  for (std::size_t m = 0; m < plan.maps.size(); ++m) {
    const PlannedMap& map = plan.maps[m];
    const std::string start = numbered(prefix + "maps.", m);
    if (map.map) write_map(file, start, *map.map);
    file.tensors[start + "basis"] = map.basis;
    file.tensors[start + "shift"] = matrix_of(view_of(map.shift));
  }
}

Plan read_plan(const Safetensors& file, const std::string& prefix, const Options& options) {
  Plan plan = parsed_field(file, prefix + kFields);
  plan.method = method_of(options);
  require_agreement(why_not_summed(*plan.method).empty(), "the plan and its method");
  if (plan.method->takes != Takes::rows || plan.maps.empty()) {
    plan.model = read_parts(file, prefix, options);
    require_agreement(plan.maps.empty() ? plan.model.only() == nullptr
                                        : plan.model.map_as<Recurrence>() != nullptr,
                      "the plan and its method");
  } else {
    plan.model = {.info = parsed_field(file, prefix + "info"),
                  .encoder = parsed_field(file, prefix + "encoder")};
    plan.model.info.options = options;
    check_encoder(plan.model.encoder);
  }
  for (std::size_t m = 0; m < plan.maps.size(); ++m) {
    PlannedMap& map = plan.maps[m];
    const std::string start = numbered(prefix + "maps.", m);
    if (plan.model.members.empty()) {
      map.map = std::dynamic_pointer_cast<const RowMap>(
          read_map({file, start, plan.model.encoder, plan.model.info, plan.targets.outputs()}));
      require_agreement(map.map != nullptr, "the plan and its features");
    }
    map.basis = file.tensors.at(start + "basis");
    map.shift = file.values(start + "shift");
  }
  check_plan(plan);
  return plan;
}

void write_state(Safetensors& file, const std::string& prefix, const Pass& pass) {
  file.metadata[prefix + kFields] = json_text(pass);
  for (std::size_t j = 0; j < pass.jobs.size(); ++j)
    write_matrices(file, numbered(prefix + "given.", j), pass.jobs[j].given);
}

Pass read_pass(const Safetensors& file, const std::string& prefix) {
  Pass pass = parsed_field(file, prefix + kFields);
  for (std::size_t j = 0; j < pass.jobs.size(); ++j)
    pass.jobs[j].given = read_matrices(file, numbered(prefix + "given.", j));
  return pass;
}

void write_state(Safetensors& file, const std::string& prefix, const Tally& tally) {
  file.metadata[prefix + kFields] = json_text(tally);
  write_matrices(file, prefix + "sums.", tally.sums);
  write_sample(file, prefix + "outliers.", tally.outliers);
  file.tensors[prefix + "carry"] = matrix_of(view_of(tally.carry));
}

Tally read_tally(const Safetensors& file, const std::string& prefix) {
  Tally tally = parsed_field(file, prefix + kFields);
  tally.sums = read_matrices(file, prefix + "sums.");
  tally.outliers = read_sample(file, prefix + "outliers.");
  tally.carry = file.values(prefix + "carry");
  return tally;
}

void check_tally(const Plan& plan, const Pass& pass, const Tally& tally) {
  bool agrees =
      is_saved_count(tally.rows) && tally.sums.size() == (tally.rows > 0 ? pass.jobs.size() : 0);
  for (std::size_t j = 0; agrees && j < tally.sums.size(); ++j) {
    const Job& job = pass.jobs[j];
    const Index cols = job.kind == Job::Kind::pull ? 0 : plan.cols(plan.maps.at(job.map));
    std::pair<Index, Index> shape(cols, cols);
    if (job.kind == Job::Kind::pull)
      shape = {plan.targets.outputs(), plan.model.members.at(job.map).map->width()};
    if (job.kind == Job::Kind::multiply)
      shape = {plan.targets.outputs(), cols - plan.targets.outputs() + 1};
    if (job.kind == Job::Kind::score) shape = {1, job.given.at(2).rows()};
    if (job.kind == Job::Kind::slope)
      shape = {plan.targets.outputs(), cols - plan.targets.outputs() + Slope::kExtra};
    agrees = shape == std::pair(tally.sums[j].rows(), tally.sums[j].cols());
  }
  const auto* recurrence = plan.model.map_as<Recurrence>();
  require_agreement(
      agrees && (tally.carry.empty() ||
                 (recurrence != nullptr && std::ssize(tally.carry) == recurrence->state_size() &&
                  tally.carry.back() >= 0 && tally.carry.back() < kMostCounted)),
      "the sums and their plan");
}

void write_state(Safetensors& file, const std::string& prefix, const Learning& learning) {
  file.metadata[prefix + kFields] = "{}";
  write_state(file, prefix + "survey.", learning.survey);
  if (!learning.plan) return;
  write_state(file, prefix + "plan.", *learning.plan);
  write_state(file, prefix + "pass.", learning.sums.pass);
  write_state(file, prefix + "tally.", learning.sums.tally);
}

Learning read_learning(const Safetensors& file, const std::string& prefix, const Options& options) {
  Learning learning{method_of(options), read_survey(file, prefix + "survey.")};
  require_agreement(why_not_summed(*learning.method).empty() && !learning.method->anytime,
                    "the sums and their method");
  if (!has_state(file, prefix + "plan.")) return learning;
  learning.plan = std::make_shared<const Plan>(read_plan(file, prefix + "plan.", options));
  learning.sums = {read_pass(file, prefix + "pass."), read_tally(file, prefix + "tally.")};
  const std::vector<Job>& jobs = learning.sums.pass.jobs;
  bool agrees = jobs.size() == learning.plan->maps.size() && learning.sums.pass.unit > 0;
  for (Index j = 0; j < std::ssize(jobs); ++j)
    agrees = agrees && jobs[j].map == j && jobs[j].kind == Job::Kind::reduce;
  require_agreement(agrees, "the sums and their plan");
  check_tally(*learning.plan, learning.sums.pass, learning.sums.tally);
  return learning;
}

bool has_state(const Safetensors& file, const std::string& prefix) {
  return file.metadata.contains(prefix + kFields);
}

std::string encode_learning(const Learning& learning, const ModelParts* model) {
  Safetensors file;
  write_state(file, kLearner, learning);
  if (model == nullptr) return seal(std::move(file), learning.method->given, FileKind::learner);
  write_parts(file, "", *model);
  return seal(std::move(file), model->info.options);
}

Learning decode_learning(const SavedFile& saved) {
  Learning learning;
  saved.read(saved.kind(), [&](const Safetensors& file, const Options& options) {
    if (!has_state(file, kLearner))
      fail<DataError>("this file was saved without the sums that further training needs");
    learning = read_learning(file, kLearner, options);
  });
  return learning;
}

bool holds_learning(const SavedFile& saved) { return has_state(saved.content(), kLearner); }

}  // namespace randlearn
