#pragma once

#include <memory>
#include <vector>

#include "backend/backend.h"
#include "features/projection/rows.h"
#include "linalg/factor.h"

namespace randlearn {

/// A growing orthonormal basis V, in rows, with the product A · Vᵀ. `R` is the kind of `Rows` of A,
/// which counts as divided by `size` so that its powers stay in range.
template <class R>
class Subspace {
 public:
  using T = ValueOf<R>;

  Subspace(Context& context, const R& matrix, double size);

  [[nodiscard]] Index dimension() const { return basis_.rows; }

  /// Takes from each row what lies in the subspace.
  void deflate(View<double> block);

  /// Orthonormal rows that span what the subspace leaves of `block`. There may be fewer, or none.
  Array<double> complement(In<double> block);

  /// A · blockᵀ
  Array<T> image_of(In<double> block);

  /// imageᵀ · A
  Array<double> pull_back(In<T> image);

  /// `block` is a complement, and `image` its image.
  void append(In<double> block, Array<T> image);

  /// The SVD of A · Vᵀ · V. `rank_of` says how much of it to keep, given all its values.
  linalg::Svd decompose(const std::function<Index(const std::vector<double>&)>& rank_of);

 private:
  void gather_images(Index first, View<double> out) const;
  Array<double> left_vectors(In<double> amounts);

  Context& context_;
  R matrix_;
  double size_;
  std::unique_ptr<Backend<T>> backend_;
  std::unique_ptr<Backend<double>> exact_;
  Array<double> basis_;
  std::vector<Array<T>> images_;
};

}  // namespace randlearn
