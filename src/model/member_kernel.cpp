#include "model/member_kernel.h"

#include <algorithm>
#include <numeric>
#include <type_traits>

namespace randlearn {
namespace {

template <class T, class Inputs>
void layer_values(const cpu::PackedLayer<T>& layer, const Inputs& x, View<double> out) {
  const std::vector<T> no_shift(out.cols);
  const T one = 1;
  const Array<T> features(out.rows, out.cols);
  cpu::layer_features<T>(layer, x, no_shift.data(), {&one, out.rows, 1, 0}, features);
  convert(features, out);
}

}  // namespace

void Member::add_outputs(In<double> sums, View<double> out) const {
  for (Index i = 0; i < out.rows; ++i) {
    for (Index k = 0; k < out.cols; ++k) {
      if (limits.rows() == 0) {
        out(i, k) += sums(i, k);
      } else {
        const std::span<const double> own = limits.row(k);
        out(i, k) +=
            own[kWeight] * std::min(std::max(sums(i, k) + own[kOffset], own[kLow]), own[kHigh]);
      }
    }
  }
}

template <class T>
ScaledReadout<T>::ScaledReadout(const Matrix& coefficients)
    : weights(coefficients.rows(), coefficients.cols()) {
  for (Index k = 0; k < weights.rows; ++k) {
    double largest = std::numeric_limits<double>::min();
    for (const double value : coefficients.row(k)) largest = std::max(largest, std::abs(value));
    scales.push_back(largest);
    for (Index j = 0; j < weights.cols; ++j)
      weights(k, j) = static_cast<T>(coefficients(k, j) / largest);
  }
}

template <class T>
MemberKernel<T>::MemberKernel(const Member& member, Index inputs)
    : map_(&dynamic_cast<const RowMap&>(*member.map)), inputs_(inputs) {
  if (const Layer* layer = map_->layer()) {
    cpu::PackedLayer<T> packed(*layer);
    cpu::PackedReadout<T> readout(packed, member.coefficients,
                                  std::vector<double>(member.coefficients.rows()));
    layer_.emplace(std::move(packed), std::move(readout));
  } else {
    readout_.emplace(member.coefficients);
  }
}

template <class T>
Index MemberKernel<T>::scratch_size() const {
  if (layer_) return 0;
  return map_->weighing_size(readout_.value().weights.rows) +
         (std::is_same_v<T, float> ? 0 : RowMap::kTile * inputs_);
}

// Only a layer has a kernel for float64, so other maps see their inputs rounded.
template <class T>
void MemberKernel<T>::sums(In<T> x, View<double> out, std::span<float> scratch) const {
  if (layer_) return cpu::layer_predict<T>(layer_->first, layer_->second, x, out);
  const auto& [weights, scales] = readout_.value();
  if constexpr (std::is_same_v<T, float>) {
    map_->weigh(x, weights, out, scratch);
  } else {
    for (Index first = 0; first < x.rows; first += RowMap::kTile) {
      const View<float> some{scratch.data(), std::min(RowMap::kTile, x.rows - first), inputs_,
                             inputs_};
      convert(x.row_range(first, some.rows), some);
      map_->weigh(some, weights, out.row_range(first, some.rows),
                  scratch.subspan(RowMap::kTile * inputs_));
    }
  }
  for (Index i = 0; i < out.rows; ++i) {
    for (Index k = 0; k < out.cols; ++k) out(i, k) *= scales[k];
  }
}

template <class T>
void MemberKernel<T>::features(In<T> x, View<double> out, std::span<float> /*scratch*/) const {
  if (layer_) return layer_values(layer_->first, x, out);
  convert((*map_)(converted<float>(x)), out);
}

template <class T>
void MemberKernel<T>::sums(const cpu::SparseInputs<T>& x, View<double> out,
                           std::span<float> /*scratch*/) const {
  cpu::layer_predict<T>(layer_.value().first, layer_.value().second, x, out);
}

template <class T>
void MemberKernel<T>::features(const cpu::SparseInputs<T>& x, View<double> out,
                               std::span<float> /*scratch*/) const {
  layer_values(layer_.value().first, x, out);
}

template struct ScaledReadout<float>;
template struct ScaledReadout<double>;
template class MemberKernel<float>;
template class MemberKernel<double>;

}  // namespace randlearn
