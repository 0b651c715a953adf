// Checks new rows against what an encoder was fitted on.
#pragma once

#include <string>
#include <vector>

#include "data/encoder.h"

namespace randlearn {

/// Refuses a column that is plainly in another unit. It looks at a few rows only.
void require_same_units(const Encoder& encoder, const Table& table);

/// Counts what is odd in any number of blocks, so as to warn once for each column.
class InputWatch {
 public:
  /// The encoder must outlive it.
  explicit InputWatch(const Encoder& encoder) : encoder_(encoder) {}

  void add(const Table& table);

  /// Of values far outside the training range, many unknown categories and sudden gaps.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Oddities {
    Index gaps = 0;
    Index strange = 0;  // far values, or unknown categories
    Range range = {};   // of the far values
    std::string example = {};
    std::string place = {};
  };

  static void count_categories(const ColumnCode& code, const Column& column, Oddities& found);
  static void count_numbers(const ColumnCode& code, const Column& column, Index first, Index end,
                            Oddities& found);

  const Encoder& encoder_;
  std::vector<Oddities> columns_ = std::vector<Oddities>(encoder_.columns.size());
  Index rows_ = 0;
};

}  // namespace randlearn
