#pragma once

#include <mutex>
#include <tuple>

#include "features/projection/rows.h"
#include "random/sketch.h"

namespace randlearn {

/// Applies a sketch to dense or sparse rows. The layout that each needs is made on first use.
/// Safe on any thread.
class Projector {
 public:
  explicit Projector(Sketch sketch) : sketch_(std::move(sketch)) {}

  [[nodiscard]] const Sketch& sketch() const { return sketch_; }

  /// `R` is one of the kinds of `Rows`.
  template <class R>
  void apply(Context& context, const R& rows, View<ValueOf<R>> out) const;

 private:
  template <class Value>
  struct Lazy {
    std::once_flag made;
    Value value;
  };

  struct Columns {
    std::vector<Index> starts;
    std::vector<Sketch::Entry> entries;  // each names an output
  };

  template <class T>
  In<T> dense_by_input(ThreadPool& pool) const;
  const Columns& sparse_by_input() const;

  template <class T>
  void apply_structured(Context& context, const DenseRows<T>& rows, View<T> out) const;
  template <class T>
  void apply_structured(Context& context, const SparseRows<T>& rows, View<T> out) const;

  Sketch sketch_;
  mutable std::tuple<Lazy<Array<float>>, Lazy<Array<double>>> dense_;
  mutable Lazy<Columns> columns_;
};

}  // namespace randlearn
