#pragma once

#include "convert.h"

namespace randlearn::python {

/// Columns for a table, with the arrays that they borrow.
class Columns {
 public:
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

  void add_categories(std::string name,
                      const nb::ndarray<const std::int32_t, nb::ndim<1>, nb::c_contig>& codes,
                      std::vector<std::string> levels, LabelType type) {
    columns_.push_back(Column::categories(
        std::move(name), {codes.data(), codes.data() + codes.size()}, std::move(levels), type));
  }

  void set_lengths(const std::vector<Index>& lengths) {
    groups_ = *Table(columns_).in_sequences(lengths).groups();
  }

  [[nodiscard]] Table table() const {
    return groups_ ? Table(columns_).with_groups(*groups_) : Table(columns_);
  }

 private:
  std::vector<Column> columns_;
  std::optional<Groups> groups_;
  std::vector<nb::ndarray<nb::ro>> borrowed_;
};

}  // namespace randlearn::python
