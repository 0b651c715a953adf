#pragma once

#include <functional>
#include <vector>

#include "readout/problem.h"

namespace randlearn {

/// A step of the precision ladder: the Gram matrix in one of three precisions, or a QR factor.
enum class Rung { int8, float32, float64, factor };

/// Whether its rows are computed in float32.
inline bool is_single(Rung rung) { return rung < Rung::float64; }

/// The floor of float32 is about as high as that of bytes, so neither follows the other.
inline Rung next_rung(Rung rung) { return is_single(rung) ? Rung::float64 : Rung::factor; }

/// All that it takes to score any rows at several penalties.
struct Scoring {
  Matrix basis;      ///< From a row of the design to its coordinates; see `project`.
  Matrix residuals;  ///< From those to the residuals.
  Matrix leverages;  ///< From their squares to the leverages.
};

/// What is known of all rows, for a problem that has only a sample of them at hand. The problem's
/// `rows` then counts all, while its positions and weights are those of the sample.
struct Totals {
  Rung rung;
  View<const double> matrix;  ///< As `reduce` gives it.
  double factor = 1;          ///< On the weights, to give them a mean of 1.
  /// If set, leave-one-out scores every row: the result is that of `leave_one_out_sums`.
  std::function<std::vector<double>(const Scoring&)> score_all = {};
};

/// A square matrix, of which only the lower triangle is not zero, that stands for the problem's
/// rows at that rung. `design` has them all.
template <class T>
Matrix reduce(const Problem& problem, Design<T>& design, Rung rung);

/// Adds those rows to such a matrix in the back end's memory, at any rung but the factor.
template <class T>
void add_reduced(const Problem& problem, Design<T>& design, Rung rung, View<double> gram,
                 bool add = true);

/// A copy with zeros above the diagonal.
Matrix lower_triangle(In<double> square);

/// Makes `total` stand for the rows of `part` too.
void merge_reduced(Context& context, Rung rung, Matrix& total, Matrix part);

/// Multiplies the weights of the rows that it stands for.
void reweigh_reduced(Rung rung, View<double> reduced, double factor);

}  // namespace randlearn
