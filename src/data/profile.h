// A short description of a column of numbers, by which new rows are checked.
#pragma once

#include <optional>

#include "data/moments.h"
#include "data/row_set.h"
#include "randlearn/table.h"

namespace randlearn {

struct Profile {
  double low = 0;
  double high = 0;
  double reach = 0;  ///< A value further than this beyond the range is far outside it.
  // Of the sizes of the values that are not zero: the first decile, the median and the last decile.
  double small = 0;
  double usual = 0;
  double large = 0;
  std::string unit = {};
};

/// It looks at a few hundred rows, besides the `moments` of all.
Profile profile_of(const Column& column, const RowSet& rows, const Moments& moments);

/// How many times larger the column's values are than the profile's, if they are plainly the same
/// quantity in another unit. It looks at a few rows only.
std::optional<double> other_unit(const Profile& profile, const Column& column);

/// The column, which stands at `col` of the table, in the profile's unit. Per cents and fractions
/// are converted, and any other difference between two written units is refused.
Column in_unit_of(const Profile& profile, const Column& column, const Table& table, Index col);

/// Refuses a column that is plainly in another unit. `column` is what `in_unit_of` made of it.
void require_same_unit(const Profile& profile, const Column& column, const Table& table, Index col);

}  // namespace randlearn
