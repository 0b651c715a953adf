#include "methods/search/readouts.h"

#include "linalg/blas.h"

namespace randlearn {
namespace {

// Boxes were drawn to fit the targets, and so need more.
constexpr double kUsualPenalty = 1e-3;
constexpr double kUsualBoxPenalty = 3e-2;

// A map's features times its whitening, which only a fit sees.
class Whitened final : public RowMap {
 public:
  Whitened(RowMapPtr map, Array<float> lower) : map_(std::move(map)), lower_(std::move(lower)) {}

  [[nodiscard]] std::string_view kind() const override { return map_->kind(); }
  [[nodiscard]] Index width() const override { return map_->width(); }
  [[nodiscard]] Index scratch_size() const override { return map_->scratch_size(); }
  void write(Safetensors& file, const std::string& prefix) const override {
    map_->write(file, prefix);
  }

  void apply(In<float> x, View<float> out, std::span<float> scratch) const override {
    map_->apply(x, out, scratch);
    linalg::multiply_triangular<float>(out, lower_);
  }

  // For the map's own features.
  [[nodiscard]] Matrix restored(const Matrix& coefficients) const {
    Matrix result(coefficients.rows(), width());
    for (Index k = 0; k < result.rows(); ++k) {
      for (Index i = 0; i < width(); ++i) {
        for (Index j = 0; j <= i; ++j) result(k, j) += coefficients(k, i) * lower_(i, j);
      }
    }
    return result;
  }

 private:
  RowMapPtr map_;
  Array<float> lower_;
};

}  // namespace

FoldReadouts fit_readouts(Context& context, const Sample& sample,
                          const std::vector<RowMapPtr>& maps, const RecipeStep& step) {
  std::vector<std::shared_ptr<const Whitened>> whitened(maps.size());
  std::vector<ProblemFold> folds;
  for (Index fold = 0; fold < std::ssize(maps); ++fold) {
    Array<float> lower = maps[fold]->whitening(context);
    if (!lower.empty())
      whitened[fold] = std::make_shared<const Whitened>(maps[fold], std::move(lower));
    folds.push_back(sample.problem(whitened[fold] ? whitened[fold] : maps[fold], fold, step.rows));
  }
  FoldReadouts fitted =
      fit_folds(context, folds,
                {.range = sample.range(),
                 .censoring = sample.censoring().any() ? &sample.censoring() : nullptr,
                 .usual_penalty = traits_of(step.family).boxes ? kUsualBoxPenalty : kUsualPenalty,
                 .tunes = !sample.too_few(),
                 .independent = sample.independent()});
  for (std::size_t fold = 0; fold < maps.size(); ++fold) {
    Matrix& coefficients = fitted.readouts[fold].coefficients;
    if (whitened[fold]) coefficients = whitened[fold]->restored(coefficients);
  }
  return fitted;
}

}  // namespace randlearn
