#pragma once

#include <cmath>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "randlearn/matrix.h"
#include "randlearn/rows.h"

namespace randlearn {

/// What labels were before they became text, so that a loaded model can hand them back as such.
enum class LabelType { text, number, boolean };

/// What a fit may read into a column.
enum class Reading {
  as_is,      ///< Plain numbers or categories.
  automatic,  ///< It may also hold dates, or numbers that only count the rows.
  /// The same, with the order of the parts of any dates.
  day_first,
  month_first,
  year_first,
  seconds,  ///< Dates, as numbers of seconds since the start of 1970.
};

/// How a column's values were written. A model remembers it, to read new rows alike.
struct Notation {
  std::string unit = {};  ///< Such as "%" or "kg".
  char decimal = 0;       ///< The decimal mark, if the values were texts.
  /// For `Reading::seconds`: a name such as "Europe/Paris", or an offset such as "+01:00". With a
  /// zone the seconds are true instants, and without one they are what the local clock showed.
  std::string zone = {};
  bool vouched = false;  ///< Whether the user has said that the numbers mean what they say.

  bool operator==(const Notation&) const = default;
};

struct SparseStore;

/// An immutable column of numbers, categories or series. Copies share their values.
class Column {
 public:
  /// NaN marks a missing value.
  static Column numbers(std::string name, std::vector<double> values);

  /// Borrows `values[0], values[stride], ...`, which must outlive the column.
  static Column view(std::string name, const double* values, Index rows, Index stride = 1);
  static Column view(std::string name, const float* values, Index rows, Index stride = 1);

  /// Each code is a position in `levels`, or -1 for a missing value.
  static Column categories(std::string name, std::vector<std::int32_t> codes,
                           std::vector<std::string> levels, LabelType type = LabelType::text);

  /// Row i has the `values` from `starts[i]` up to `starts[i + 1]`. NaN marks a gap, and at the end
  /// of a series stands for no step at all.
  static Column series(std::string name, std::vector<double> values, std::vector<Index> starts);

  /// Empty for a column that is known by its position alone.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] bool is_categorical() const { return categories_ != nullptr; }

  [[nodiscard]] bool is_series() const { return series_ != nullptr; }

  /// For a column of series.
  [[nodiscard]] std::span<const double> steps(Index row) const {
    return std::span(series_->values).subspan(series_->starts[row], series_->lengths[row]);
  }

  /// For a column of numbers. Of a series, it is the mean.
  [[nodiscard]] double number(Index row) const {
    if (doubles_ != nullptr) return doubles_[row * stride_];
    return floats_ != nullptr ? floats_[row * stride_] : sparse_number(row);
  }

  /// For a column of categories.
  [[nodiscard]] std::int32_t code(Index row) const { return categories_->codes[row]; }
  [[nodiscard]] const std::vector<std::string>& levels() const { return categories_->levels; }
  [[nodiscard]] LabelType label_type() const { return categories_->type; }

  [[nodiscard]] bool is_missing(Index row) const {
    return is_categorical() ? code(row) < 0 : std::isnan(number(row));
  }

  /// The same values as categories. Numbers become levels in rising order.
  [[nodiscard]] Column to_categories() const;

  /// `as_is`, unless the column came from a file or from `read_as`.
  [[nodiscard]] Reading reading() const { return reading_; }
  [[nodiscard]] Column read_as(Reading reading) const;

  [[nodiscard]] const Notation& notation() const;
  [[nodiscard]] Column written_as(Notation notation) const;

 private:
  friend struct SparseStore;
  friend class SparseLayout;

  struct Categories {
    std::vector<std::int32_t> codes;
    std::vector<std::string> levels;
    LabelType type;
  };

  struct Series {
    std::vector<double> values;
    std::vector<Index> starts;
    std::vector<Index> lengths;
  };

  Column(std::string name, Index rows) : name_(std::move(name)), rows_(rows) {}

  [[nodiscard]] double sparse_number(Index row) const;

  std::string name_;
  Index rows_;
  Reading reading_ = Reading::as_is;
  Index stride_ = 1;
  const double* doubles_ = nullptr;
  const float* floats_ = nullptr;
  std::shared_ptr<const std::vector<double>> owned_;
  std::shared_ptr<const Categories> categories_;
  std::shared_ptr<const Series> series_;
  std::shared_ptr<const Notation> notation_;
  std::shared_ptr<const SparseStore> sparse_;
  std::int32_t sparse_place_ = 0;
};

/// How the rows of a table form sequences, with a row for each step, or trees, with one for each
/// node.
struct Groups {
  std::vector<Index> starts;  ///< The first row of each, and then the number of rows.
  /// For trees: each node's parent, which is an earlier row, or -1 for a root.
  std::vector<Index> parents = {};
  std::string column = {};            ///< That named the sequences, if any did.
  std::vector<std::string> ids = {};  ///< Their names.

  [[nodiscard]] Index count() const { return std::ssize(starts) - 1; }
};

/// Columns of equal length. Copies and selections share their values.
class Table {
 public:
  Table() = default;

  /// `source` names the data in error messages, and `lines` gives each row's line in it, or
  /// without a source its number.
  explicit Table(std::vector<Column> columns, std::string source = {},
                 std::vector<Index> lines = {});

  /// Borrows a row-major array as unnamed columns. It must outlive the table.
  static Table view(const double* values, Index rows, Index cols);
  static Table view(const float* values, Index rows, Index cols);

  /// Copies the entries of a sparse matrix, as unnamed columns that stay sparse.
  static Table sparse(const SparseRows<double>& rows);
  static Table sparse(const SparseRows<float>& rows);

  [[nodiscard]] Index rows() const {
    if (!columns_.empty()) return columns_.front().rows();
    return groups_ ? groups_->starts.back() : 0;
  }
  [[nodiscard]] Index cols() const { return std::ssize(columns_); }
  [[nodiscard]] const std::vector<Column>& columns() const { return columns_; }
  const Column& operator[](Index col) const { return columns_[col]; }

  [[nodiscard]] std::vector<std::string> names() const;

  /// The position of the column of that name, or else of the one column whose name differs from it
  /// only in case and spaces.
  [[nodiscard]] std::optional<Index> find(std::string_view name) const;

  /// Only the named columns, or all the others. Throws UsageError for an unknown name.
  [[nodiscard]] Table select(const std::vector<std::string>& names) const;
  [[nodiscard]] Table drop(const std::vector<std::string>& names) const;

  /// Null for plain rows, which a reservoir takes as one sequence.
  [[nodiscard]] const Groups* groups() const { return groups_.get(); }
  [[nodiscard]] Table with_groups(Groups groups) const;

  /// The same rows as consecutive sequences: of these lengths, or as a column names them, which is
  /// dropped. A table without columns takes any lengths.
  [[nodiscard]] Table in_sequences(const std::vector<Index>& lengths) const;
  [[nodiscard]] Table in_sequences_by(const std::string& name) const;

  /// As they were given to the constructor.
  [[nodiscard]] const std::string& source() const { return source_; }
  [[nodiscard]] std::span<const Index> lines() const {
    return lines_ ? *lines_ : std::span<const Index>();
  }

  /// Where a cell, a column or the table is, for messages. Pass -1 to leave a part out.
  [[nodiscard]] std::string place(Index row = -1, Index col = -1) const;

 private:
  [[nodiscard]] Index require(std::string_view name) const;

  std::vector<Column> columns_;
  std::string source_;
  std::shared_ptr<const std::vector<Index>> lines_;
  std::shared_ptr<const Groups> groups_;
};

}  // namespace randlearn
