#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/array.h"
#include "core/sparse_block.h"
#include "core/thread_pool.h"
#include "data/cells.h"
#include "data/dates.h"
#include "data/directions.h"
#include "data/effects/column_effects.h"
#include "data/moments.h"
#include "data/profile.h"
#include "data/row_set.h"
#include "data/sparse.h"
#include "randlearn/options.h"

namespace randlearn {

enum class Scaling { soft, standard, none };

/// How one column becomes inputs of the hidden layer. docs/data.md has the formulas.
struct ColumnCode {
  std::string name;
  bool categorical = false;
  bool used = true;

  // A number is held within [low, high], and then scaled. A missing one becomes `fill`.
  double low = 0;
  double high = 0;
  double centre = 0;
  double scale = 1;
  double fill = 0;

  // A date is such a number, of seconds, and also a point on a circle for each of `periods`.
  std::optional<Reading> dates = {};  ///< How the training rows spelt them.
  std::vector<double> periods = {};
  int first_year = kFirstYear;  ///< Of the hundred that two digits can stand for.

  // A category becomes an indicator for each level, less that level's share of the training rows.
  std::vector<std::string> levels;
  std::vector<double> shares;

  /// In place of the indicators, for many levels or text. It then has no shares.
  std::shared_ptr<const ColumnEffects> effects = {};
  /// Set only while the column awaits `fit_effects`: the number of its inputs, which are arbitrary
  /// numbers that tell its levels apart.
  std::optional<Index> stand_ins = {};

  double missing_share = 0;  ///< If positive, one more indicator marks a missing value.
  /// A number such as -999 that may stand for a gap. It becomes `fill`, and has a last indicator.
  std::optional<double> gap_code = {};
  double gap_share = 0;
  /// What the user said is missing. A model sets it from its `FileHabits`, and saves it there.
  MissingValues missing{};

  Notation notation = {};
  std::optional<Profile> profile = {};
  /// 1 or −1 if the prediction may only rise or fall with it. It then has no periods or gap code.
  int direction = 0;

  /// For a series, the most steps that are encoded; see `encode_series`. Otherwise 0.
  Index steps = 0;

  /// How many of its first inputs are indicators of levels.
  [[nodiscard]] Index indicators() const { return used && categorical ? std::ssize(shares) : 0; }

  /// Its inputs, without those that mark a gap.
  [[nodiscard]] Index value_width() const {
    if (!categorical) return 1 + steps + 2 * std::ssize(periods);
    return effects ? effects->width() : stand_ins.value_or(indicators());
  }

  [[nodiscard]] Index width() const {
    return used ? value_width() + (missing_share > 0 ? 1 : 0) + (gap_code ? 1 : 0) : 0;
  }

  /// Whether a number of a row is missing. For a category, it is a position instead.
  [[nodiscard]] bool is_gap(double value) const {
    return !categorical && (std::isnan(value) || (!dates && missing.has(value)));
  }

  /// For each level of a column of categories, its position in `levels`, or -1.
  [[nodiscard]] std::vector<std::int32_t> match(const Column& column) const {
    return effects ? effects->index.match(column) : match_levels(column, levels);
  }
};

/// Turns raw columns into scaled numbers.
struct Encoder {
  Scaling scaling = Scaling::soft;
  std::vector<ColumnCode> columns;

  [[nodiscard]] Index width() const;
  [[nodiscard]] Directions directions() const;

  /// Then all its columns do, with the same `steps`.
  [[nodiscard]] bool takes_series() const { return !columns.empty() && columns[0].steps > 0; }

  /// Puts NaN for the numbers that the user said are missing, in a row as `encode` takes it.
  void mark_gaps(std::span<double> row) const;

  /// `row` is as `RowPredictor` takes it. There may be `texts` too, one for each column, whose
  /// words then count in place of those of the row's levels.
  template <class T>
  void encode(std::span<const double> row, T* out,
              std::span<const std::string_view> texts = {}) const;
};

struct EncoderRules {
  Scaling scaling = Scaling::soft;
  bool keep_constant = false;  ///< As an input that is always 0, instead of leaving it out.
  std::size_t most_levels = 128;
  bool needs_variety = true;  ///< Whether a model is a constant unless some input varies.
  bool keep_dates = true;
  bool tidy = true;  ///< Whether rare levels are pooled, and free text is left out.
  /// If the rows are a sample, each column's range in all rows.
  std::span<const Range> ranges = {};
  ClassWeights monotone = {};  ///< The option of that name.
  bool effects = false;        ///< Whether many levels and text are left to `fit_effects`.
  bool series = false;         ///< Whether the columns must hold series, or else may not.
};

Encoder fit_encoder(ThreadPool& pool, const Table& table, const RowSet& rows,
                    const EncoderRules& rules, std::vector<std::string>& warnings);

/// Codes a column that awaited effects as if the rules had none.
void code_without_effects(Encoder& encoder, const Table& table, Index col, const RowSet& rows,
                          const EncoderRules& rules, std::vector<std::string>& warnings);

/// The column as categories, with the usual spellings of "missing" read as in a CSV file, unless
/// they are among the levels of `code`.
Column input_categories(const Column& column, const ColumnCode& code = {});

/// For each of the encoder's columns, its position in the table, or -1 if it is unused and absent.
std::vector<Index> match_columns(const Encoder& encoder, const Table& table);

/// A column of the table as `code` takes it: a number in its unit, or a date on its zone's clock.
Column numbers_for(const ColumnCode& code, const Table& table, Index col);

/// An encoder matched with the columns of one table. Both must outlive it.
class EncodedTable {
 public:
  EncodedTable(const Encoder& encoder, const Table& table);

  [[nodiscard]] Index width() const { return width_; }

  [[nodiscard]] const Encoder& encoder() const { return encoder_; }
  [[nodiscard]] const Table& raw() const { return table_; }
  [[nodiscard]] const Directions& directions() const { return directions_; }

  /// Of the table's columns that are used.
  [[nodiscard]] std::vector<Index> positions() const;

  /// From now on, these rows have other effects. For each of the encoder's columns, `inputs` has
  /// rows × `value_width()` of them, or is empty.
  void replace(const RowSet& rows, std::vector<Array<float>> inputs);

  /// Encodes `out.rows` of `rows`, starting at position `first`. Safe on any thread.
  template <class T>
  void read(const RowSet& rows, Index first, View<T> out) const;

  /// Whether the columns are sparse. Only then do the next two apply.
  [[nodiscard]] bool is_sparse() const { return sparse_.has_value(); }

  /// A row of zeros, encoded.
  [[nodiscard]] const std::vector<double>& base() const { return base_; }

  /// As `read`, for `count` rows, in time that follows their entries.
  template <class T>
  void read(const RowSet& rows, Index first, Index count, SparseBlock<T>& out) const;

  /// How many rows to encode at a time, if `usual` many could be too large.
  [[nodiscard]] Index rows_at_once(Index usual) const {
    return std::clamp<Index>((Index{1} << 20) / (width_ + 1), 1, usual);
  }

 private:
  struct Source {
    const ColumnCode* code;
    Index position;
    Column column;
    std::vector<std::int32_t> levels;  // from the column's codes to the encoder's
    Index offset = 0;                  // among the encoded inputs
    Array<float> replaced = {};

    /// Of a category, as `RowPredictor` takes it.
    [[nodiscard]] double level(Index row) const {
      return column.code(row) < 0 ? NAN : static_cast<double>(levels[column.code(row)]);
    }
  };

  template <class T>
  void write_numbers(const Source& source, const Index* rows, const double* values,
                     View<T> out) const;
  template <class T>
  void write_categories(const Source& source, const Index* rows, const double* values,
                        View<T> out) const;
  template <class T>
  void write_series(const Source& source, const Index* rows, View<T> out) const;
  template <class T>
  void read_effects(const Source& source, Index row, T* out) const;

  void find_sparse_layout();

  /// Calls `visit(input, value)` wherever a sparse row may differ from the base.
  template <class Visit>
  void for_changes(Index row, const Visit& visit) const;

  const Encoder& encoder_;
  const Table& table_;
  Scaling scaling_;
  Index width_;
  Directions directions_;
  std::vector<Source> sources_;
  std::vector<Index> source_of_;      // for each of the encoder's columns
  std::vector<Index> replaced_rows_;  // for each row its place among those, or -1
  std::optional<SparseLayout> sparse_;
  std::vector<double> base_;
  double base_square_ = 0;
};

}  // namespace randlearn
