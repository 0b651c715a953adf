#pragma once

#include "convert.h"
#include "core/clock.h"
#include "core/text.h"
#include "data/typing.h"
#include "data/values.h"
#include "randlearn/cases.h"
#include "randlearn/error.h"
#include "randlearn/fit.h"

namespace randlearn::python {

/// Columns for a table, with the arrays that they borrow.
class Columns {
 public:
  template <class T>
  using Flat = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  using Codes = Flat<std::int32_t>;

  Columns() = default;
  explicit Columns(const Table& table) : columns_(table.columns()) {
    if (table.groups() != nullptr) groups_ = *table.groups();
  }

  template <class T>
  void add_numbers(const nb::ndarray<const T, nb::ndim<2>, nb::device::cpu>& array,
                   const std::vector<std::string>& names) {
    for (Index col = 0; col < static_cast<Index>(array.shape(1)); ++col) {
      columns_.push_back(Column::view(names.empty() ? "" : names.at(col),
                                      array.data() + col * array.stride(1),
                                      static_cast<Index>(array.shape(0)), array.stride(0)));
    }
    borrowed_.emplace_back(array);
  }

  template <class T>
  void add_sparse(const Flat<T>& values, const Codes& columns, const Flat<std::int64_t>& starts,
                  Index cols) {
    const auto entries = static_cast<Index>(std::min(values.size(), columns.size()));
    const auto rows = static_cast<Index>(starts.size()) - 1;
    if (rows < 0 || starts(rows) > entries)
      throw DataError("the parts of the sparse matrix do not agree");
    columns_ =
        Table::sparse(SparseRows<T>{values.data(), columns.data(), starts.data(), rows, cols})
            .columns();
  }

  void add_categories(std::string name, const Codes& codes, std::vector<std::string> levels,
                      LabelType type) {
    columns_.push_back(Column::categories(
        std::move(name), {codes.data(), codes.data() + codes.size()}, std::move(levels), type));
  }

  /// Typed as the cells of a file are, or else as numbers. `decimal` is the mark that the column
  /// had in training, if any.
  void add_texts(const std::string& name, const Codes& codes, std::vector<std::string> levels,
                 bool numbers, const std::string& decimal) {
    const std::string column = name.empty() ? std::to_string(columns_.size()) : quote(name);
    const auto place = [&](Index row) {
      return (row < 0 ? "" : "row " + std::to_string(row) + ", ") + "column " + column;
    };
    const MissingValues missing;
    add_categories(name, codes, std::move(levels), LabelType::text);
    TypingRules rules{missing, numbers ? Wanted::numbers : Wanted::anything};
    rules.ways_out = {"replace it with NaN", "replace them with NaN",
                      "give the column a categorical type", "convert the column to numbers"};
    if (!decimal.empty()) rules.known_decimal = decimal[0];
    columns_.back() = typed(columns_.back(), rules, place, warnings_);
  }

  void add_series(const Flat<double>& values, const Flat<std::int64_t>& starts) {
    columns_.push_back(Column::series("", {values.data(), values.data() + values.size()},
                                      {starts.data(), starts.data() + starts.size()}));
  }

  [[nodiscard]] Columns as_cases() const { return Columns(cases_of_sequences(table())); }

  void read_as(Index col, Reading reading) { columns_.at(col) = columns_.at(col).read_as(reading); }

  /// For a column of seconds, which are then true instants.
  void set_zone(Index col, std::string zone) {
    columns_.at(col) = columns_.at(col).written_as({.zone = std::move(zone)});
  }

  [[nodiscard]] nb::list warnings() const { return to_python(warnings_); }

  void set_lengths(const std::vector<Index>& lengths) {
    groups_ = *Table(columns_).in_sequences(lengths).groups();
  }

  [[nodiscard]] const std::vector<Column>& all() const { return columns_; }

  /// When the work of gathering them began.
  [[nodiscard]] Clock::time_point made() const { return made_; }

  [[nodiscard]] Table table() const {
    return groups_ ? Table(columns_).with_groups(*groups_) : Table(columns_);
  }

 private:
  Clock::time_point made_ = Clock::now();
  std::vector<Column> columns_;
  std::optional<Groups> groups_;
  std::vector<std::string> warnings_;
  std::vector<nb::ndarray<nb::ro>> borrowed_;
};

struct Data {
  Columns inputs;
  Columns targets;
  Columns weights;
  Columns groups;
  Columns exposure;

  [[nodiscard]] Dataset dataset() const {
    return {inputs.table(), targets.table(), weights.table(), groups.table(), exposure.table()};
  }
};

}  // namespace randlearn::python
