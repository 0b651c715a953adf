#include "core/fail.h"
#include "core/text.h"
#include "data/cells.h"
#include "model/sum_members.h"

namespace randlearn {

// A column with effects has an index of its own.
struct RowPredictor::Spellings {
  explicit Spellings(const Encoder& encoder) {
    for (const ColumnCode& code : encoder.columns)
      indexes.push_back(code.effects ? LevelIndex() : LevelIndex(code.levels));
  }

  [[nodiscard]] double position(const ColumnCode& code, std::size_t col,
                                std::string_view text) const {
    if (code.missing.has(text) || (is_standard_missing(trim(text)) && !contains(code.levels, text)))
      return NAN;
    return (code.effects ? code.effects->index : indexes[col]).find(text);
  }

  std::vector<LevelIndex> indexes;
};

RowPredictor::RowPredictor(const Model& model)
    : state_(model.state_),
      row_(state_->encoder.takes_series() ? state_->encoder.width()
                                          : state_->encoder.columns.size()),
      encoded_(std::vector<float>(state_->encoder.width()),
               std::vector<double>(state_->encoder.width())),
      outputs_(state_->outputs()),
      sums_(state_->outputs()),
      scratch_(
          std::visit([](const auto& kernels) { return scratch_size(kernels); }, state_->kernels)) {
  require_readout(*state_);
  if (state_->map_as<SequenceMap>() != nullptr)
    fail<UsageError>("a reservoir has a state, so it needs a Stepper");
}

std::span<const double> RowPredictor::operator()(std::span<const double> row) {
  if (state_->info.file.missing.empty()) return predict(row, {});
  row_.assign(row.begin(), row.end());
  state_->encoder.mark_gaps(row_);
  return predict(row_, {});
}

std::span<const double> RowPredictor::operator()(std::span<const double> row,
                                                 std::span<const std::string_view> texts) {
  const std::vector<ColumnCode>& columns = state_->encoder.columns;
  if (row.size() != columns.size() || texts.size() != columns.size()) {
    fail<UsageError>("the row has {} values and {} texts, but the model takes {} of each",
                     row.size(), texts.size(), columns.size());
  }
  if (!spellings_) spellings_ = std::make_shared<const Spellings>(state_->encoder);
  row_.assign(row.begin(), row.end());
  state_->encoder.mark_gaps(row_);
  texts_.assign(texts.begin(), texts.end());
  for (std::size_t col = 0; col < columns.size(); ++col) {
    if (texts[col].empty() || !columns[col].used) continue;
    if (!columns[col].categorical) {
      fail<DataError>("column {}: it has the text {}, but the model takes a number", col,
                      quote(texts[col]));
    }
    row_[col] = spellings_->position(columns[col], col, texts[col]);
    if (std::isnan(row_[col])) texts_[col] = {};
  }
  return predict(row_, texts_);
}

std::span<const double> RowPredictor::predict(std::span<const double> row,
                                              std::span<const std::string_view> texts) {
  const auto run = [&]<class T>(const MemberKernels<T>& kernels) {
    auto& encoded = std::get<std::vector<T>>(encoded_);
    state_->encoder.encode(row, encoded.data(), texts);
    sum_members(*state_, kernels, In<T>(view_of(encoded)), view_of(outputs_), view_of(sums_),
                scratch_);
  };
  std::visit(run, state_->kernels);
  require_finite_outputs(outputs_);
  respond(*state_, view_of(outputs_));
  require_finite_outputs(outputs_);
  return outputs_;
}

}  // namespace randlearn
