#pragma once

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "backend/backend.h"

namespace randlearn {

/// A tall matrix that is computed a block of rows at a time, in a back end's memory.
///
/// A row is [features | 1 | targets], times the root of its weight. So one product of the matrix
/// with itself holds all that a weighted regression with an intercept needs.
template <class T>
class Design {
 public:
  struct Shape {
    Index rows;
    Index features;
    Index outputs;
    Index block_rows;
    /// Whether the host's threads may each fill a few rows at once. Those then stay in the cache.
    bool piecewise = false;

    [[nodiscard]] Index cols() const { return features + 1 + outputs; }
  };

  /// Writes the block, or the piece, that starts at row `first`.
  using Fill = std::function<void(Index first, View<T> block)>;

  Design(Backend<T>& backend, Shape shape, Fill fill)
      : backend_(backend), shape_(shape), fill_(std::move(fill)) {}

  [[nodiscard]] Backend<T>& backend() const { return backend_; }
  [[nodiscard]] const Shape& shape() const { return shape_; }

  /// From now on, keeps as many blocks as the context's cache budget allows.
  void keep_blocks() { keep_ = true; }

  /// From now on, `change` gets all rows that are filled, where and when they are.
  void change_rows(std::function<void(View<T>)> change) {
    fill_ = [fill = std::move(fill_), change = std::move(change)](Index first, View<T> rows) {
      fill(first, rows);
      change(rows);
    };
  }

  /// `first` is a multiple of `block_rows`. The result lasts until the next call.
  In<T> block(Index first);

  /// Calls `visit(first, block)` for each block in order, and reports progress.
  void for_each(std::string_view stage, const std::function<void(Index, In<T>)>& visit);

  /// Calls `visit(first, rows · mapᵀ)` for runs of rows that cover all, perhaps from several
  /// threads at once. Both the map and the products are on the host.
  void multiply(std::string_view stage, In<T> map, const std::function<void(Index, In<T>)>& visit);

  /// See `Backend::accumulate_bytes`. Only a design in float32 has it.
  void accumulate_bytes(const ByteGrid& grid, View<double> sum, bool add);

 private:
  void fill(Index first, View<T> block);
  /// Calls `visit(first, count)` for long runs of rows, and reports progress.
  void for_runs(std::string_view stage, const std::function<void(Index, Index)>& visit) const;

  struct Kept {
    std::shared_ptr<void> budget;
    Array<T> block;
  };

  Backend<T>& backend_;
  Shape shape_;
  Fill fill_;
  bool keep_ = false;
  std::vector<Kept> kept_;  // the leading blocks
  Array<T> buffer_;
};

template <>
void Design<float>::accumulate_bytes(const ByteGrid& grid, View<double> sum, bool add);

template <class T>
using DesignPtr = std::shared_ptr<Design<T>>;

/// The length of the fewest equal blocks of at most `most` rows.
inline Index even_blocks(Index rows, Index most) { return ceil_div(rows, ceil_div(rows, most)); }

/// The design whose features are those of `source` times `basisᵀ`. A further column of `basis`, if
/// it has one, is an offset. `basis` is on the host.
template <class T>
DesignPtr<T> project(DesignPtr<T> source, In<T> basis, Rounding rounding = Rounding::full);

}  // namespace randlearn
