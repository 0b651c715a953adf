// From the arrays of a C caller to the columns that a model takes.
#pragma once

#include "data/encoder.h"
#include "randlearn/model.h"

namespace randlearn::c {

/// As `randlearn_predict` takes them.
struct Cells {
  Index rows;
  Index cols;
  const double* numbers;
  const char* const* strings;
};

/// Reads strings as the command reads the cells of a file. `code` describes the column.
Column read_column(const Cells& cells, Index col, const ColumnCode& code, const FileHabits& habits);

}  // namespace randlearn::c
