#include "fit/sums/drift.h"

#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "data/watch.h"

namespace randlearn {
namespace {

// `code` was constant, or many of the rows are beyond three of its deviations.
bool has_moved(const ColumnCode& code, const Column& column, const RowSet& rows) {
  if (code.categorical || column.is_categorical()) return false;
  const bool was_constant = code.scale == 0;
  if (!code.used && !was_constant) return false;
  Index far = 0;
  for (Index i = 0; i < rows.count; ++i) {
    const double distance = std::abs(column.number(rows[i]) - code.centre);
    if (was_constant ? distance > 0 : distance * code.scale > 3) ++far;
  }
  return (was_constant ? 100 : 4) * far > rows.count;
}

}  // namespace

void warn_of_drift(const Encoder& encoder, const Table& inputs, const RowSet& rows,
                   std::vector<std::string>& warnings) {
  InputWatch watch(encoder);
  watch.add(inputs);
  for (std::string& warning : watch.warnings()) warnings.push_back(std::move(warning));
  if (SparseLayout::of(inputs.columns()) || encoder.scaling == Scaling::none ||
      inputs.cols() != std::ssize(encoder.columns))
    return;
  std::vector<std::string> moved;
  for (Index col = 0; col < inputs.cols(); ++col) {
    if (has_moved(encoder.columns[col], inputs[col], rows))
      moved.push_back(inputs[col].name().empty() ? std::to_string(col) : inputs[col].name());
  }
  if (moved.empty()) return;
  warnings.push_back(fmt::format(
      "{}, column{} {}: later rows lie far from those that set the scale, which costs accuracy; "
      "shuffle the rows, or fit them all at once",
      inputs.place(), moved.size() > 1 ? "s" : "", quote_all(moved)));
}

}  // namespace randlearn
