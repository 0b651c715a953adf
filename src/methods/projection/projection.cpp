#include <cmath>

#include "core/fail.h"
#include "core/file.h"
#include "core/shared_options.h"
#include "core/text.h"
#include "features/projection/distortion.h"
#include "methods/list.h"
#include "methods/projection/state.h"
#include "model/envelope.h"

namespace randlearn {
namespace {

constexpr double kDefaultEpsilon = 0.1;

// The Johnson-Lindenstrauss bound: the dimensions that keep the squared distances between so many
// points within 1 ± epsilon. Not rounded.
double dimensions_needed(Index points, double epsilon) {
  return 4 * std::log(points) / (epsilon * epsilon / 2 - epsilon * epsilon * epsilon / 3);
}

// The smallest epsilon of two decimals for which `dimensions` are enough, or 1 if there is none.
double epsilon_reached(Index points, Index dimensions) {
  int hundredths = 1;
  while (hundredths < 100 &&
         dimensions_needed(points, hundredths / 100.0) > static_cast<double>(dimensions))
    ++hundredths;
  return hundredths / 100.0;
}

Index outputs_for(Shape shape, std::optional<Index> given, std::optional<double> epsilon) {
  if (given && epsilon)
    fail<UsageError>("`n_components` and `epsilon` both set the dimensions; give just one");
  if (given > shape.cols) {
    fail<UsageError>("`n_components` is {}, but there are only {} columns to project; lower it",
                     *given, shape.cols);
  }
  if (given) return *given;
  if (epsilon && !(*epsilon > 0 && *epsilon < 1)) {
    fail<UsageError>("`epsilon` must lie between 0 and 1, not be {}", *epsilon);
  }
  const double needed =
      std::max(1.0, std::ceil(dimensions_needed(shape.rows, epsilon.value_or(kDefaultEpsilon))));
  if (needed <= static_cast<double>(shape.cols)) return static_cast<Index>(needed);
  if (!epsilon) return shape.cols;
  const double reached = epsilon_reached(shape.rows, shape.cols);
  fail<UsageError>(
      "an `epsilon` of {} needs {:.0f} dimensions for {} rows, but there are only {} columns; "
      "{}set `n_components` and see the measured distortion",
      *epsilon, needed, shape.rows, shape.cols,
      reached < 1 ? fmt::format("raise it to {} or more, or ", reached) : "");
}

class RandomSketch final : public ProjectionMethod {
 public:
  RandomSketch(OptionReader& read, SketchKind kind) : ProjectionMethod(read), kind_(kind) {
    epsilon = read_epsilon(read);
  }

  Sketch sketch(Context& context, const Rows& rows, Shape shape) const override {
    const Index outputs = outputs_for(shape, components, epsilon);
    largest_magnitude(context.pool(), rows);
    return draw_sketch(context.pool(), kind_, shape.cols, outputs, shape.rows, seed);
  }

 private:
  SketchKind kind_;
};

Shape shape_for(const ProjectionInfo& info, const Rows& rows) {
  const Shape shape = checked_shape(rows);
  if (shape.cols != info.inputs) {
    fail<DataError>("the rows have {} columns, but the projection takes {}", shape.cols,
                    info.inputs);
  }
  return shape;
}

[[noreturn]] void refuse_large_values() {
  fail<DataError>("the values are so large that their projection overflows; scale them down");
}

template <class R>
void map_rows(Context& context, const Projector& projector, const R& rows, View<ValueOf<R>> out) {
  // A sparse matrix alone may pass over a column. Otherwise a bad input shows in the output.
  const Sketch& sketch = projector.sketch();
  if (!sketch.sparse.empty() && sketch.signs.empty()) largest_magnitude(context.pool(), rows);
  projector.apply(context, rows, out);
  try {
    largest_magnitude(context.pool(), DenseRows<ValueOf<R>>{out.data, out.rows, out.cols});
  } catch (const DataError&) {
    largest_magnitude(context.pool(), rows);
    refuse_large_values();
  }
}

}  // namespace

ProjectionMethod::ProjectionMethod(OptionReader& read)
    : Configured(read),
      components(read(number_or("auto", "n_components", "--dim", whole(1, 1e9),
                                "The dimensions that a projection keeps, or the rank of an SVD. "
                                "auto takes them from the epsilon or the tolerance."))
                     .as<Index>()) {}

MethodKind sketch_method(const char* name) {
  return {
      .name = name, .make = maker<RandomSketch>(sketch_kind(name)), .product = Product::projection};
}

Projection Projection::fit(const Rows& rows, const Options& options, std::vector<std::string> names,
                           const Monitor& monitor) {
  Options all = options;
  if (!all.is_set("method")) all.set("method", "gaussian");
  if (const MethodKind& kind = method_kind(all); kind.product != Product::projection) {
    fail<UsageError>("`method` {} makes a model, not a projection; a projection's is {}", kind.name,
                     one_of(methods_making(Product::projection)));
  }
  const auto method = std::dynamic_pointer_cast<const ProjectionMethod>(configure(all));
  const Shape shape = checked_shape(rows);
  if (shape.rows == 0) fail<DataError>("there are no rows");
  if (!names.empty() && std::ssize(names) != shape.cols) {
    fail<UsageError>("there are {} names for {} columns", names.size(), shape.cols);
  }
  Context context(all, monitor);
  Sketch sketch = method->sketch(context, rows, shape);
  ProjectionInfo described{.inputs = shape.cols,
                           .outputs = sketch.outputs,
                           .names = std::move(names),
                           .rows = shape.rows,
                           .options = saved_options(all)};
  auto state = std::make_shared<ProjectionState>(std::move(described), std::move(sketch));
  ProjectionInfo& info = state->info;
  info.distortion = measure_distortion(context, state->projector, rows, method->seed);
  if (!std::isfinite(info.distortion.rms)) refuse_large_values();
  if (const auto epsilon = method->epsilon; epsilon && info.distortion.largest > *epsilon) {
    info.warnings.push_back(
        fmt::format("`epsilon` is {}, but a squared distance changed by {:.3g}; try another "
                    "`method` or `random_state`",
                    *epsilon, info.distortion.largest));
  }
  return Projection(std::move(state));
}

Projection Projection::load(const std::string& path) {
  return decode_projection(SavedFile::load(path));
}

void Projection::save(const std::string& path) const { write_file(path, to_bytes()); }

Projection Projection::from_bytes(std::string_view bytes) {
  return decode_projection({bytes, "the projection"});
}

const ProjectionInfo& Projection::info() const { return state_->info; }

void Projection::transform(const Rows& rows, std::variant<std::span<float>, std::span<double>> out,
                           const Options& options, const Monitor& monitor) const {
  const Shape shape = shape_for(info(), rows);
  const Index outputs = info().outputs;
  Context context(options, monitor);
  const auto run = [&]<class R>(const R& matrix) {
    const auto* span = std::get_if<std::span<ValueOf<R>>>(&out);
    if (span == nullptr || std::ssize(*span) != shape.rows * outputs) {
      fail<UsageError>("the output must hold {} x {} values of the rows' own type", shape.rows,
                       outputs);
    }
    map_rows(context, state_->projector, matrix, {span->data(), shape.rows, outputs, outputs});
  };
  std::visit(run, rows);
}

Matrix Projection::transform(const Rows& rows, const Options& options,
                             const Monitor& monitor) const {
  const auto run = [&]<class R>(const R& matrix) {
    const Array<ValueOf<R>> out(shape_for(info(), matrix).rows, info().outputs);
    transform(rows, std::span(out.data, out.rows * out.cols), options, monitor);
    return matrix_of(out);
  };
  return std::visit(run, rows);
}

Distortion Projection::distortion(const Rows& rows) const {
  shape_for(info(), rows);
  Context context;
  largest_magnitude(context.pool(), rows);
  const Distortion measured =
      measure_distortion(context, state_->projector, rows, configure(info().options)->seed);
  if (!std::isfinite(measured.rms)) refuse_large_values();
  return measured;
}

}  // namespace randlearn
