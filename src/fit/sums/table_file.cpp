#include "fit/sums/table_file.h"

#include "core/tensor_checks.h"
#include "data/sparse.h"
#include "model/envelope.h"
#include "model/model_json.h"

namespace randlearn {
namespace {

using Json = nlohmann::json;

// A row for each entry: its row, its column and its value.
Matrix entries_of(const SparseLayout& layout, Index rows) {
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

}  // namespace

void write_table(Safetensors& file, const std::string& prefix, const Table& table) {
  if (table.cols() == 0) return;
  Json json = {{"source", table.source()}, {"names", table.names()}};
  // 0 for a row without a line.
  Matrix& lines = file.tensors[prefix + "lines"] = Matrix(1, table.rows());
  std::copy(table.lines().begin(), table.lines().end(), lines.data());
  if (const auto layout = SparseLayout::of(table.columns())) {
    file.tensors[prefix + "entries"] = entries_of(*layout, table.rows());
  } else {
    Matrix& values = file.tensors[prefix + "columns"] = Matrix(table.cols(), table.rows());
    for (Index col = 0; col < table.cols(); ++col) {
      const Column& column = table[col];
      Json form = {{"reading", column.reading()}, {"notation", column.notation()}};
      if (column.is_categorical())
        form.update({{"levels", column.levels()}, {"type", column.label_type()}});
      json["forms"].push_back(std::move(form));
      for (Index row = 0; row < table.rows(); ++row)
        values.row(col)[row] = column.is_categorical() ? column.code(row) : column.number(row);
    }
  }
  file.metadata[prefix + "table"] = json_text(json);
}

Table read_table(const Safetensors& file, const std::string& prefix) {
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
      const Json& form = json.at("forms").at(col);
      columns.push_back(read_dense(form, names[col], values.row(col))
                            .read_as(form.at("reading"))
                            .written_as(form.value("notation", Notation())));
    }
  }
  return Table(std::move(columns), json.at("source"), std::move(lines));
}

}  // namespace randlearn
