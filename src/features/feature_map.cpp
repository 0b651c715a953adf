#include "features/feature_map.h"

#include <type_traits>
#include <vector>

#include "features/monotone.h"

namespace randlearn {
namespace {

// Runs a map on the host's threads, whatever the device.
template <class T>
class HostKernel final : public LayerKernel<T> {
 public:
  HostKernel(Backend<T>& backend, const RowMap& map) : backend_(backend), map_(map) {}

  void apply(In<T> x, In<T> shift, In<T> scale, View<T> out) override {
    std::array<Array<T>, 3> copies;
    x = backend_.on_host(x, copies[0]);
    shift = backend_.on_host(shift, copies[1]);
    scale = backend_.on_host(scale, copies[2]);
    const bool remote = backend_.context().on_gpu();
    const Array<T> staged(remote ? out.rows : 0, out.cols);
    const View<T> host = remote ? View<T>(staged) : out;
    backend_.context().pool().run_ranges(
        x.rows, kTasksAtOnce * map_.rows_in_task(), [&](Index first, Index count, int /*worker*/) {
          const View<T> rows = host.row_range(first, count);
          if constexpr (std::is_same_v<T, float>) {
            std::vector<float> scratch(map_.scratch_size());
            map_.apply(x.row_range(first, count), rows, scratch);
          } else {
            convert(map_(converted<float>(x.row_range(first, count))), rows);
          }
          for (Index i = 0; i < count; ++i) {
            const T factor = scale(first + i, 0);
            T* row = rows.row(i);
            for (Index j = 0; j < rows.cols; ++j) row[j] = (row[j] - shift.data[j]) * factor;
          }
        });
    if (remote) backend_.template copy<T>(staged, out);
  }

 private:
  // Enough rows for a map that multiplies them by a large matrix.
  static constexpr Index kTasksAtOnce = 4;

  Backend<T>& backend_;
  const RowMap& map_;
};

}  // namespace

void RowMap::weigh(In<float> x, In<float> weights, View<double> out,
                   std::span<float> scratch) const {
  for (Index first = 0; first < x.rows; first += kTile) {
    const View<float> features{scratch.data(), std::min(kTile, x.rows - first), width(), width()};
    apply(x.row_range(first, features.rows), features, scratch.subspan(kTile * width()));
    for (Index i = 0; i < features.rows; ++i) {
      for (Index k = 0; k < out.cols; ++k)
        out(first + i, k) = dot(features.row(i), weights.row(k), weights.cols);
    }
  }
}

Directions RowMap::directions(const Directions& inputs) const {
  if (inputs.empty()) return {};
  return layer() != nullptr ? directions_of(*layer(), inputs) : Directions(width(), kNeither);
}

Array<float> RowMap::operator()(In<float> x) const {
  Array<float> features(x.rows, width());
  std::vector<float> scratch(scratch_size());
  apply(x, features, scratch);
  return features;
}

template <class T>
std::unique_ptr<LayerKernel<T>> prepare(Backend<T>& backend, const RowMap& map) {
  if (const Layer* layer = map.layer()) return backend.prepare(*layer);
  return std::make_unique<HostKernel<T>>(backend, map);
}

template std::unique_ptr<LayerKernel<float>> prepare(Backend<float>&, const RowMap&);
template std::unique_ptr<LayerKernel<double>> prepare(Backend<double>&, const RowMap&);

}  // namespace randlearn
