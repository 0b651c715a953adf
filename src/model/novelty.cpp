#include "model/novelty.h"

#include <zlib.h>

#include <algorithm>

#include "core/tensor_checks.h"
#include "data/row_times.h"
#include "data/values.h"
#include "model/envelope.h"

namespace randlearn {
namespace {

// An error that wanders grows in its square with the time, but is not trusted to for ever.
constexpr double kMostGrowth = 8;

std::vector<double> checksums_of(const Column& categories) {
  std::vector<double> sums;
  for (const std::string& level : categories.levels()) {
    const std::string name = plain_spelling(level);
    sums.push_back(
        static_cast<double>(crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size())));
  }
  return sums;
}

Novelty::Excess read_excess(const Safetensors& file, const std::string& name, Index outputs) {
  Novelty::Excess excess = file.values(name);
  require_agreement(std::ssize(excess) == outputs && std::ranges::min(excess) >= 0,
                    "the intervals and the targets");
  return excess;
}

}  // namespace

void Novelty::set_time(std::vector<Index> inputs, double last, double horizon, Excess excess) {
  time_inputs_ = std::move(inputs);
  last_ = last;
  horizon_ = horizon;
  later_ = std::move(excess);
}

void Novelty::set_entity(Index input, const Column& column, const RowSet& rows, Excess excess) {
  const Column names = column.to_categories();
  const std::vector<double> sums = checksums_of(names);
  for (Index i = 0; i < rows.count; ++i) {
    if (!names.is_missing(rows[i])) entities_.push_back(sums[names.code(rows[i])]);
  }
  entities_ = sorted_distinct(std::move(entities_));
  entity_input_ = input;
  unseen_ = std::move(excess);
}

std::shared_ptr<const Novelty> Novelty::read(const Safetensors& file, Index inputs, Index outputs) {
  auto novelty = std::make_shared<Novelty>();
  if (file.tensors.contains("later.excess")) {
    novelty->later_ = read_excess(file, "later.excess", outputs);
    const Matrix& listed = file.tensors.at("later.inputs");
    for (Index i = 0; i < listed.rows() * listed.cols(); ++i)
      novelty->time_inputs_.push_back(position_below(listed.data()[i], inputs));
    const Matrix& times = tensor_of(file.tensors, "later.times", 2);
    require_agreement(times.rows() == 1, "the intervals and the times");
    novelty->last_ = times(0, 0);
    novelty->horizon_ = times(0, 1);
    require_agreement(!novelty->time_inputs_.empty() && novelty->horizon_ > 0,
                      "the intervals and the times");
  }
  if (file.tensors.contains("entity.excess")) {
    novelty->unseen_ = read_excess(file, "entity.excess", outputs);
    novelty->entity_input_ = position_below(file.values("entity.input").at(0), inputs);
    novelty->entities_ = file.values("entity.checksums");
    std::sort(novelty->entities_.begin(), novelty->entities_.end());
  }
  return novelty->later_.empty() && novelty->unseen_.empty() ? nullptr : novelty;
}

void Novelty::write(Safetensors& file) const {
  const auto put = [&](const char* name, const std::vector<double>& values) {
    file.tensors[name] = matrix_of(view_of(values));
  };
  if (!later_.empty()) {
    put("later.excess", later_);
    put("later.inputs", {time_inputs_.begin(), time_inputs_.end()});
    put("later.times", {last_, horizon_});
  }
  if (!unseen_.empty()) {
    put("entity.excess", unseen_);
    put("entity.input", {static_cast<double>(entity_input_)});
    put("entity.checksums", entities_);
  }
}

Matrix Novelty::excess(const Encoder& encoder, const Table& table, Index outputs) const {
  Matrix result(table.rows(), outputs);
  if (!later_.empty()) {
    const std::vector<double> times = times_for(encoder, time_inputs_, table);
    for (Index row = 0; row < table.rows(); ++row) {
      const double ahead = times.empty() ? NAN : (times[row] - last_) / horizon_;
      if (ahead <= 0) continue;
      const double growth = std::isnan(ahead) ? 1 : std::clamp(2 * ahead, 1.0, kMostGrowth);
      add_multiple(growth, later_.data(), result.row(row).data(), outputs);
    }
  }
  if (unseen_.empty()) return result;
  const Index position = match_columns(encoder, table)[entity_input_];
  const Column names =
      position >= 0 ? table[position].to_categories()
                    : Column::categories("", std::vector<std::int32_t>(table.rows(), -1), {});
  const std::vector<double> sums = checksums_of(names);
  for (Index row = 0; row < table.rows(); ++row) {
    if (names.is_missing(row) ||
        !std::binary_search(entities_.begin(), entities_.end(), sums[names.code(row)]))
      add_multiple(1.0, unseen_.data(), result.row(row).data(), outputs);
  }
  return result;
}

std::vector<double> times_for(const Encoder& encoder, const std::vector<Index>& inputs,
                              const Table& table) {
  const std::vector<Index> positions = match_columns(encoder, table);
  std::vector<Column> columns;
  for (const Index input : inputs) {
    if (positions[input] < 0) return {};
    const Column values = numbers_for(encoder.columns[input], table, positions[input]);
    columns.push_back(
        Column::numbers(encoder.columns[input].name, numbers_in(values))
            .read_as(encoder.columns[input].dates ? Reading::seconds : Reading::as_is));
  }
  return combined_times(columns);
}

}  // namespace randlearn
